package orders

import (
	"context"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/problem"
)

// LeaseFilter narrows a list of leases. Zero members match everything.
type LeaseFilter struct {
	Key           aggregate.Key
	Holder, Group string
}

// LeaseEvent is an entry in the audit trail of an aggregate's leases.
type LeaseEvent struct {
	ID      int64     `json:"id"`
	LeaseID int64     `json:"lease_id"`
	Action  string    `json:"action"`
	Mode    string    `json:"mode"`
	Holder  string    `json:"holder"`
	Actor   string    `json:"actor"`
	At      time.Time `json:"at"`
}

// Leases lists live leases.
func (s *Service) Leases(ctx context.Context, filter LeaseFilter, page Page) (List[*Lease], error) {
	if filter.Key.ID != 0 {
		if _, err := s.current(filter.Key); err != nil {
			return List[*Lease]{}, explained(ctx, err)
		}
	}
	return paged(page, func(l *Lease) int64 { return l.ID }, func(w window) ([]*Lease, error) { return s.leases(ctx, filter, w) })
}

func (s *Service) leases(ctx context.Context, filter LeaseFilter, w window) ([]*Lease, error) {
	rows, err := s.db.Searches.ListLeases(ctx, dbsqlc.ListLeasesParams{
		Kind: string(filter.Key.Kind), ResourceID: filter.Key.ID, Holder: filter.Holder, LeaseGroup: filter.Group,
		Above: w.above, Below: w.below, Descending: w.descending, RowLimit: w.limit,
	})
	return column(rows, newLease), err
}

// LeaseEvents lists what has happened to an aggregate's leases.
func (s *Service) LeaseEvents(ctx context.Context, key aggregate.Key, page Page) (List[LeaseEvent], error) {
	err := s.checkExisted(ctx, key)
	if err == nil {
		_, err = s.recordExpiries(ctx, key.ID)
	}
	if err != nil {
		return List[LeaseEvent]{}, err
	}
	return paged(page, func(e LeaseEvent) int64 { return e.ID }, func(w window) ([]LeaseEvent, error) {
		rows, err := s.db.Searches.ListLeaseEvents(ctx, dbsqlc.ListLeaseEventsParams{
			Kind: string(key.Kind), ResourceID: key.ID, Above: w.above, Below: w.below, Descending: w.descending, RowLimit: w.limit,
		})
		return column(rows, func(row dbsqlc.ListLeaseEventsRow) LeaseEvent {
			row.At = row.At.UTC()
			return LeaseEvent(row)
		}), err
	})
}

// recordExpiries moves expired leases to the audit trail: those on aggregates
// with this id, or any if it is 0. They stopped counting when they expired,
// whenever this runs. It reports whether there may be more.
func (s *Service) recordExpiries(ctx context.Context, id int64) (more bool, err error) {
	const limit = 100
	rows, err := s.db.Searches.ListExpiredLeases(ctx, id, limit)
	more = len(rows) == limit
	for i := 0; i < len(rows) && err == nil; i++ {
		_, err = s.changeLeases(ctx, Caller{}, leasedKey(rows[i].Kind, rows[i].ResourceID), 0,
			func(context.Context, *dbsqlc.Queries, *state) (*Receipt, error) { return &Receipt{}, nil })
		if problem.Is(err, problem.Busy) {
			more, err = false, nil // left for the next round
		}
	}
	return more, err
}

func leasedKey(kind string, id int64) aggregate.Key {
	return aggregate.Key{Kind: aggregate.Kind(kind), ID: id}
}

func newLease(row dbsqlc.Lease) *Lease {
	return &Lease{
		ID: row.ID, Kind: aggregate.Kind(row.Kind), ResourceID: row.ResourceID, Mode: Mode(row.Mode), Holder: row.Holder, Via: row.Via,
		Token: row.Token, Group: row.Group, TTLSeconds: row.TTLSeconds, AcquiredAt: row.AcquiredAt.UTC(), ExpiresAt: row.ExpiresAt.UTC(),
	}
}
