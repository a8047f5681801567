//go:build chaos

package chaos_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// An order is replaced after this many turns, so that its history stays short enough to check.
	turnsPerOrder = 150
	// The first desks hold hot orders: one for the clients of each server, and one for all.
	// They get half the errands of every crew, and more than their share of the rest.
	hotDesks = len(levels) + 1
)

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
	id int64
	// A disposable order is a draft that nobody pays, so that it can be deleted.
	confirmed, disposable bool
	turns                 atomic.Int64
	missed                sync.Once
	// seen is what some client was last shown. Writes start from it, so they are often stale.
	seen atomic.Pointer[state]
}

func (o *order) path() string { return fmt.Sprint("/orders/", o.id) }

// aim points a part and its request, whose path is below an order's, at this order.
func (o *order) aim(p *part, r request) request {
	p.order, r.path = o.id, o.path()+r.path
	if p.ifMatch != nil {
		r.ifMatch = p.ifMatch.tag
	}
	return r
}

// shown passes on what an answer showed, if anything.
func (o *order) shown(d *document) *state {
	s := d.state()
	if s != nil {
		o.seen.Store(s)
	}
	return s
}

// miss leaves a deleted order only a few more turns.
func (o *order) miss() { o.missed.Do(func() { o.turns.Store(turnsPerOrder - 3) }) }

type client struct {
	*workload
	rand *rand.Rand
	// home is the server that gets most of its requests, until one goes unanswered.
	home int
}

func (w *workload) newClient(r *rand.Rand) *client { return &client{w, r, r.IntN(len(levels))} }

func (c *client) hotDesk() int {
	if c.oneIn(4) {
		return hotDesks - 1
	}
	return c.home
}

type action func(*client, *order)

var mix = []struct {
	percent int
	act     action
}{
	{22, (*client).read},
	{14, (*client).bulk},
	{6, (*client).sdk},
	{4, (*client).createUnkeyed},
	{16, (*client).overwrite},
	{8, (*client).merge},
	{12, byStatus((*client).adjust, (*client).shipAndCut)},
	{2, byStatus((*client).addLine, (*client).shipAndCut)},
	{6, (*client).payOrDelete},
	{7, (*client).transact},
	{2, (*client).lease},
	{1, (*client).script},
}

// byStatus chooses between two actions, since only a draft takes additive writes and only a confirmed order ships.
func byStatus(onDraft, onConfirmed action) action {
	return func(c *client, o *order) {
		if o.confirmed {
			onConfirmed(c, o)
		} else {
			onDraft(c, o)
		}
	}
}

// visit returns the order at a desk, and has it replaced when its turns are up.
func (c *client) visit(desk int) *order {
	o := c.desks[desk].Load()
	if o.turns.Add(1)%turnsPerOrder == 0 {
		c.create(desk)
	}
	return o
}

func (c *client) anyDesk() int {
	if c.oneIn(10) {
		return c.hotDesk()
	}
	return c.rand.IntN(len(c.desks))
}

// turn does one thing to one order.
func (c *client) turn(favourite action) {
	o := c.visit(c.anyDesk())
	if favourite != nil && c.oneIn(2) {
		favourite(c, o)
		return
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
