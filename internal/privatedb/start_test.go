package privatedb_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/privatedb"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestOnlyMacOSWritesThroughTheDriveCache(t *testing.T) {
	// PostgreSQL on Linux refuses to start with that method.
	for goos, want := range map[string]string{"darwin": "fsync_writethrough", "linux": ""} {
		if got := privatedb.Parameters(goos); got["wal_sync_method"] != want || got["fsync"] != "on" {
			t.Errorf("the settings on %s are %v, want fsync on and wal_sync_method %q", goos, got, want)
		}
	}
}

// opening is a call of Open whose clock the test moves.
type opening struct {
	t       *testing.T
	now     time.Time
	ticks   chan time.Time
	reports chan string
	done    chan struct{}
	db      *privatedb.DB
	err     error
}

func beginOpen(t *testing.T, dir string) *opening {
	t.Helper()
	o := &opening{t: t, ticks: make(chan time.Time), reports: make(chan string, 1), done: make(chan struct{})}
	go func() {
		defer close(o.done)
		log := slog.New(slog.NewTextHandler(o, &slog.HandlerOptions{Level: slog.LevelWarn}))
		o.db, o.err = privatedb.OpenWithTicks(t.Context(), dir, log, func(time.Duration) <-chan time.Time { return o.ticks })
	}()
	t.Cleanup(func() {
		if <-o.done; o.err == nil {
			check(t, o.db.Close())
		}
	})
	return o
}

// Write receives the log.
func (o *opening) Write(line []byte) (int, error) {
	o.reports <- string(line)
	return len(line), nil
}

// advance moves the clock, and returns what Open then logs.
func (o *opening) advance(d time.Duration) string {
	o.t.Helper()
	o.now = o.now.Add(d)
	select {
	case o.ticks <- o.now:
	case <-o.done:
		o.t.Fatalf("Open ended early, with %v", o.err)
	}
	return <-o.reports
}

func (o *opening) awaitStage(text string) {
	o.t.Helper()
	eventually(o.t, "the log says "+text, func() bool { return strings.Contains(o.advance(0), text) })
}

func (o *opening) wait() error {
	<-o.done
	return o.err
}

// stoppedCluster returns a directory with saved data, and a setting that its next start will have.
func stoppedCluster(t *testing.T, setting string) string {
	t.Helper()
	dir := testdb.DataDir(t)
	db := open(t, dir)
	save(t, db.URL())
	query(t, db.URL(), "ALTER SYSTEM SET "+setting)
	check(t, db.Close())
	return dir
}

func TestAStartThatStallsFailsWithItsCause(t *testing.T) {
	t.Parallel()
	const cause = "it is running, but a test connection fails or takes too long"
	dir := stoppedCluster(t, "session_preload_libraries = absent") // Every session then fails.
	owner := beginOpen(t, dir)
	owner.awaitStage(cause)
	owner.advance(89 * time.Second)
	owner.advance(time.Second)
	wantError(t, owner.wait(), "no progress for 1m30s: "+cause)
	wantError(t, owner.wait(), "ready to accept connections") // PostgreSQL's own log
	if pid := postmaster(dir); pid != 0 {
		t.Errorf("process %d outlived the failed start", pid)
	}
}

func TestAServerThatCannotStartFailsWithItsLog(t *testing.T) {
	t.Parallel()
	dir := stoppedCluster(t, "shared_preload_libraries = absent")
	_, err := privatedb.Open(t.Context(), dir, quiet)
	wantError(t, err, `could not access file "absent"`)
}

func TestARefusedPasswordFailsTheStartAtOnce(t *testing.T) {
	t.Parallel()
	dir := testdb.DataDir(t)
	db := open(t, dir)
	query(t, db.URL(), "ALTER ROLE orderlock PASSWORD 'another'")
	check(t, db.Close())
	wantError(t, beginOpen(t, dir).wait(), "28P01") // Its clock stands still.
	if pid := postmaster(dir); pid != 0 {
		t.Errorf("process %d outlived the failed start", pid)
	}
}

func TestARecoveryMayTakeAsLongAsItAdvances(t *testing.T) {
	t.Parallel()
	// The recovery waits in this command until the test removes the file.
	dir := stoppedCluster(t, "restore_command = 'touch waiting; while [ -e hold ]; do sleep 0.05; done; false'")
	inCluster := func(name string) string { return filepath.Join(dir, "postgres", name) }
	for _, name := range []string{"recovery.signal", "hold"} {
		check(t, os.WriteFile(inCluster(name), nil, 0o666))
		check(t, os.Chmod(inCluster(name), 0o666))
	}
	owner := beginOpen(t, dir)
	eventually(t, "the recovery has begun", func() bool {
		_, err := os.Stat(inCluster("waiting"))
		return err == nil
	})
	guest, leftBehind := beginOpen(t, dir), beginOpen(t, dir)

	for step := range 10 {
		position := fmt.Sprintf("current LSN: 0/%d", step)
		appendToServerLog(t, dir, "LOG:  redo in progress, elapsed time: 10.00 s, "+position)
		for _, o := range []*opening{owner, guest} {
			o.awaitStage(position)
			o.advance(9 * time.Minute)
		}
	}
	leftBehind.awaitStage("recovering")
	leftBehind.advance(10 * time.Minute)
	wantError(t, leftBehind.wait(), "no progress for 10m0s: it is starting up or recovering")

	check(t, os.Remove(inCluster("hold")))
	for _, o := range []*opening{owner, guest} {
		check(t, o.wait())
		wantSaved(t, o.db.URL())
	}
}

func appendToServerLog(t *testing.T, dir, line string) {
	t.Helper()
	log, err := os.OpenFile(filepath.Join(dir, "postgres.work", "postgres.log"), os.O_APPEND|os.O_WRONLY, 0)
	check(t, err)
	_, err = fmt.Fprintln(log, line)
	check(t, err)
	check(t, log.Close())
}
