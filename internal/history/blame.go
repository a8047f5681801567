package history

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/problem"
)

const (
	// How far back a 412 looks for the author of a change. A path that was last
	// changed before that is listed without one.
	maxBlameVersions = 50_000
	// Most authors are found at once, so pages start small.
	firstBlamePage = 16
	maxBlamePage   = 2048
)

// blame finds who last changed each path, by reading the history backwards
// until every path has an author. It reads lists of paths, never documents.
func (h *History) blame(ctx context.Context, base, current aggregate.Aggregate) (map[string]problem.Modifier, error) {
	changes := aggregate.Diff(base, current)
	from, to := aggregate.MetaOf(base).Tag.Version, aggregate.MetaOf(current).Tag.Version
	search := newAuthorSearch(changes)
	if to == from+1 && !aggregate.MetaOf(base).Erased { // the usual case, which needs no query
		search.see(aggregate.Paths(changes), modifierOf(current))
	}
	return search.authors, h.search(ctx, search, aggregate.KeyOf(current), from, to)
}

// CameAndWent returns the paths of the rows that yours adds to base, and that a version
// before current had and lost. A merge that is sent again would bring them back.
func (h *History) CameAndWent(ctx context.Context, base, current, yours aggregate.Aggregate) ([]string, error) {
	added := MayHaveGone(base, current, yours)
	if len(added) == 0 {
		return nil, nil
	}
	search := newAuthorSearch(added)
	err := h.search(ctx, search, aggregate.KeyOf(current), aggregate.MetaOf(base).Tag.Version, aggregate.MetaOf(current).Tag.Version)
	return slices.Collect(maps.Keys(search.authors)), err
}

// MayHaveGone returns the additions of rows for which CameAndWent has to read the history.
func MayHaveGone(base, current, yours aggregate.Aggregate) []aggregate.Change {
	if aggregate.MetaOf(current).Tag.Version < aggregate.MetaOf(base).Tag.Version+2 {
		return nil
	}
	added := addedRows(base, yours)
	if len(added) == 0 {
		return nil
	}
	lacking := addedRows(current, yours)
	maps.DeleteFunc(added, func(path string, _ aggregate.Change) bool { return lacking[path].To == nil })
	return slices.Collect(maps.Values(added))
}

func addedRows(from, to aggregate.Aggregate) map[string]aggregate.Change {
	added := map[string]aggregate.Change{}
	for _, c := range aggregate.Diff(from, to) {
		if c.Path == c.Row && c.From == nil {
			added[c.Path] = c
		}
	}
	return added
}

// search shows it the revisions after from, up to to, until it has what it wants.
func (h *History) search(ctx context.Context, search *authorSearch, key aggregate.Key, from, to int64) error {
	w := paging.Window{
		Above: max(from, to-maxBlameVersions), Through: to,
		Descending: true, Limit: firstBlamePage,
	}
	for len(search.wanted) > 0 && w.Through > w.Above {
		page, _, err := h.revisions(ctx, key, w)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, r := range page {
			var paths []string
			if err := json.Unmarshal(r.Paths, &paths); err != nil {
				return err
			}
			search.see(paths, r.Modifier)
			w.Through = r.Version - 1
		}
		w.Limit = min(int64(len(page))*4, maxBlamePage)
	}
	return nil
}

// authorSearch is shown revisions from the newest to the oldest.
type authorSearch struct {
	wanted     map[string]bool
	authors    map[string]problem.Modifier
	fieldsOf   map[string][]string // the wanted paths within each row
	sequenceOf map[string]string   // the wanted path of each list's sequence
}

func newAuthorSearch(changes []aggregate.Change) *authorSearch {
	a := &authorSearch{map[string]bool{}, map[string]problem.Modifier{}, map[string][]string{}, map[string]string{}}
	for _, c := range changes {
		a.wanted[c.Path] = true
		if c.ToIDs != nil {
			a.sequenceOf["/"+c.Member] = c.Path
		}
		if c.Field != "" {
			a.fieldsOf[c.Row] = append(a.fieldsOf[c.Row], c.Path)
		}
	}
	return a
}

func (a *authorSearch) see(paths []string, by problem.Modifier) {
	for _, path := range paths {
		// The path itself, the added row that it is within, and the
		// fields of a row that came back.
		parent := path[:strings.LastIndexByte(path, '/')]
		a.credit(path, by)
		a.credit(parent, by)
		a.credit(parent[:max(strings.LastIndexByte(parent, '/'), 0)], by)
		for _, field := range a.fieldsOf[path] {
			a.credit(field, by)
		}
		// A row that came back has also moved, though no revision says so.
		// This guess stands unless one that does say so turns up.
		if sequence := a.sequenceOf[parent]; a.wanted[sequence] && a.authors[sequence].ModifiedBy == "" {
			a.authors[sequence] = by
		}
	}
}

func (a *authorSearch) credit(path string, by problem.Modifier) {
	if a.wanted[path] {
		delete(a.wanted, path)
		a.authors[path] = by
	}
}
