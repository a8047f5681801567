//go:build chaos

package chaos_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"
)

// An order is replaced after this many turns, so that its history stays short enough to check.
const turnsPerOrder = 150

// workload is what the clients share.
type workload struct {
	*history
	ctx       context.Context
	site      *site
	transport *http.Transport
	scripts   *pgxpool.Pool
	desks     []atomic.Pointer[order]
	actors    atomic.Int64
}

// order is one that the clients are working on.
type order struct {
	id        int64
	confirmed bool
	turns     atomic.Int64
	// seen is what some client was last shown. Writes start from it, so they are often stale.
	seen atomic.Pointer[state]
}

func (o *order) path() string { return fmt.Sprint("/orders/", o.id) }

// shown passes on what an answer showed, if anything.
func (o *order) shown(d *document) *state {
	s := d.state()
	if s != nil {
		o.seen.Store(s)
	}
	return s
}

type client struct {
	*workload
	rand *rand.Rand
}

var mix = []struct {
	percent int
	act     func(*client, *order)
}{
	{42, (*client).read},
	{4, (*client).createUnkeyed},
	{16, (*client).overwrite},
	{8, (*client).merge},
	{12, byStatus((*client).adjust, (*client).shipAndCut)},
	{2, byStatus((*client).addLine, (*client).shipAndCut)},
	{6, (*client).pay},
	{7, (*client).transact},
	{2, (*client).lease},
	{1, (*client).script},
}

// byStatus chooses between two actions, since only a draft takes additive writes and only a confirmed order ships.
func byStatus(onDraft, onConfirmed func(*client, *order)) func(*client, *order) {
	return func(c *client, o *order) {
		if o.confirmed {
			onConfirmed(c, o)
		} else {
			onDraft(c, o)
		}
	}
}

// turn does one thing to one order.
func (c *client) turn() {
	desk := &c.desks[c.rand.IntN(len(c.desks))]
	o := desk.Load()
	if o.turns.Add(1) == turnsPerOrder {
		c.create(desk)
	}
	draw := c.rand.IntN(100)
	for _, m := range mix {
		if draw -= m.percent; draw < 0 {
			m.act(c, o)
			return
		}
	}
}

func (c *client) begin(kind string) *operation {
	return &operation{kind: kind, actor: fmt.Sprint("op-", c.actors.Add(1))}
}

func (c *client) oneIn(n int) bool { return c.rand.IntN(n) == 0 }

// perhapsKey leaves half of the writes without a key. Those are sent once, and a fault leaves them unknown.
func (c *client) perhapsKey(op *operation) string {
	if c.oneIn(2) {
		return ""
	}
	return op.actor
}
