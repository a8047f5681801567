package aggregate

import (
	"fmt"

	"github.com/google/uuid"
)

// listedRow is a row that a body may list without its id.
type listedRow[R any] interface {
	Row
	withID(id uuid.UUID) R
	// content is the row without its id and the members that the server sets.
	content() R
	// product tells a row that was edited from a new one. It is "" if nothing does.
	product() string
}

// identifyRows gives an id to each row that was sent without one. Such a row is
// the row of old that the list does not name and that it equals, or failing that
// the next one for the same product. Only then is it new.
func identifyRows[R listedRow[R]](rows, old []R, ids *idSource) {
	taken := make(map[uuid.UUID]bool, len(rows))
	for _, row := range rows {
		taken[row.RowID()] = true
	}
	if !taken[uuid.Nil] {
		return
	}
	matchRows(rows, old, taken, func(row R) (R, bool) { return row.content(), true })
	matchRows(rows, old, taken, func(row R) (string, bool) { return row.product(), row.product() != "" })

	for _, row := range old {
		taken[row.RowID()] = true
	}
	for i, row := range rows {
		if row.RowID() == uuid.Nil {
			rows[i] = row.withID(ids.next(row.content(), func(id uuid.UUID) bool { return taken[id] }))
		}
	}
}

// matchRows gives each row without an id that of the first old row which has the
// same key and is not taken yet.
func matchRows[R listedRow[R], K comparable](rows, old []R, taken map[uuid.UUID]bool, key func(R) (K, bool)) {
	free := map[K][]uuid.UUID{}
	for _, row := range old {
		if k, ok := key(row); ok && !taken[row.RowID()] {
			free[k] = append(free[k], row.RowID())
		}
	}
	for i, row := range rows {
		if k, _ := key(row); row.RowID() == uuid.Nil && len(free[k]) > 0 {
			rows[i], taken[free[k][0]] = row.withID(free[k][0]), true
			free[k] = free[k][1:]
		}
	}
}

// identifyAdded gives an id to a row that is added to old, if it was sent without one.
func identifyAdded[R listedRow[R]](row R, old []R, ids *idSource) R {
	if row.RowID() != uuid.Nil {
		return row
	}
	index := rowIndex[R]{rows: old}
	return row.withID(ids.next(row.content(), func(id uuid.UUID) bool {
		_, taken := index.find(id, 0)
		return taken
	}))
}

// idSource makes the ids of new rows. An id follows from the version that was
// edited, the author and the row's content, so a request that is sent again
// names the same row: a conflict on it can be resolved, and a merge adds it once.
type idSource struct {
	edited Identity
	author Author
	// used counts the ids that have been tried for each content.
	used map[any]int
}

func (s *idSource) next(content any, taken func(uuid.UUID) bool) uuid.UUID {
	if s.edited.ID == 0 {
		return uuid.New() // a new aggregate has no version that could be edited twice
	}
	if s.used == nil {
		s.used = map[any]int{}
	}
	for {
		s.used[content]++
		name := fmt.Appendf(nil, "%d %s %q %q %d %#v", s.edited.ID, s.edited.ETag, s.author.Actor, s.author.Via, s.used[content], content)
		if id := uuid.NewSHA1(uuid.Nil, name); !taken(id) {
			return id
		}
	}
}

func (l Line) withID(id uuid.UUID) Line { l.ID = id; return l }
func (l Line) content() Line            { l.ID, l.Total = uuid.Nil, 0; return l }
func (l Line) product() string          { return l.SKU }

func (p Payment) withID(id uuid.UUID) Payment { p.ID = id; return p }
func (p Payment) product() string             { return "" }

func (p Payment) content() Payment {
	return Payment{Kind: p.Kind, Amount: p.Amount, Method: p.Method, Reference: p.Reference}
}

func (a CustomerAddress) withID(id uuid.UUID) CustomerAddress { a.ID = id; return a }
func (a CustomerAddress) content() CustomerAddress            { return CustomerAddress{Address: a.Address} }
func (a CustomerAddress) product() string                     { return "" }
