//go:build chaos

package chaos_test

import (
	"math"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	stored "github.com/orderlock/orderlock/internal/history"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/postgres"
)

type revision struct {
	state
	order int64
	// actor names the operation that made it, which modifiedBy does too, unless that is a crew.
	actor, modifiedBy string
	echo              string
}

// evidence sets what the clients saw beside what the database holds in the end.
type evidence struct {
	*history
	revisions map[int64][]*revision  // by order, from version 1
	made      map[string][]*revision // by actor
	crews     map[string][]*operation
}

// gather reads every revision of every order.
func gather(t *testing.T, h *history, s *site) *evidence {
	t.Helper()
	e := &evidence{history: h, revisions: map[int64][]*revision{}, made: map[string][]*revision{}, crews: map[string][]*operation{}}
	for _, o := range h.operations {
		if o.crew != "" {
			e.crews[o.crew] = append(e.crews[o.crew], o)
		}
	}
	db, err := postgres.Open(s.DatabaseURL)
	must(t, err)
	defer db.Close()
	var id int64
	var lastModifier string
	rows, _ := s.Conn().Query(t.Context(), "SELECT DISTINCT ON (id) id, modified_by FROM revisions ORDER BY id, version DESC")
	_, err = pgx.ForEachRow(rows, []any{&id, &lastModifier}, func() error {
		key := aggregate.Key{Kind: orders.Kind, ID: id}
		return stored.Walk(t.Context(), db.Lookups, key, 1, math.MaxInt64, func(tag etag.Tag, value aggregate.Aggregate) {
			if value == nil {
				e.add(e.deletion(id, tag, lastModifier))
			} else {
				e.add(e.read(t, value))
			}
		})
	})
	must(t, err)
	return e
}

// read returns the revision that holds a version, and checks its money and shipments on the way.
func (e *evidence) read(t *testing.T, value aggregate.Aggregate) *revision {
	t.Helper()
	text := aggregate.NewSnapshot(value).JSON()
	var d document
	if err := json.Unmarshal(text, &d); err != nil || d.state() == nil {
		t.Fatalf("this version cannot be read: %s", text)
	}
	r := &revision{state: *d.state(), order: d.ID, modifiedBy: aggregate.MetaOf(value).ModifiedBy, echo: d.Metadata.Echo}
	if err := d.checkTotals(text); err != nil || !r.paidLawfully() {
		e.found("money", "%s (%v)", text, err)
	}
	if !r.shippedLawfully() {
		e.found("shipments", "%s", text)
	}
	return r
}

func (e *evidence) deletion(id int64, tag etag.Tag, by string) *revision {
	r := *e.revisions[id][len(e.revisions[id])-1]
	r.version, r.tag, r.modifiedBy, r.deleted = tag.Version, tag.String(), by, true
	return &r
}

// add takes an order's next revision.
func (e *evidence) add(r *revision) {
	if r.version != int64(len(e.revisions[r.order]))+1 {
		e.found("lost", "order %d has a gap before version %d", r.order, r.version)
	}
	r.actor = e.author(r)
	e.revisions[r.order], e.made[r.actor] = append(e.revisions[r.order], r), append(e.made[r.actor], r)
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
			if r := e.result(o, p.order); r != nil && p.edit != nil && p.etag != "" && p.etag != r.tag {
				e.found("lost", "%v was given the tag %s, and made the revision %+v", o, p.etag, r)
			}
			if p.saw == nil {
				continue
			}
			if r := e.revision(p.order, p.saw.version); r == nil || r.state != *p.saw {
				e.found("lost", "%v saw order %d as %+v, and that revision is %+v", o, p.order, *p.saw, r)
			}
		}
	}
}
