package apitest

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgproto3"
)

// Two of PostgreSQL's replies, whole: a type, a length and a payload.
const (
	CommitComplete = "C\x00\x00\x00\x0bCOMMIT\x00"
	readyAndIdle   = "Z\x00\x00\x00\x05I"
)

type trap struct {
	marker []byte
	// reply is sent in place of the reply to COMMIT, before the connection closes.
	reply  []byte
	sprung chan struct{}
}

// CutAtCommit loses the outcome of one transaction: PostgreSQL commits it, and
// the connection closes in place of the reply to COMMIT. It takes the next
// transaction that sends marker, such as an order's new note, and so spares
// those of background workers. The channel closes when it has happened.
func (p *Proxy) CutAtCommit(marker string) <-chan struct{} { return p.arm(marker, nil) }

// FailAtCommit is like CutAtCommit, but first answers the COMMIT with an error
// of this severity and SQLSTATE, such as FATAL and XX000. A pooler does that
// when it loses its backend after it has passed the COMMIT on.
func (p *Proxy) FailAtCommit(marker, severity, sqlstate string) <-chan struct{} {
	return p.arm(marker, ErrorReply(severity, sqlstate))
}

// ErrorReply returns an error as PostgreSQL's protocol carries it.
func ErrorReply(severity, sqlstate string) []byte {
	failure := pgproto3.ErrorResponse{Severity: severity, Code: sqlstate, Message: "the proxy lost its backend"}
	reply, _ := failure.Encode(nil) // fails only for a message of a gigabyte
	return reply
}

func (p *Proxy) arm(marker string, reply []byte) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trap = &trap{marker: []byte(marker), reply: reply, sprung: make(chan struct{})}
	return p.trap.sprung
}

func (p *Proxy) armed() *trap {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.trap
}

// spring reports whether t was still armed, and disarms it.
func (p *Proxy) spring(t *trap) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t == nil || t != p.trap {
		return false
	}
	p.trap = nil
	close(t.sprung)
	return true
}

// link is one connection through the proxy.
type link struct {
	proxy            *Proxy
	client, database net.Conn
	// marked is the trap whose marker the current transaction has sent.
	marked atomic.Pointer[trap]
}

func (l *link) close() {
	_ = l.client.Close()
	_ = l.database.Close()
}

func (l *link) forwardRequests() {
	defer l.close()
	var seen []byte
	chunk := make([]byte, 32<<10)
	for {
		n, err := l.client.Read(chunk)
		if err != nil {
			return
		}
		if t := l.proxy.armed(); t != nil {
			// A marker may straddle two reads, so the end of the last one is kept.
			if seen = append(seen, chunk[:n]...); bytes.Contains(seen, t.marker) {
				l.marked.Store(t)
			}
			seen = seen[max(0, len(seen)-len(t.marker)):]
		}
		l.proxy.waitWhileStalled()
		if _, err := l.database.Write(chunk[:n]); err != nil {
			return
		}
	}
}

// forwardReplies looks for the commit among the replies, because a request may
// name it only as a prepared statement.
func (l *link) forwardReplies() {
	replies := bufio.NewReader(l.database)
	for {
		message, err := readMessage(replies)
		if err != nil {
			return
		}
		if t := l.marked.Load(); string(message) == CommitComplete && l.proxy.spring(t) {
			_, _ = l.client.Write(t.reply) // the connection closes either way
			return
		}
		if string(message) == readyAndIdle {
			l.marked.Store(nil)
		}
		l.proxy.waitWhileStalled()
		if _, err := l.client.Write(message); err != nil {
			return
		}
	}
}

func readMessage(r *bufio.Reader) ([]byte, error) {
	header, err := r.Peek(5)
	if err != nil {
		return nil, err
	}
	message := make([]byte, 1+binary.BigEndian.Uint32(header[1:]))
	_, err = io.ReadFull(r, message)
	return message, err
}
