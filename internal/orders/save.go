package orders

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/etag"
)

// table is all that differs between the kinds of aggregate.
type table interface {
	lock(ctx context.Context, q *dbsqlc.Queries, ids []int64) error
	markLeased(ctx context.Context, q *dbsqlc.Queries, ids []int64) error

	// These three write the roots. insert returns a stamp for each change, in
	// order. update and remove return one for each that was still current.
	insert(ctx context.Context, q *dbsqlc.Queries, changes []*change) ([]stamp, error)
	update(ctx context.Context, q *dbsqlc.Queries, changes []*change, leasesChecked bool) ([]stamp, error)
	remove(ctx context.Context, q *dbsqlc.Queries, changes []*change) ([]stamp, error)

	saveChildren(ctx context.Context, q *dbsqlc.Queries, changes []*change) error
}

var tables = map[aggregate.Kind]table{aggregate.Orders: orderTable{}, aggregate.Customers: customerTable{}}

// stamp is what the database gave a new version.
type stamp = struct {
	ID         int64
	Version    int64
	Tag        string
	ModifiedAt time.Time
}

// What a revision did.
const (
	created = "created"
	updated = "updated"
	deleted = "deleted"
)

func (c *change) action() string {
	switch {
	case c.old == nil:
		return created
	case c.next == nil:
		return deleted
	default:
		return updated
	}
}

// save writes the plans: first the roots, whose conditional writes decide, and
// then all that follows from those that matched. A plan that cannot be saved
// gets a reason in failed. If it has several changes, the caller must roll back.
//
// leasesChecked says that the plans were decided under row locks. Otherwise a
// write to a leased aggregate misses.
func save(ctx context.Context, q *dbsqlc.Queries, plans []*plan, leasesChecked bool) error {
	if err := checkLinks(ctx, q, plans); err != nil {
		return err
	}
	if err := releaseReferences(ctx, q, plans); err != nil {
		return err
	}
	var revisions revisionColumns
	// Orders go first, so that a customer's last order is gone before it is.
	for _, kind := range slices.Backward(aggregate.Kinds) {
		for _, action := range [...]string{deleted, updated, created} {
			for changes := range inParts(pending(plans, kind, action)) {
				if err := saveAlike(ctx, q, tables[kind], changes, leasesChecked, &revisions); err != nil {
					return err
				}
			}
		}
	}
	if err := revisions.insert(ctx, q); err != nil {
		return err
	}
	var receipts receiptColumns
	for _, p := range plans {
		if p.failed == nil && p.unit.Key != nil {
			receipts.add(p.unit.Key, p.receipt())
		}
	}
	return receipts.insert(ctx, q)
}

func pending(plans []*plan, kind aggregate.Kind, action string) []*change {
	var changes []*change
	for _, p := range plans {
		for _, c := range p.changes {
			if p.failed == nil && c.key.Kind == kind && c.action() == action {
				changes = append(changes, c)
			}
		}
	}
	return changes
}

// Statements are sent when they hold this many rows, or this much JSON, so that a
// large unit is never in memory a second time as their arguments.
const (
	maxPartRows  = 5000
	maxPartBytes = 1 << 20
)

// inParts splits changes so that no part has many more than maxPartRows rows.
func inParts(changes []*change) iter.Seq[[]*change] {
	return func(yield func([]*change) bool) {
		start, rows := 0, 0
		for i, c := range changes {
			rows += 1 + len(c.diff)
			if o, ok := c.next.(*order); ok && c.old == nil {
				rows += len(o.Lines) + len(o.Payments)
			}
			if rows >= maxPartRows || i == len(changes)-1 {
				if !yield(changes[start : i+1]) {
					return
				}
				start, rows = i+1, 0
			}
		}
	}
}

// saveAlike saves changes of one kind and one action.
func saveAlike(ctx context.Context, q *dbsqlc.Queries, t table, changes []*change, leasesChecked bool, revisions *revisionColumns) error {
	stamps, err := saveRoots(ctx, q, t, changes, leasesChecked)
	if err != nil {
		return err
	}
	var withChildren []*change
	for _, c := range changes {
		st, matched := stamps[c.key.ID]
		if !matched {
			c.plan.failed = errMissed
			continue
		}
		delete(stamps, c.key.ID) // one row is one write: two can never share a version
		if err := c.becomes(st); err != nil {
			return err
		}
		if revisions.add(c, st); revisions.bytes > maxPartBytes {
			if err := revisions.insert(ctx, q); err != nil {
				return err
			}
			if _, err := q.Flush(ctx); err != nil {
				return err
			}
		}
		if c.plan.unit.Range != nil && c.plan.unit.BodySize > largeUnitBytes {
			c.result = &Snapshot{Key: c.key, Tag: c.result.Tag, Deleted: c.result.Deleted} // all that a batch answers with
		}
		if c.touchesChildren() {
			withChildren = append(withChildren, c)
		}
		if c.next == nil {
			if err := endLeases(ctx, q, c.plan.unit.Caller, c.old.leases); err != nil {
				return err
			}
		}
	}
	return t.saveChildren(ctx, q, withChildren)
}

func saveRoots(ctx context.Context, q *dbsqlc.Queries, t table, changes []*change, leasesChecked bool) (map[int64]stamp, error) {
	var stamps []stamp
	var err error
	switch changes[0].action() {
	case created:
		stamps, err = t.insert(ctx, q, changes)
		for i, st := range stamps {
			changes[i].key.ID = st.ID
		}
	case updated:
		stamps, err = t.update(ctx, q, changes, leasesChecked)
	case deleted:
		stamps, err = t.remove(ctx, q, changes)
	}
	byID := make(map[int64]stamp, len(stamps))
	for _, st := range stamps {
		byID[st.ID] = st
	}
	return byID, err
}

// becomes makes the change's result from what the database gave it.
func (c *change) becomes(st stamp) (err error) {
	tag := etag.Tag{Version: st.Version, Nonce: st.Tag}
	if c.next != nil {
		identity, audit := c.next.Books()
		*identity = aggregate.Identity{ID: st.ID, Version: st.Version, ETag: tag.String()}
		audit.ModifiedBy, audit.ModifiedVia, audit.ModifiedAt = c.plan.unit.Actor, c.plan.unit.Via, st.ModifiedAt.UTC()
		if c.old == nil {
			audit.CreatedBy, audit.CreatedAt = audit.ModifiedBy, audit.ModifiedAt
		}
	}
	var sameChildren *Snapshot
	if !c.touchesChildren() {
		sameChildren = c.old.Snapshot
	}
	c.result, err = newSnapshot(c.key, tag, c.next, sameChildren)
	return err
}

func (c *change) touchesChildren() bool {
	return c.old == nil || slices.ContainsFunc(c.diff, aggregate.Change.OfChildren)
}

type revisionColumns struct {
	dbsqlc.InsertRevisionsParams
	bytes int
}

// insert queues the revisions that have been added, and starts afresh.
func (r *revisionColumns) insert(ctx context.Context, q *dbsqlc.Queries) error {
	if len(r.IDs) == 0 {
		return nil
	}
	defer func() { *r = revisionColumns{} }()
	return q.InsertRevisions(ctx, r.InsertRevisionsParams)
}

func (r *revisionColumns) add(c *change, st stamp) {
	r.Kinds = append(r.Kinds, string(c.key.Kind))
	r.IDs = append(r.IDs, st.ID)
	r.Versions = append(r.Versions, st.Version)
	r.Tags = append(r.Tags, st.Tag)
	r.Actions = append(r.Actions, c.action())
	r.Actors = append(r.Actors, c.plan.unit.Actor)
	r.Vias = append(r.Vias, c.plan.unit.Via)
	r.Times = append(r.Times, st.ModifiedAt)
	r.Paths = append(r.Paths, toJSON(aggregate.Paths(c.diff)))
	r.Roots = append(r.Roots, string(c.result.Root))
	r.ChildrenAt = append(r.ChildrenAt, c.result.childrenAt)
	var children []byte
	if c.result.childrenAt == st.Version {
		children = c.result.Children
	}
	r.Children = append(r.Children, string(children))
	r.bytes += len(c.result.Root) + len(children)
}

// toJSON encodes a value of the server's own, whose text has been checked.
func toJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}
