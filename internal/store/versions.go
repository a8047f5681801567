package store

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/history"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/postgres"
)

// EachVersion visits, in sequence, the versions that a query has named by id and
// version. One that is no longer current comes from the history, so all are true
// of the query's moment. It holds only a few in memory at a time.
func (s *Store) EachVersion(ctx context.Context, conn postgres.Conn, kind *aggregate.Kind, named [][]int64, visit func(*aggregate.Snapshot) (more bool)) error {
	loaded, visited := map[int64]*aggregate.Snapshot{}, 0
	ids := lists.Map(named, func(pair []int64) int64 { return pair[0] })
	err := s.loadInParts(ctx, conn, kind, ids, func(st *State) { loaded[st.Key.ID] = st.Snapshot }, func(done int) (err error) {
		for _, pair := range named[visited:done] {
			found := loaded[pair[0]]
			if found == nil || found.Tag.Version != pair[1] {
				if found, err = history.Read(ctx, conn, aggregate.Key{Kind: kind, ID: pair[0]}, pair[1]); err != nil {
					return err
				}
			}
			if found != nil && !found.Deleted && !visit(found) {
				return errEnough
			}
		}
		visited = done
		clear(loaded)
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

var errEnough = errors.New("the visitor wants no more")

// List returns a page of all aggregates of a kind.
func (s *Store) List(ctx context.Context, kind *aggregate.Kind, page paging.Page) (paging.List[jsontext.Value], error) {
	w := page.Window()
	named, err := s.Queries(kind, s.DB.Searches).List(ctx, w.Above, w.Through, w.Descending, w.Limit)
	if err != nil {
		return paging.List[jsontext.Value]{}, err
	}
	return s.Page(ctx, kind, page, named)
}

// Page makes a page of what a query has named in the page's window.
func (s *Store) Page(ctx context.Context, kind *aggregate.Kind, page paging.Page, named [][]int64) (paging.List[jsontext.Value], error) {
	cut := paging.Cut(page, named, false, func(pair []int64) int64 { return pair[0] })
	listing := Listing{Page: page}
	listing.Next = cut.Next
	err := s.EachVersion(ctx, s.DB.Lookups, kind, cut.Items, listing.Add)
	return listing.List, err
}

// Listing is a page of aggregates that is being filled.
type Listing struct {
	paging.List[jsontext.Value]
	Page  paging.Page
	bytes int
}

// Add adds an aggregate or its summary. If that takes the page past its size, the list goes on after it.
func (l *Listing) Add(version *aggregate.Snapshot) (more bool) {
	var item jsontext.Value
	if l.Page.Full {
		item = version.JSON()
	} else {
		item = aggregate.Summary(version.Value)
	}
	if l.Items, l.bytes = append(l.Items, item), l.bytes+len(item); l.bytes >= paging.MaxDocumentBytes {
		l.Next = version.Key.ID
	}
	return l.bytes < paging.MaxDocumentBytes
}

// Ref names a version in a stored receipt. The history holds the rest.
type Ref struct {
	Key struct {
		Kind string
		ID   int64
	}
	Tag     etag.Tag
	Deleted bool `json:",omitzero"`
}

// RefTo returns the Ref of a version.
func RefTo(version *aggregate.Snapshot) Ref {
	ref := Ref{Tag: version.Tag, Deleted: version.Deleted}
	ref.Key.Kind, ref.Key.ID = version.Key.Kind.Name, version.Key.ID
	return ref
}

// Resolve returns the versions that refs name: with their values, or only with their tags.
func (s *Store) Resolve(ctx context.Context, refs []Ref, withValues bool) (_ []*aggregate.Snapshot, err error) {
	found := make(map[Ref]*aggregate.Snapshot, len(refs))
	for _, ref := range refs {
		key := aggregate.Key{Kind: s.Kinds.Named(ref.Key.Kind), ID: ref.Key.ID}
		switch { // never from the cache, which may hold a version as it was before an erasure
		case found[ref] != nil:
		case ref.Deleted || !withValues:
			found[ref] = aggregate.TagOnly(key, ref.Tag, ref.Deleted)
		default:
			if found[ref], err = s.History.Get(ctx, key, ref.Tag.Version); err != nil {
				return nil, err
			}
		}
	}
	return lists.Map(refs, func(ref Ref) *aggregate.Snapshot { return found[ref] }), nil
}
