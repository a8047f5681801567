package history

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/paging"
)

// ValueChange is what one revision did at one path. A value that is absent is null.
type ValueChange struct {
	Path string         `json:"path"`
	From jsontext.Value `json:"from"`
	To   jsontext.Value `json:"to"`
}

// Query narrows or widens a list of revisions.
type Query struct {
	// Path, if set, keeps the revisions that touched it, or something under it.
	Path string
	// WithChanges adds the values.
	WithChanges bool
}

// List lists an aggregate's history, which outlives it. No lease hides it.
func (h *History) List(ctx context.Context, key aggregate.Key, page paging.Page, query Query) (paging.List[Revision], error) {
	list, err := h.touching(ctx, key, page, query.Path)
	switch {
	case err != nil:
	case len(list.Items) == 0:
		err = h.CheckExisted(ctx, key)
	case query.WithChanges:
		err = h.addChanges(ctx, key, &list)
	}
	return list, err
}

// touching reads revisions until those that touched path fill a page, or until it has read very many.
func (h *History) touching(ctx context.Context, key aggregate.Key, page paging.Page, path string) (paging.List[Revision], error) {
	const step, maxSteps = 500, 50
	version := func(r Revision) int64 { return r.Version }
	reading, bytes := page, 0
	if path != "" {
		reading.Limit = step
	}
	var kept []Revision
	for steps := 1; ; steps++ {
		revisions, short, err := h.revisions(ctx, key, reading.Window())
		read := paging.Cut(reading, revisions, short, version)
		if err != nil || path == "" {
			return read, err
		}
		for _, r := range read.Items {
			if touches(r, path) {
				kept, bytes = append(kept, r), bytes+len(r.Paths)
			}
		}
		if len(kept) > page.Limit {
			return paging.Cut(page, kept, false, version), nil
		}
		if reading.After = read.Next; read.Next == 0 || bytes >= paging.MaxBytes || steps == maxSteps {
			return paging.List[Revision]{Items: kept, Next: read.Next}, nil
		}
	}
}

func touches(r Revision, path string) bool {
	var paths []string
	_ = json.Unmarshal(r.Paths, &paths) // damaged paths touch nothing
	return slices.ContainsFunc(paths, func(touched string) bool { return strings.HasPrefix(touched+"/", path+"/") })
}

// addChanges compares each listed version with the one before. It ends the page early if the values are large.
func (h *History) addChanges(ctx context.Context, key aggregate.Key, list *paging.List[Revision]) error {
	const span = 32 // so many versions are in memory at a time
	var versions map[int64]aggregate.Aggregate
	bytes, loadedSpan := 0, int64(-1)
	for i := range list.Items {
		r := &list.Items[i]
		if r.Version/span != loadedSpan {
			versions, loadedSpan = map[int64]aggregate.Aggregate{}, r.Version/span
			err := Walk(ctx, h.db.Lookups, key, loadedSpan*span-1, loadedSpan*span+span-1, func(tag etag.Tag, value aggregate.Aggregate) {
				versions[tag.Version] = value
			})
			if errors.Is(err, ErrUnreadable) {
				h.log.ErrorContext(ctx, "a revision is listed without its changes", "error", err)
			} else if err != nil {
				return err
			}
		}
		r.Changes = []ValueChange{}
		if from, to := versions[r.Version-1], versions[r.Version]; from != nil && to != nil {
			changes := slices.DeleteFunc(aggregate.Diff(from, to), func(c aggregate.Change) bool { return aggregate.DueToErasure(c, from, to) })
			r.Changes = append(r.Changes, lists.Map(changes, func(c aggregate.Change) ValueChange {
				bytes += len(c.Path) + len(c.From) + len(c.To)
				return ValueChange{c.Path, c.From, c.To}
			})...)
		}
		if bytes >= paging.MaxDocumentBytes && i < len(list.Items)-1 {
			list.Items, list.Next = list.Items[:i+1], r.Version
			break
		}
	}
	return nil
}
