package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// lab owns the processes and files of one run.
type lab struct {
	ctx       context.Context
	wanted    *regexp.Regexp
	dir       string
	processes []*exec.Cmd
	// env has further variables for the next Orderlock.
	env []string
	// postgres is the private database of the first Orderlock, which the others share.
	postgres string
	// postmaster is the parent of that PostgreSQL's processes.
	postmaster int
	// databases counts those made in it, to name the next.
	databases int
}

func newLab(ctx context.Context, wanted *regexp.Regexp) (*lab, error) {
	// Not the default temporary directory, which is often held in memory, where a flush costs nothing.
	dir, err := os.MkdirTemp("/var/tmp", "orderlock-bench-")
	if err != nil {
		return nil, err
	}
	return &lab{ctx: ctx, wanted: wanted, dir: dir}, os.Chmod(dir, 0o711) //nolint:gosec // PostgreSQL's account must pass through
}

func (l *lab) close() {
	for _, cmd := range slices.Backward(l.processes) {
		terminate(cmd)
	}
	_ = os.RemoveAll(l.dir)
}

// stop ends one server before the others.
func (l *lab) stop(pid int) {
	i := slices.IndexFunc(l.processes, func(cmd *exec.Cmd) bool { return cmd.Process.Pid == pid })
	terminate(l.processes[i])
	l.processes = slices.Delete(l.processes, i, i+1)
}

func terminate(cmd *exec.Cmd) {
	_ = cmd.Process.Signal(syscall.SIGTERM)
	_ = cmd.Wait() // a signal ended it
}

// wants reports whether -only selects a trial.
func (l *lab) wants(workload, contender string) bool {
	return l.wanted.MatchString(workload + "/" + contender)
}

// start runs a server, with its log in a file, and waits until it listens on addr.
func (l *lab) start(addr string, env []string, name string, args ...string) (pid int, err error) {
	output, err := os.CreateTemp(l.dir, "log-")
	if err != nil {
		return 0, err
	}
	defer output.Close()
	cmd := exec.CommandContext(context.WithoutCancel(l.ctx), name, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = slices.Concat(os.Environ(), env), output, output
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	l.processes = append(l.processes, cmd)
	err = l.await(func() error {
		conn, err := new(net.Dialer).DialContext(l.ctx, "tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		text, _ := os.ReadFile(output.Name())
		return 0, fmt.Errorf("%s did not start: %w\n%s", filepath.Base(name), err, text)
	}
	return cmd.Process.Pid, nil
}

func (l *lab) await(ready func() error) (err error) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && l.ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if err = ready(); err == nil {
			return nil
		}
	}
	return cmp.Or(err, l.ctx.Err())
}

func (l *lab) freeAddr() string {
	listener, err := new(net.ListenConfig).Listen(context.WithoutCancel(l.ctx), "tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// peakMB returns the most memory that a process has held, or 0 outside Linux.
func peakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes * 1024 / 1e6
}
