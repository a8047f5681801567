package privatedb

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

// stopTimeout is how long a program gets to stop before it is killed.
const stopTimeout = 30 * time.Second

// watchdogScript waits for the end of its input, and then sends the signal $1
// to its own process group. Only this process can write to that input, so the
// kernel ends it however this process ends, even by kill -9.
//
// The shell is no new requirement, since initdb runs its steps through it.
const watchdogScript = `trap '' HUP INT TERM; read -r _; kill -"$1" 0`

// process is a program that does not outlive this process.
type process struct {
	interrupt context.CancelFunc
	done      chan struct{} // closed once the program and its watchdog are gone
	pid       int
	err       error // why it ended, or nil for exit status 0; set before done is closed
}

// spawn starts the command that build makes with exec.CommandContext, as the
// account if there is one. The signal is what makes it stop.
func spawn(build func(context.Context) *exec.Cmd, account *syscall.Credential, signal syscall.Signal) (*process, error) {
	// The watchdog comes first and leads a new group, so the program is never
	// unwatched, and Ctrl-C in a terminal reaches neither.
	watchdog := exec.CommandContext(context.Background(), "/bin/sh", "-c", watchdogScript, "postgres-watchdog", fmt.Sprint(int(signal)))
	watchdog.Env, watchdog.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the watchdog: %w", err)
	}
	lifetime, interrupt := context.WithCancel(context.Background())
	watchdogGone := make(chan struct{})
	go func() {
		defer close(watchdogGone)
		_ = watchdog.Wait() // It may end by its own signal.
		interrupt()         // Without its watchdog, the program could outlive us.
	}()
	dismiss := func() {
		_ = lifeline.Close() // It is closed already if the watchdog has died.
		<-watchdogGone
	}

	cmd := build(lifetime)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: account, Setpgid: true, Pgid: watchdog.Process.Pid}
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(signal) }, stopTimeout
	if err := cmd.Start(); err != nil {
		dismiss()
		return nil, err
	}
	p := &process{interrupt: interrupt, done: make(chan struct{}), pid: cmd.Process.Pid}
	go func() {
		defer close(p.done)
		if err := cmd.Wait(); !errors.Is(err, context.Canceled) {
			p.err = err
		}
		dismiss()
	}()
	return p, nil
}

// stop returns once the program is gone. It fails if the program was still
// running and did not end cleanly.
func (p *process) stop() error {
	select {
	case <-p.done:
		return nil
	default:
		p.interrupt()
		<-p.done
		return p.err
	}
}
