package apitest

import (
	"net/http"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// Server is one running process. Its Env is shared with the other servers on
// that database, so s.Serve() starts a second one.
type Server struct {
	*Env
	// URL is where it listens: http://127.0.0.1:PORT.
	URL string
	Log *Log

	cmd       *exec.Cmd
	http      *http.Client
	foreign   bool
	signalled atomic.Bool
	exited    chan struct{}
}

// ServeOption adjusts a server's command before it starts.
type ServeOption func(*exec.Cmd)

// Flags adds arguments to serve.
func Flags(flags ...string) ServeOption {
	return func(cmd *exec.Cmd) { cmd.Args = append(cmd.Args, flags...) }
}

// Setenv sets one of the server's environment variables.
func Setenv(name, value string) ServeOption {
	return func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, name+"="+value) }
}

// Isolation sets the server's isolation level, such as "serializable".
func Isolation(level string) ServeOption { return Flags("--isolation", level) }

// Debug makes the server log at the debug level, where it reports its retries.
func Debug() ServeOption { return Flags("--log-level", "debug") }

// DatabaseURL gives the server another way to the database, such as a Proxy's URL.
func DatabaseURL(url string) ServeOption { return Setenv("DATABASE_URL", url) }

// EachIsolation runs fn as a subtest for each isolation level.
func EachIsolation(t *testing.T, fn func(t *testing.T, level string)) {
	t.Helper()
	for _, level := range []string{"read-committed", "repeatable-read", "serializable"} {
		t.Run(level, func(t *testing.T) { fn(t, level) })
	}
}

// Start returns a server on a fresh database.
func Start(t testing.TB, options ...ServeOption) *Server {
	t.Helper()
	return New(t).Serve(options...)
}

// Serve starts a server and waits until it listens. The end of the test stops it.
func (e *Env) Serve(options ...ServeOption) *Server {
	e.t.Helper()
	s := &Server{Env: e, Log: &Log{}, http: newHTTPClient(), exited: make(chan struct{})}
	s.cmd = Command(e.t, "serve", "--addr", "127.0.0.1:0")
	s.cmd.Stderr = s.Log
	for _, option := range append([]ServeOption{DatabaseURL(e.DatabaseURL)}, options...) {
		option(s.cmd)
	}
	must(e.t, s.cmd.Start())
	go func() {
		_ = s.cmd.Wait() // Wait reads the outcome from ProcessState
		close(s.exited)
	}()
	e.t.Cleanup(s.cleanup)
	s.URL = "http://" + s.WaitLog("listening").String("addr")
	return s
}

// Foreign stands for a server that the test runs itself, and that has routes of its
// own. Its responses are not held to the OpenAPI document.
func (e *Env) Foreign(url string) *Server {
	return &Server{Env: e, URL: url, http: newHTTPClient(), foreign: true}
}

// WaitLog returns the first entry that Log.Find would, once there is one.
func (s *Server) WaitLog(msg string, pairs ...any) Entry {
	s.t.Helper()
	var found []Entry
	Eventually(s.t, "the server to log "+msg, func() bool {
		exited := isClosed(s.exited)
		found = s.Log.Find(msg, pairs...)
		return exited || len(found) > 0
	})
	if len(found) == 0 {
		s.t.Fatalf("the server ended (%v) without logging %q %v", s.cmd.ProcessState, msg, pairs)
	}
	return found[0]
}

// Terminate sends SIGTERM and returns at once, so that a test can watch the shutdown.
func (s *Server) Terminate() {
	// A connection that was dialled and never used would hold the shutdown up.
	s.http.CloseIdleConnections()
	if !s.signalled.Swap(true) {
		_ = s.cmd.Process.Signal(syscall.SIGTERM) // if it has gone already, Wait says how
	}
}

// Wait returns the exit code once the process has ended, or -1 if a signal ended it.
func (s *Server) Wait() int {
	select {
	case <-s.exited:
	case <-time.After(patience):
		s.t.Errorf("the server was still running after %v", patience)
		s.Kill()
	}
	return s.cmd.ProcessState.ExitCode()
}

// Stop shuts the server down with SIGTERM, and fails unless it exits cleanly.
func (s *Server) Stop() {
	s.t.Helper()
	s.Terminate()
	if s.Wait() != 0 {
		s.t.Errorf("the server ended with %v", s.cmd.ProcessState)
	}
}

// Kill ends the server with SIGKILL.
func (s *Server) Kill() {
	s.signalled.Store(true)
	_ = s.cmd.Process.Kill() // fails only if it has gone already
	<-s.exited
}

// PID returns the id of the server's process.
func (s *Server) PID() int { return s.cmd.Process.Pid }

func (s *Server) cleanup() {
	if !s.signalled.Load() {
		s.Stop()
	}
	s.Wait()
	if s.t.Failed() {
		s.t.Logf("the end of the log of %s:\n%s", s.URL, s.Log.tail(30))
	}
}
