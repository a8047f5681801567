package orders

import (
	"slices"

	"github.com/orderlock/orderlock/internal/aggregate"
)

// column turns rows into one of the arrays that a query takes.
func column[R, V any](rows []R, value func(R) V) []V {
	values := make([]V, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return values
}

// stamps converts the rows of any query that returns stamps.
func stamps[R ~stamp](rows []R, err error) ([]stamp, error) {
	return column(rows, func(row R) stamp { return stamp(row) }), err
}

// expected returns the versions that the changes were decided on.
func expected(changes []*change) (ids, versions []int64, tags []string) {
	return column(changes, func(c *change) int64 { return c.key.ID }),
		column(changes, func(c *change) int64 { return c.old.Tag.Version }),
		column(changes, func(c *change) string { return c.old.Tag.Nonce })
}

func modifiers(changes []*change) (actors, vias []string) {
	return column(changes, func(c *change) string { return c.plan.unit.Actor }),
		column(changes, func(c *change) string { return c.plan.unit.Via })
}

// childWrites is what the changes do to one child table.
type childWrites[R aggregate.Row] struct {
	removeFrom []int64
	remove     [][16]byte
	putIn      []int64
	put        []R
}

func childrenOf[A aggregate.Aggregate, R aggregate.Row](changes []*change, rows func(A) []R) (w childWrites[R]) {
	for _, c := range changes {
		remove, put := aggregate.RowWrites(rows(c.start.(A)), rows(c.next.(A)))
		for _, id := range remove {
			w.removeFrom, w.remove = append(w.removeFrom, c.key.ID), append(w.remove, id)
		}
		for _, row := range put {
			w.putIn, w.put = append(w.putIn, c.key.ID), append(w.put, row)
		}
	}
	return w
}

func (w childWrites[R]) putIDs() [][16]byte {
	return column(w.put, func(row R) [16]byte { return row.RowID() })
}

// eachKind calls do with the distinct ids of each kind among keys, in lock order.
func eachKind(keys []aggregate.Key, do func(kind aggregate.Kind, ids []int64) error) error {
	for _, kind := range aggregate.Kinds {
		var ids []int64
		for _, key := range keys {
			if key.Kind == kind {
				ids = append(ids, key.ID)
			}
		}
		if len(ids) > 0 {
			slices.Sort(ids)
			if err := do(kind, slices.Compact(ids)); err != nil {
				return err
			}
		}
	}
	return nil
}
