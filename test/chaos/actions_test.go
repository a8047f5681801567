//go:build chaos

package chaos_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orderlock/orderlock/internal/lists"
)

// on performs an operation on one order.
func (c *client) on(o *order, op *operation, p part, r request) *answer {
	return c.alone(newErrand(op, o, p, r, nil))
}

func (c *client) alone(e *errand) *answer {
	a := c.perform(e.operation, e.request)
	e.shown(a)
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

func (c *client) createUnkeyed(*order) { c.alone(c.creatingUnkeyed()) }

func (c *client) create(desk int) {
	op, confirmed := c.begin("create"), desk >= hotDesks && c.oneIn(3)
	a := c.perform(op, request{method: "POST", path: "/orders", key: op.actor, body: newOrderBody(confirmed)})
	if a.outcome == succeeded {
		o := &order{id: a.ID, confirmed: confirmed, disposable: !confirmed && c.oneIn(3)}
		op.parts = []part{{order: o.id, edit: &edit{}, saw: o.shown(&a.document)}}
		c.desks[desk].Store(o)
	}
}

func (c *client) read(o *order) { c.alone(c.reading(o)) }

func setNote(op *operation) (*edit, string) {
	return &edit{note: op.actor}, fmt.Sprintf(`{"note":%q}`, op.actor)
}

func (c *client) overwrite(o *order) { c.alone(c.overwriting(o)) }

func (c *client) merge(o *order) { c.alone(c.merging(o)) }

// adjust may lower the total, and so races with pay for the same balance.
func (c *client) adjust(o *order) {
	c.alone(c.adjusting(o, []float64{-3, -0.75, 0.5, 2}[c.rand.IntN(4)]))
}

func (c *client) addLine(o *order) { c.alone(c.addingALine(o)) }

func (c *client) payOrDelete(o *order) {
	if o.disposable {
		c.alone(c.deleting(o))
	} else {
		c.pay(o)
	}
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
	first := c.anyDesk()
	var orders []*order
	for _, offset := range c.rand.Perm(4) {
		orders = append(orders, c.desks[(first+offset)%len(c.desks)].Load())
	}
	c.inBulk(c.asCrew(viaBulk, lists.Map(orders, c.reading)))
	loaded := lists.Map(orders, func(o *order) *state { return o.seen.Load() })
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
	r := request{method: "POST", path: "/transactions", body: body, key: c.perhapsKey(op)}
	a := c.perform(op, r)
	for i, o := range orders {
		if i < len(a.Results) {
			op.parts[i].saw = o.shown(c.interpret(r, a.Results[i].Body).shows())
		} else if a.Path == o.path() {
			op.parts[i].saw = o.shown(a.Current)
		}
	}
}

// script raises the quantity in SQL, past the servers.
func (c *client) script(o *order) {
	op := c.begin("script")
	op.parts, op.call = []part{{order: o.id, edit: &edit{quantity: 1}}}, time.Now()
	var found bool
	var batch pgx.Batch // one transaction
	batch.Queue("SELECT set_config('orderlock.actor', $1, true)", op.actor)
	batch.Queue("SELECT FROM orders WHERE id = $1 FOR UPDATE", o.id)
	batch.Queue("UPDATE order_lines SET quantity = quantity + 1 WHERE order_id = $1 AND id = $2", o.id, firstLine).
		Exec(func(tag pgconn.CommandTag) error {
			found = tag.RowsAffected() > 0
			return nil
		})
	err := c.scripts.SendBatch(c.ctx, &batch).Close()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "55P03" {
		op.outcome = turnedAway
	} else if err == nil && found {
		op.outcome = succeeded
	} else if err == nil {
		op.outcome = gone
	}
	op.end = time.Now()
	c.record(op)
}
