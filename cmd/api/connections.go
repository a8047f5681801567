package main

import (
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// trackedListener hands out connections that know whether a request is under way.
type trackedListener struct{ net.Listener }

func (l trackedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &trackedConn{Conn: conn}, nil
}

// trackedConn is busy from a request's first byte. net/http calls a connection
// idle until the whole header has arrived.
type trackedConn struct {
	net.Conn
	busy atomic.Bool
}

func (c *trackedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.busy.Store(true)
	}
	return n, err
}

// connections holds a server's open HTTP/1 connections. HTTP/2 needs no such
// record, since GOAWAY tells the client which requests were taken.
type connections struct{ open sync.Map }

// setState is the ConnState hook of a server on a trackedListener.
func (c *connections) setState(conn net.Conn, state http.ConnState) {
	http2 := false
	if secured, ok := conn.(*tls.Conn); ok {
		conn, http2 = secured.NetConn(), secured.ConnectionState().NegotiatedProtocol == "h2"
	}
	tracked := conn.(*trackedConn)
	tracked.busy.Store(state != http.StateIdle)
	switch {
	case state == http.StateNew:
		c.open.Store(tracked, nil)
	case state == http.StateClosed || http2:
		c.open.Delete(tracked)
	}
}

// busy counts the connections that await their first request, or are receiving
// or answering one.
func (c *connections) busy() int {
	count := 0
	for conn := range c.open.Range {
		if conn.(*trackedConn).busy.Load() {
			count++
		}
	}
	return count
}
