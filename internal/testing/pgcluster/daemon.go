package pgcluster

import (
	"bytes"
	"context"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It is long, because only a failing test spends it.
const patience = 2 * time.Minute

// Daemon is a server that runs in the foreground, and never as root.
type Daemon struct {
	t      testing.TB
	cmd    *exec.Cmd
	output bytes.Buffer // to be read only after exited
	exited chan struct{}
}

// StartDaemon runs one of the database's companions, such as a pooler, until
// the test ends. It returns once something listens at addr.
func StartDaemon(t testing.TB, addr, program string, args ...string) *Daemon {
	t.Helper()
	d := launch(t, program, args...)
	t.Cleanup(func() {
		d.End(syscall.SIGTERM)
		if t.Failed() {
			d.report()
		}
	})
	d.await(func() error {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return d
}

func launch(t testing.TB, program string, args ...string) *Daemon {
	t.Helper()
	d := &Daemon{t: t, cmd: command(t, program, args...), exited: make(chan struct{})}
	// The children inherit this pipe, so Wait outlasts the last of them.
	d.cmd.Stdout, d.cmd.Stderr = &d.output, &d.output
	must(t, d.cmd.Start())
	go func() {
		_ = d.cmd.Wait() // it is mostly ended by a signal
		close(d.exited)
	}()
	return d
}

// End sends a signal, and waits until the process and its children have gone.
func (d *Daemon) End(signal syscall.Signal) {
	_ = d.cmd.Process.Signal(signal) // fails only if it has gone already
	<-d.exited
}

func (d *Daemon) await(try func() error) {
	d.t.Helper()
	deadline := time.After(patience)
	for err := try(); err != nil; err = try() {
		select {
		case <-d.exited:
			d.report()
			d.t.Fatalf("%s ended with %v", d.cmd.Path, d.cmd.ProcessState)
		case <-deadline:
			d.t.Fatalf("waited %v for %s: %v", patience, d.cmd.Path, err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (d *Daemon) report() {
	output := d.output.Bytes()
	d.t.Logf("the end of the log of %s:\n%s", d.cmd, output[max(0, len(output)-2000):])
}

func command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	// Not the test's context, which ends before the clean-ups that need the server.
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir, cmd.Env = "/", []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: account(t)}
	endWithParent(cmd.SysProcAttr)
	return cmd
}
