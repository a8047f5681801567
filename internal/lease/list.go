package lease

import (
	"context"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

// Filter narrows a list of leases. Zero members match everything.
type Filter struct {
	Key           aggregate.Key
	Holder, Group string
}

// Event is an entry in the audit trail of an aggregate's leases.
type Event struct {
	ID      int64     `json:"id"`
	LeaseID int64     `json:"lease_id"`
	Action  string    `json:"action"`
	Mode    string    `json:"mode"`
	Holder  string    `json:"holder"`
	Actor   string    `json:"actor"`
	At      time.Time `json:"at"`
}

// KeyOf names the aggregate that a lease is on.
func (m *Manager) KeyOf(l *Lease) aggregate.Key {
	return aggregate.Key{Kind: m.store.Kinds.Named(l.Kind), ID: l.ResourceID}
}

// List lists live leases.
func (m *Manager) List(ctx context.Context, filter Filter, page paging.Page) (paging.List[*Lease], error) {
	if filter.Key.ID != 0 {
		if _, err := m.store.Current(filter.Key); err != nil {
			return paging.List[*Lease]{}, err
		}
	}
	leases, err := m.list(ctx, filter, page.Window())
	return paging.Cut(page, leases, false, func(l *Lease) int64 { return l.ID }), err
}

func (m *Manager) list(ctx context.Context, filter Filter, w paging.Window) ([]*Lease, error) {
	params := dbsqlc.ListLeasesParams{
		Holder: filter.Holder, LeaseGroup: filter.Group, Above: w.Above, Through: w.Through, Descending: w.Descending, RowLimit: w.Limit,
	}
	if filter.Key.ID != 0 {
		params.Kind, params.ResourceID = filter.Key.Kind.Name, filter.Key.ID
	}
	rows, err := m.store.DB.Searches.ListLeases(ctx, params)
	return lists.Map(rows, fromRow), err
}

// Events lists what has happened to an aggregate's leases.
func (m *Manager) Events(ctx context.Context, key aggregate.Key, page paging.Page) (paging.List[Event], error) {
	err := m.store.History.CheckExisted(ctx, key)
	if err == nil {
		// The job may be recording this very expiry, and then the list waits for it.
		_, err = m.recordExpiries(ctx, key.ID, 500*time.Millisecond)
	}
	if err != nil {
		return paging.List[Event]{}, err
	}
	w := page.Window()
	rows, err := m.store.DB.Searches.ListLeaseEvents(ctx, dbsqlc.ListLeaseEventsParams{
		Kind: key.Kind.Name, ResourceID: key.ID, Above: w.Above, Through: w.Through, Descending: w.Descending, RowLimit: w.Limit,
	})
	events := lists.Map(rows, func(row dbsqlc.ListLeaseEventsRow) Event {
		row.At = row.At.UTC()
		return Event(row)
	})
	return paging.Cut(page, events, false, func(e Event) int64 { return e.ID }), err
}

// RecordExpiries moves expired leases to the audit trail, and reports whether there may
// be more. They stopped counting when they expired, whenever this runs.
func (m *Manager) RecordExpiries(ctx context.Context) (more bool, err error) {
	return m.recordExpiries(ctx, 0, 0)
}

// recordExpiries looks at the aggregates with this id, or at all if it is 0. It waits this long for the lock of each.
func (m *Manager) recordExpiries(ctx context.Context, id int64, wait time.Duration) (more bool, err error) {
	const limit = 100
	rows, err := m.store.DB.Searches.ListExpiredLeases(ctx, id, limit)
	more = len(rows) == limit
	for i := 0; i < len(rows) && err == nil; i++ {
		key := aggregate.Key{Kind: m.store.Kinds.Named(rows[i].Kind), ID: rows[i].ResourceID}
		_, err = m.change(ctx, auth.Caller{}, key, wait, func(*store.State) (action, error) { return action{}, nil })
		if problem.Is(err, problem.Busy) || problem.Is(err, problem.RuleViolation) {
			more, err = false, nil // left for the next round
		}
	}
	return more, err
}

func fromRow(row dbsqlc.Lease) *Lease {
	return &Lease{
		ID: row.ID, Kind: row.Kind, ResourceID: row.ResourceID, Mode: Mode(row.Mode), Holder: row.Holder, Via: row.Via,
		Token: row.Token, Group: row.Group, TTLSeconds: row.TTLSeconds, AcquiredAt: row.AcquiredAt.UTC(), ExpiresAt: row.ExpiresAt.UTC(),
	}
}
