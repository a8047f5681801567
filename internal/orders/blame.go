package orders

import (
	"context"
	"strings"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/problem"
)

const (
	// How far back a 412 looks for the author of a change. A path that was last
	// changed before that is listed without one.
	maxBlameVersions = 50_000
	// Most authors are found at once, so pages start small. They stay small
	// where revisions name many paths.
	firstBlamePage    = 16
	maxBlamePage      = 2048
	maxBlamePagePaths = 50_000
)

// blame finds who last changed each path, by reading the history backwards
// until every path has an author. It reads lists of paths, never documents.
func (s *Service) blame(ctx context.Context, base, current *Snapshot, changes []aggregate.Change) (map[string]problem.Modifier, error) {
	authors := make(map[string]problem.Modifier, len(changes))
	wanted := make(map[string]bool, len(changes))
	fieldsOf := map[string][]string{}
	for _, c := range changes {
		wanted[c.Path] = true
		if c.Field != "" {
			fieldsOf[c.Row] = append(fieldsOf[c.Row], c.Path)
		}
	}
	credit := func(path string, by problem.Modifier) {
		if wanted[path] {
			delete(wanted, path)
			authors[path] = by
		}
	}

	w := window{
		above: max(base.Tag.Version, current.Tag.Version-maxBlameVersions), below: current.Tag.Version + 1,
		descending: true, limit: firstBlamePage,
	}
	for len(wanted) > 0 && w.below > w.above+1 {
		page, err := s.revisions(ctx, current.Key, w)
		if err != nil || len(page) == 0 {
			return authors, err
		}
		paths := 0
		for _, r := range page {
			for _, path := range r.Paths {
				// The path itself, the added row that it is a field of, and the
				// fields of a row that came back.
				parent := path[:strings.LastIndexByte(path, '/')]
				credit(path, r.Modifier)
				credit(parent, r.Modifier)
				for _, field := range fieldsOf[path] {
					credit(field, r.Modifier)
				}
				// A row that came back has also moved, though no revision says so.
				// This guess stands unless one that does say so turns up.
				if order := parent + "/order"; wanted[order] && parent != "/metadata" && authors[order].ModifiedBy == "" {
					authors[order] = r.Modifier
				}
			}
			paths += len(r.Paths)
			w.below = r.Version
		}
		if paths*4 < maxBlamePagePaths {
			w.limit = min(w.limit*4, maxBlamePage)
		}
	}
	return authors, nil
}
