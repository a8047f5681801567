package privatedb_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/privatedb"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestKilledOwnerLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	dir := testdb.DataDir(t)
	owner := child(t, dir)
	url, _ := startChild(t, owner)
	save(t, url)
	if len(processes(t, dir)) == 0 {
		t.Fatal("the server is not in the process table")
	}
	kill(t, owner)
	eventually(t, "no process is left", func() bool { return len(processes(t, dir)) == 0 })

	wantSaved(t, open(t, dir).URL())
	folders, err := filepath.Glob(filepath.Join(dir, "postgres.work", "embedded-postgres-*"))
	if len(folders) != 1 {
		t.Errorf("work folders = %q, %v; want only the live one", folders, err)
	}
}

func TestOpenWaitsForAServerThatIsStillStopping(t *testing.T) {
	t.Parallel()
	dir := testdb.DataDir(t)
	owner := child(t, dir)
	url, _ := startChild(t, owner)
	save(t, url)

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

	// Losing the supervisor leaves a server that nothing would ever stop.
	old = postmaster(dir)
	supervisor, err := exec.CommandContext(t.Context(), "ps", "-o", "ppid=", "-p", strconv.Itoa(old)).Output()
	check(t, err)
	signal(t, number(t, string(supervisor)), syscall.SIGKILL)
	awaitSuccessor(t, dir, old)
	wantSaved(t, url)
}
