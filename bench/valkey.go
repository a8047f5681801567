package main

import (
	"net"
	"os"
	"strconv"

	valkeygo "github.com/valkey-io/valkey-go"
)

// valkey is called through its own client, which pipelines concurrent commands.
// It keeps no history and checks nothing, so it shows the limit. It has no
// versions either: a write quotes the whole old value, and a tag is its counter.
type valkey struct {
	client   valkeygo.Client
	document string
}

// newValkey returns a Valkey that flushes its log before it answers a write.
func newValkey(l *lab, document string) *peer {
	const program = "valkey-server"
	p := newPeer("Valkey", func(book *ledger) (int, error) {
		dir, err := os.MkdirTemp(l.dir, "valkey-")
		if err != nil {
			return 0, err
		}
		addr := l.freeAddr()
		host, port, _ := net.SplitHostPort(addr)
		pid, err := l.start(addr, nil, program, "--bind", host, "--port", port, "--dir", dir, "--save", "", "--appendonly", "yes", "--appendfsync", "always")
		if err != nil {
			return 0, err
		}
		client, err := valkeygo.NewClient(valkeygo.ClientOption{InitAddress: []string{addr}, DisableCache: true, ForceSingleClient: true})
		if err != nil {
			return 0, err
		}
		return pid, book.fill(l, valkey{client, document})
	})
	p.program = program
	return p
}

func (v valkey) put(c *client, record int, tag string, counter int64) (string, error) {
	set := v.client.B().Set().Key(orderPath(record)).Value(withCounter(v.document, counter))
	var command valkeygo.Completed
	if tag == "" {
		command = set.Nx().Build()
	} else {
		old, _ := strconv.ParseInt(tag, 10, 64)
		command = set.Ifeq(withCounter(v.document, old)).Build()
	}
	err := v.client.Do(c.ctx, command).Error()
	if valkeygo.IsValkeyNil(err) {
		return "", errConflict
	}
	return strconv.FormatInt(counter, 10), err
}

func (v valkey) get(c *client, record int) (string, error) {
	value, err := v.client.Do(c.ctx, v.client.B().Get().Key(orderPath(record)).Build()).AsBytes()
	c.answer.Reset()
	c.answer.Write(value)
	return member(value, "note"), err
}
