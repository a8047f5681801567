package store

import (
	"context"
	"slices"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/postgres"
)

// Table ties a kind to its SQL.
type Table struct {
	Kind *aggregate.Kind
	// Queries returns the kind's generated queries, to be run on conn.
	Queries func(conn postgres.Conn) Queries

	// Constraints, if set, looks at changes of every kind before they are saved, and
	// sets the Refusal of those that break a rule between aggregates. The schema is
	// what enforces such rules. Asking first lets the answer name the write at fault,
	// and serves dry runs, for which saving is false.
	Constraints func(ctx context.Context, conn postgres.Conn, changes []*Change, saving bool) error
	// Enforced names the schema's constraints for those rules. The loser of a race
	// for one runs again, and then Constraints sees the winner.
	Enforced []string

	// Saved, if set, queues what follows from the changes to aggregates of this kind, in their transaction.
	Saved func(ctx context.Context, later postgres.Conn, changes []*Change) error
}

// Queries are what a kind writes in SQL. They take and give JSON or binary records,
// so that sqlc's methods fit as they are, and a new member needs no Go here.
type Queries struct {
	// UpdateOne and UpdateMany lay changes over each root that still has the given version
	// and tag, and that has no lease unless leasesChecked. They return the ids that matched.
	// UpdateMany raises each version by its steps. Without it, each write takes a statement.
	UpdateOne  func(ctx context.Context, id, version int64, tag string, leasesChecked bool, changes string) ([]int64, error)
	UpdateMany func(ctx context.Context, leasesChecked bool, ids, versions []int64, tags []string, steps []int64, changes []string) ([]int64, error)
	// Insert takes an array of roots, and returns their ids in the same sequence.
	Insert func(ctx context.Context, rows string) ([]int64, error)
	Delete func(ctx context.Context, ids []int64) ([]int64, error)

	// Load gives records that Kind.Scan reads, and Confirm the same with only their first part.
	// Without Confirm, which is only quicker, cached versions are loaded again.
	Load, Confirm func(ctx context.Context, ids []int64) ([][]byte, error)
	// List, if the kind has no list of its own, gives an id and a version for each aggregate in a window.
	List func(ctx context.Context, above, through int64, descending bool, limit int64) ([][]int64, error)

	// EverAbout, for a kind that has a subject, gives by rising id those that name this one in any version.
	EverAbout func(ctx context.Context, subject int64) ([]int64, error)

	// Lock locks roots by rising id. MarkLeased sets their leased_until.
	Lock, MarkLeased func(ctx context.Context, ids []int64) error
	// TryLock locks the roots that are free, and returns their ids. Without it, work that needs locks shares no transaction.
	TryLock func(ctx context.Context, ids []int64) ([]int64, error)
	// Rows has the queries of each list.
	Rows map[string]RowQueries
}

// RowQueries write one child table. Each takes an array of objects with parent and id.
// For Insert they also have a row's members, and for Update the object changes, which may
// hold a position. A list needs only those that its edits can lead to.
type RowQueries struct {
	Insert, Update, Delete func(ctx context.Context, rows string) error
}

// Change takes one aggregate from one version to the next.
type Change struct {
	// Key has the id 0 for a creation.
	Key aggregate.Key
	// Old is nil for a creation, and New for a deletion.
	Old, New aggregate.Aggregate
	// Unit is the same for the changes that commit or fail together.
	Unit    any
	Refusal error
}

// Queries returns a kind's queries, to be run on conn.
func (s *Store) Queries(kind *aggregate.Kind, conn postgres.Conn) Queries {
	return s.tables[slices.Index(s.Kinds, kind)].Queries(conn)
}

// UpdatesMany reports whether a kind has the query UpdateMany.
func (s *Store) UpdatesMany(kind *aggregate.Kind) bool { return s.updatesMany[kind] }

// CheckConstraints runs the Constraints of every table.
func (s *Store) CheckConstraints(ctx context.Context, conn postgres.Conn, changes []*Change, saving bool) error {
	for _, t := range s.tables {
		if t.Constraints == nil {
			continue
		}
		if err := t.Constraints(ctx, conn, changes, saving); err != nil {
			return err
		}
	}
	return nil
}

// RunSaved runs the Saved of every table.
func (tx *Tx) RunSaved(ctx context.Context, changes []*Change) error {
	for _, t := range tx.store.tables {
		if t.Saved == nil {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(changes), func(c *Change) bool { return c.Key.Kind != t.Kind })
		if err := t.Saved(ctx, tx.Later, own); err != nil {
			return err
		}
	}
	return nil
}

// EachKind calls do with the distinct ids of each kind among keys, in the sequence of locking.
func (s *Store) EachKind(keys []aggregate.Key, do func(kind *aggregate.Kind, ids []int64) error) error {
	for _, kind := range s.Kinds {
		var ids []int64
		for _, key := range keys {
			if key.Kind == kind {
				ids = append(ids, key.ID)
			}
		}
		if len(ids) == 0 {
			continue
		}
		slices.Sort(ids)
		if err := do(kind, slices.Compact(ids)); err != nil {
			return err
		}
	}
	return nil
}
