package privatedb_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/privatedb"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

// ownedByAChild returns a directory with saved data, whose server another process runs.
func ownedByAChild(t *testing.T) (dir string, owner *exec.Cmd, url string) {
	t.Helper()
	dir = testdb.DataDir(t)
	owner = child(t, dir)
	url, _ = startChild(t, owner)
	save(t, url)
	return dir, owner, url
}

func TestKilledOwnerLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	dir, owner, _ := ownedByAChild(t)
	if len(processes(t, dir)) == 0 {
		t.Fatal("the server is not in the process table")
	}
	watcher := watchdog(t, dir)
	leftover := filepath.Join(dir, "postgres.work", "leftover")
	check(t, os.WriteFile(leftover, nil, 0o600))
	kill(t, owner)
	eventually(t, "no process is left", func() bool { return len(processes(t, dir)) == 0 && ended(t, watcher) })

	wantSaved(t, open(t, dir).URL())
	if _, err := os.Stat(leftover); !os.IsNotExist(err) {
		t.Errorf("the killed owner's work folder is still there: %v", err)
	}
}

func TestOpenStopsAServerThatLostBothOwnerAndWatchdog(t *testing.T) {
	t.Parallel()
	dir, owner, url := ownedByAChild(t)

	// While it is suspended, the owner cannot answer the loss of the watchdog.
	old := postmaster(dir)
	signal(t, owner.Process.Pid, syscall.SIGSTOP)
	eventually(t, "the owner is suspended", func() bool { return strings.HasPrefix(state(t, owner.Process.Pid), "T") })
	signal(t, watchdog(t, dir), syscall.SIGKILL)
	kill(t, owner)
	wantSaved(t, url)

	wantSaved(t, open(t, dir).URL())
	if postmaster(dir) == old {
		t.Error("the server that nothing watches is still running")
	}
}

func TestOpenWaitsForAServerThatIsStillStopping(t *testing.T) {
	t.Parallel()
	dir, owner, url := ownedByAChild(t)

	// A shutdown cannot finish while the checkpointer is suspended.
	checkpointer := number(t, query(t, url, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'"))
	signal(t, checkpointer, syscall.SIGSTOP)
	kill(t, owner)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := privatedb.Open(ctx, dir, quiet)
	wantError(t, err, "has not stopped")

	signal(t, checkpointer, syscall.SIGCONT)
	wantSaved(t, open(t, dir).URL())
}

func TestKillDuringTheFirstStartLeavesAUsableDirectory(t *testing.T) {
	t.Parallel()
	dir := testdb.DataDir(t)
	owner := child(t, dir)
	_, err := owner.StdinPipe()
	check(t, err)
	check(t, owner.Start())
	eventually(t, "initdb has begun", func() bool {
		found, _ := filepath.Glob(filepath.Join(dir, "postgres.work", "cluster", "PG_VERSION"))
		return len(found) > 0
	})
	kill(t, owner)

	url := open(t, dir).URL()
	save(t, url)
	wantSaved(t, url)
}

func TestDeadServerComesBackAtTheSameURL(t *testing.T) {
	t.Parallel()
	dir := testdb.DataDir(t)
	url := open(t, dir).URL()
	save(t, url)

	old := postmaster(dir)
	signal(t, old, syscall.SIGKILL)
	awaitSuccessor(t, dir, old)
	wantSaved(t, url)

	// Losing the watchdog leaves a server that nothing would ever stop.
	old = postmaster(dir)
	signal(t, watchdog(t, dir), syscall.SIGKILL)
	awaitSuccessor(t, dir, old)
	wantSaved(t, url)
}
