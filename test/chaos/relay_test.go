//go:build chaos

package chaos_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// relay is one server's network to PostgreSQL. Like a virtual IP address, it
// leads to whichever node is the primary. Unlike apitest.Proxy it passes bytes
// on without parsing them, which a million operations need.
type relay struct {
	address string
	primary func() string
	// Whoever holds one of these for writing stalls that direction.
	requests, replies sync.RWMutex
	// While failCommits is set, each reply to COMMIT is replaced by a fatal error.
	failCommits atomic.Bool
	// cuts is closed to end the connections made so far.
	cuts atomic.Pointer[chan struct{}]
}

func newRelay(t *testing.T, primary func() string) *relay {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	r := &relay{address: listener.Addr().String(), primary: primary}
	r.cuts.Store(new(make(chan struct{})))
	t.Cleanup(func() {
		_ = listener.Close()
		r.cut()
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go r.serve(conn)
		}
	}()
	return r
}

func (r *relay) cut() { close(*r.cuts.Swap(new(make(chan struct{})))) }

func (r *relay) serve(server net.Conn) {
	defer server.Close()
	cut := *r.cuts.Load()
	database, err := new(net.Dialer).DialContext(context.Background(), "tcp", r.primary())
	if err != nil {
		return
	}
	defer database.Close()
	ended := make(chan struct{}, 2)
	forward := func(to io.Writer, from io.Reader, gate *sync.RWMutex) {
		_, _ = io.Copy(gated{to, gate, cut}, from)
		ended <- struct{}{}
	}
	go forward(database, server, &r.requests)
	go forward(commitFailer{server, &r.failCommits}, database, &r.replies)
	select {
	case <-cut:
	case <-ended:
	}
}

// gated holds bytes back during a stall, and drops them if that ends in a cut.
type gated struct {
	to   io.Writer
	gate *sync.RWMutex
	cut  <-chan struct{}
}

func (g gated) Write(p []byte) (int, error) {
	g.gate.RLock()
	defer g.gate.RUnlock()
	select {
	case <-g.cut:
		return 0, net.ErrClosed
	default:
		return g.to.Write(p)
	}
}

// commitFailer acts as a pooler that loses its backend after it has passed COMMIT on.
type commitFailer struct {
	to    io.Writer
	armed *atomic.Bool
}

func (f commitFailer) Write(p []byte) (int, error) {
	if f.armed.Load() {
		if before, _, found := bytes.Cut(p, []byte(apitest.CommitComplete)); found {
			_, _ = f.to.Write(append(before, apitest.ErrorReply("FATAL", "XX000")...)) // the connection closes either way
			return 0, net.ErrClosed
		}
	}
	return f.to.Write(p)
}
