//go:build chaos

package chaos_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// on performs an operation on one order.
func (c *client) on(o *order, op *operation, p part, r request) *answer {
	if r.path = o.path() + r.path; p.ifMatch != nil {
		r.ifMatch = p.ifMatch.tag
	}
	a := c.perform(op, r)
	p.order, p.saw = o.id, o.shown(cmp.Or(a.Current, a.Order, &a.document))
	op.parts = []part{p}
	return a
}

func encoded(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func newOrderBody(confirmed bool) string {
	o := newOrder.order()
	if confirmed {
		o.Status = "confirmed"
	}
	return encoded(o)
}

const unkeyedCreate = "unkeyed create"

// createUnkeyed makes the one write that neither a key nor a tag would stop a
// server from applying twice. Nobody works on its order.
func (c *client) createUnkeyed(*order) {
	c.perform(c.begin(unkeyedCreate), request{method: "POST", path: "/orders", body: newOrderBody(false)})
}

func (c *client) create(desk *atomic.Pointer[order]) {
	op, confirmed := c.begin("create"), c.oneIn(3)
	a := c.perform(op, request{method: "POST", path: "/orders", key: op.actor, body: newOrderBody(confirmed)})
	if a.outcome == succeeded {
		o := &order{id: a.ID, confirmed: confirmed}
		op.parts = []part{{order: o.id, edit: &edit{}, saw: o.shown(&a.document)}}
		desk.Store(o)
	}
}

func (c *client) read(o *order) { c.on(o, c.begin("read"), part{}, request{method: "GET"}) }

func setNote(op *operation) (*edit, string) {
	return &edit{note: op.actor}, fmt.Sprintf(`{"note":%q}`, op.actor)
}

func (c *client) overwrite(o *order) {
	op := c.begin("conditional write")
	e, body := setNote(op)
	c.on(o, op, part{ifMatch: o.seen.Load(), edit: e}, request{method: "PATCH", body: body, key: c.perhapsKey(op)})
}

func (c *client) merge(o *order) {
	op, base := c.begin("merge"), o.seen.Load()
	e, patch := setNote(op)
	if c.oneIn(2) {
		e, patch = &edit{label: op.actor}, fmt.Sprintf(`{"metadata":{"label":%q}}`, op.actor)
	}
	body := fmt.Sprintf(`{"base_etag":%q,"patch":%s}`, base.tag, patch)
	c.on(o, op, part{base: base, edit: e}, request{method: "POST", path: "/merge", body: body, key: c.perhapsKey(op)})
}

// adjust may lower the total, and so races with pay for the same balance.
func (c *client) adjust(o *order) {
	op, delta := c.begin("adjustment"), []float64{-3, -0.75, 0.5, 2}[c.rand.IntN(4)]
	c.on(o, op, part{edit: &edit{quantity: delta}}, request{
		method: "POST", path: "/lines/" + firstLine + "/adjustments", body: fmt.Sprintf(`{"delta":%v}`, delta), key: op.actor,
	})
}

func (c *client) addLine(o *order) {
	op := c.begin("added line")
	c.on(o, op, part{edit: &edit{addedLines: 1}}, request{
		method: "POST", path: "/lines", body: encoded(addedLine), key: op.actor,
	})
}

// pay settles the whole balance, or refunds a little if there is none.
func (c *client) pay(o *order) {
	op, seen := c.begin("payment"), o.seen.Load()
	kind, paid := "charge", seen.total()-seen.paid
	if paid <= 0 {
		kind, paid = "refund", -20
	}
	c.on(o, op, part{ifMatch: seen, edit: &edit{paid: paid}}, request{
		method: "POST", path: "/payments", body: fmt.Sprintf(`{"kind":%q,"amount":%d}`, kind, max(paid, -paid)), key: c.perhapsKey(op),
	})
}

// transact writes two orders on the ground of a third. They come from
// neighbouring desks, so that transactions often read what others write.
func (c *client) transact(*order) {
	first := c.rand.IntN(len(c.desks))
	var orders []*order
	var loaded []*state
	for _, offset := range c.rand.Perm(4) {
		o := c.desks[(first+offset)%len(c.desks)].Load()
		orders, loaded = append(orders, o), append(loaded, o.seen.Load())
	}
	c.commit(orders[:3], loaded[:3])
	// Now and then its mirror image follows, from the same versions: it writes
	// what the first read, and reads what the first wrote. Both must never commit.
	if c.oneIn(3) {
		c.commit([]*order{orders[3], orders[2], orders[1]}, []*state{loaded[3], loaded[2], loaded[1]})
	}
}

// commit writes the first two orders, on the ground of the third.
func (c *client) commit(orders []*order, loaded []*state) {
	op := c.begin("transaction")
	e, patch := setNote(op)
	var entries []any
	for i, o := range orders {
		p := part{order: o.id, ifMatch: loaded[i]}
		if entries = append(entries, o.path(), p.ifMatch.tag); i < 2 {
			p.edit, entries = e, append(entries, patch)
		}
		op.parts = append(op.parts, p)
	}
	const write = `{"method":"PATCH","path":%q,"if_match":%q,"body":%s}`
	body := fmt.Sprintf(`{"writes":[`+write+`,`+write+`],"reads":[{"path":%q,"etag":%q}]}`, entries...)
	a := c.perform(op, request{method: "POST", path: "/transactions", body: body, key: c.perhapsKey(op)})
	for i, o := range orders {
		if i < len(a.Results) {
			op.parts[i].saw = o.shown(a.Results[i].Body)
		} else if a.Path == o.path() {
			op.parts[i].saw = o.shown(a.Current)
		}
	}
}

// lease takes a lease, writes under it, looks again and releases it.
// Now and then the holder sleeps until it has expired, and writes regardless.
func (c *client) lease(o *order) {
	grant := c.begin("lease")
	mode := []string{"write", "write", "exclusive", "shared"}[c.rand.IntN(4)]
	lease := c.on(o, grant, part{}, request{
		method: "POST", path: "/leases", body: fmt.Sprintf(`{"mode":%q,"ttl_seconds":1}`, mode), key: "lease-" + grant.actor,
	})
	if lease.outcome != succeeded {
		return
	}
	if c.oneIn(100) {
		time.Sleep(time.Until(lease.ExpiresAt))
	}
	write := &operation{kind: "leased write", actor: grant.actor}
	e, body := setNote(write)
	c.on(o, write, part{ifMatch: grant.parts[0].saw, edit: e},
		request{method: "PATCH", body: body, leaseToken: lease.Token, key: c.perhapsKey(write)})
	c.on(o, &operation{kind: "read", actor: grant.actor}, part{}, request{method: "GET", leaseToken: lease.Token})

	held := tenure{order: o.id, version: lease.Order.Version, holder: grant.actor, mode: mode, from: grant.end, until: time.Now(), write: write}
	if lease.ExpiresAt.Before(held.until) {
		held.until = lease.ExpiresAt
	}
	c.recordTenure(held)
	c.perform(&operation{kind: "release", actor: grant.actor},
		request{method: "DELETE", path: fmt.Sprint("/leases/", lease.ID), key: "release-" + grant.actor})
}

// script raises the quantity in SQL, past the servers.
func (c *client) script(o *order) {
	op := c.begin("script")
	op.parts, op.call = []part{{order: o.id, edit: &edit{quantity: 1}}}, time.Now()
	var batch pgx.Batch // one transaction
	batch.Queue("SELECT set_config('orderlock.actor', $1, true)", op.actor)
	batch.Queue("SELECT FROM orders WHERE id = $1 FOR UPDATE", o.id)
	batch.Queue("UPDATE order_lines SET quantity = quantity + 1 WHERE order_id = $1 AND id = $2", o.id, firstLine)
	err := c.scripts.SendBatch(c.ctx, &batch).Close()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "55P03" {
		op.outcome = turnedAway
	} else if err == nil {
		op.outcome = succeeded
	}
	op.end = time.Now()
	c.record(op)
}
