//go:build chaos

package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/go-json-experiment/json"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	stored "github.com/orderlock/orderlock/internal/history"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/postgres"
)

type revision struct {
	state
	order int64
	actor string
	echo  string
}

// evidence sets what the clients saw beside what the database holds in the end.
type evidence struct {
	*history
	revisions map[int64][]*revision  // by order, from version 1
	made      map[string][]*revision // by actor
}

// gather reads every revision of these orders.
func gather(ctx context.Context, h *history, databaseURL string, ids []int64) (*evidence, error) {
	e := &evidence{history: h, revisions: map[int64][]*revision{}, made: map[string][]*revision{}}
	db, err := postgres.Open(databaseURL)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for _, id := range ids {
		key := aggregate.Key{Kind: orders.Kind, ID: id}
		var unreadable error
		walked := stored.Walk(ctx, db.Lookups, key, 1, math.MaxInt64, func(_ etag.Tag, value aggregate.Aggregate) {
			unreadable = errors.Join(unreadable, e.add(id, value))
		})
		err = errors.Join(err, walked, unreadable)
	}
	return e, err
}

// add takes an order's next revision, and checks its money and shipments on the way.
func (e *evidence) add(id int64, value aggregate.Aggregate) error {
	if value == nil {
		return fmt.Errorf("order %d was deleted", id)
	}
	text := aggregate.NewSnapshot(value).JSON()
	var d document
	if err := json.Unmarshal(text, &d); err != nil || d.state() == nil {
		return fmt.Errorf("a version of order %d cannot be read: %s", id, text)
	}
	r := &revision{state: *d.state(), order: id, actor: aggregate.MetaOf(value).ModifiedBy, echo: d.Metadata.Echo}
	if err := d.checkTotals(text); err != nil || !r.paidLawfully() {
		e.found("money", "%s (%v)", text, err)
	}
	if !r.shippedLawfully() {
		e.found("shipments", "%s", text)
	}
	if r.version != int64(len(e.revisions[id]))+1 {
		e.found("lost", "order %d has a gap before version %d", id, r.version)
	}
	e.revisions[id], e.made[r.actor] = append(e.revisions[id], r), append(e.made[r.actor], r)
	return nil
}

func (e *evidence) revision(order, version int64) *revision {
	if all := e.revisions[order]; 1 <= version && version <= int64(len(all)) {
		return all[version-1]
	}
	return nil
}

// result returns the revision that o made of an order, or nil.
func (e *evidence) result(o *operation, order int64) *revision {
	for _, r := range e.made[o.actor] {
		if r.order == order {
			return r
		}
	}
	return nil
}

func (e *evidence) applied(o *operation) bool { return o.writes() && len(e.made[o.actor]) > 0 }

func (e *evidence) check() {
	e.checkWrites()
	e.checkUnkeyedCreates()
	e.checkSightings()
	e.checkLinearizable()
	e.checkSerializable()
	e.checkLeases()
	e.checkFeed()
}

// checkWrites counts each write's revisions: one for each of its orders if it
// succeeded, none if it was refused, and either if its client never learned.
func (e *evidence) checkWrites() {
	writers := map[string]bool{}
	for _, o := range e.operations {
		if o.writes() || o.kind == unkeyedCreate {
			writers[o.actor] = true
		}
		if !o.writes() {
			continue
		}
		var wanted, present int
		for _, p := range o.parts {
			if p.edit != nil {
				wanted++
				if e.result(o, p.order) != nil {
					present++
				}
			}
		}
		switch made := len(e.made[o.actor]); {
		case made > present:
			e.found("doubled", "%v made %d revisions", o, made)
		case made == 0 && o.outcome == succeeded:
			e.found("lost", "%v made no revision", o)
		case made > 0 && o.outcome != succeeded && o.outcome != unknown:
			e.found("refused", "%v was applied", o)
		case made > 0 && present < wanted:
			e.found("torn", "%v changed %d of its %d orders", o, present, wanted)
		}
	}
	for actor := range e.made {
		if !writers[actor] {
			e.found("refused", "%s made a revision, and sent no write", actor)
		}
	}
}

// checkUnkeyedCreates counts each one's orders: one if it succeeded, none if it
// was refused, and at most one if its client never learned.
func (e *evidence) checkUnkeyedCreates() {
	for _, o := range e.operations {
		if o.kind != unkeyedCreate {
			continue
		}
		switch made := len(e.made[o.actor]); {
		case made > 1:
			e.found("doubled", "%v made %d orders", o, made)
		case made == 0 && o.outcome == succeeded:
			e.found("lost", "%v made no order", o)
		case made == 1 && o.outcome != succeeded && o.outcome != unknown:
			e.found("refused", "%v made an order", o)
		}
	}
}

// checkSightings wants every version that a client was shown to be there still, unchanged.
func (e *evidence) checkSightings() {
	for _, o := range e.operations {
		for _, p := range o.parts {
			if p.saw == nil {
				continue
			}
			if r := e.revision(p.order, p.saw.version); r == nil || r.state != *p.saw {
				e.found("lost", "%v saw order %d as %+v, and that revision is %+v", o, p.order, *p.saw, r)
			}
		}
	}
}
