//go:build deploy

package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/pgcluster"
)

func TestMakeRunInAFreshCloneRunsTheREADME(t *testing.T) {
	t.Parallel()
	clone, data := freshClone(t), filepath.Join(pgcluster.Dir(t), "data")
	addr := pgcluster.Loopback(pgcluster.FreePort(t))
	settings := []string{"ORDERLOCK_ADDR=" + addr, "ORDERLOCK_DATA_DIR=" + data}

	// As in a terminal, make and the server share a process group, which Ctrl-C interrupts.
	output := &apitest.Log{}
	cmd := exec.CommandContext(t.Context(), "make", "run")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = clone, slices.Concat(apitest.Command(t).Env, settings), output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	making := apitest.Go(t, cmd.Wait)

	// The build may be slow, and so has no deadline but the test's own.
	for !making.Done() && len(output.Find("listening")) == 0 {
		time.Sleep(50 * time.Millisecond)
	}
	if making.Done() || !strings.Contains(output.String(), "Orderlock is at http://"+addr) {
		t.Fatalf("make run does not serve at %s:\n%s", addr, output)
	}
	apitest.RunPageWith(t, "README.md", "http://"+addr,
		append(settings, "CLONE="+clone, "BASH_ENV="+filepath.Join(apitest.Root(), "test/deploy/testdata/clone.sh"))...)

	if err := cmd.Cancel(); err != nil {
		t.Fatal(err)
	}
	_ = making.Wait() // An interrupted make reports failure.
	if _, err := os.Stat(filepath.Join(data, "postgres", "postmaster.pid")); !os.IsNotExist(err) || len(output.Find("shutting down")) == 0 {
		t.Errorf("Ctrl-C did not stop the server and its PostgreSQL cleanly:\n%s", output)
	}
}
