package orders

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/merge"
	"github.com/orderlock/orderlock/internal/problem"
)

// unexplained is a refusal whose details are in the history. They are looked up
// once the refusal is final and every lock has been released.
type unexplained struct {
	*problem.Problem
	explain func(context.Context) error
}

func (e *unexplained) Unwrap() error { return e.Problem }

func explained(ctx context.Context, err error) error {
	if refusal, ok := errors.AsType[*unexplained](err); ok {
		return cmp.Or(refusal.explain(ctx), error(refusal.Problem))
	}
	return err
}

// absent is the refusal for an aggregate that is not there: 410 if it once was.
func (s *Service) absent(key aggregate.Key) error {
	p := problem.New(problem.NotFound, "There is no %s.", key)
	return &unexplained{p, func(ctx context.Context) error {
		last, _, err := s.revisions(ctx, key, Page{Descending: true}.window(1))
		if len(last) == 1 && last[0].Action == deleted {
			p.Code, p.Modifier = problem.Deleted, last[0].Modifier
			p.Detail = fmt.Sprintf("%s was deleted by %s at %s.", subject(key), p.ModifiedBy, p.ModifiedAt.Format(time.RFC3339))
		}
		return err
	}}
}

// subject returns the key as it begins a sentence.
func subject(key aggregate.Key) string {
	name := key.String()
	return strings.ToUpper(name[:1]) + name[1:]
}

// stale is the 412, with all that the caller needs to resolve it: who changed
// what since their version, and how that meets their own edit. w is nil for a read.
func (s *Service) stale(u *Unit, w *Write, current *Snapshot, sent []etag.Tag) error {
	p := collision(problem.VersionConflict, current)
	return &unexplained{p, func(ctx context.Context) error {
		past, err := s.since(ctx, editedVersion(w, current.Tag, sent), current)
		base := past.base
		if base == nil {
			p.Detail += fmt.Sprintf(" The tag that you sent is not in its history; it is now at version %d.", current.Tag.Version)
			return err
		}
		verb := "edited"
		if w == nil {
			verb = "read"
		}
		p.Detail += fmt.Sprintf(" You %s version %d; it is now at version %d.", verb, base.Tag.Version, current.Tag.Version)

		result, mergeable, err := s.tryMerge(ctx, u, w, base, current)
		p.Mergeable = mergeable
		past.describe(p, result)
		return err
	}}
}

// editedVersion picks, of the tags in a stale request, the one that its edit was
// made on. A form knows that better than a header, which may have been refreshed.
func editedVersion(w *Write, current etag.Tag, sent []etag.Tag) etag.Tag {
	if w != nil {
		if w.Merge != nil {
			return w.Merge.Base
		}
		if old := slices.DeleteFunc(slices.Clone(w.Stated), func(t etag.Tag) bool { return t.Matches(current) }); len(old) > 0 {
			sent = slices.DeleteFunc(slices.Concat(old, sent), func(t etag.Tag) bool { return t.Version != old[0].Version })
		}
	}
	// A whole tag goes before its bare version, which another history shares.
	return slices.MaxFunc(sent, func(a, b etag.Tag) int {
		return cmp.Or(cmp.Compare(a.Version, b.Version), cmp.Compare(len(a.Nonce), len(b.Nonce)))
	})
}

// collision starts the problem for a write that met someone else's.
func collision(code problem.Code, current *Snapshot) *problem.Problem {
	by := current.modifier()
	verb := "changed"
	if current.Tag.Version == 1 {
		verb = created
	}
	p := problem.New(code, "%s was %s by %s at %s.", subject(current.Key), verb, by.ModifiedBy, by.ModifiedAt.Format(time.RFC3339))
	p.Modifier = by
	p.Collision = &problem.Collision{
		CurrentVersion: current.Tag.Version, CurrentETag: current.Tag.String(), Current: [][]byte{current.Root, current.Children},
	}
	return p
}

func (s *Snapshot) modifier() problem.Modifier {
	_, audit := s.Value.Books()
	return problem.Modifier{ModifiedBy: audit.ModifiedBy, ModifiedVia: audit.ModifiedVia, ModifiedAt: audit.ModifiedAt}
}

// past is a caller's version, and who has changed each path since.
type past struct {
	base    *Snapshot // nil if the history does not hold it
	authors map[string]problem.Modifier
}

// since reads the history from tag to current. All who lost one race ask for
// the same part of it, which cannot change, so they share one reading.
func (s *Service) since(ctx context.Context, tag etag.Tag, current *Snapshot) (past, error) {
	name := "since " + current.Key.Path() + tag.String() + current.Tag.String()
	found, err, _ := s.sharedReads.Do(name, func() (any, error) {
		ctx := context.WithoutCancel(ctx)
		base, err := s.ancestor(ctx, current, tag)
		if base == nil {
			return past{}, err
		}
		authors, err := s.blame(ctx, base, current)
		if err != nil {
			return past{}, err
		}
		return past{base, authors}, nil
	})
	return found.(past), err
}

// describe lists their changes and the conflicts, each with who last changed it.
func (h past) describe(p *problem.Problem, result merge.Result) {
	credited := func(path, like string, base, theirs any) problem.Change {
		by := h.authors[like]
		return problem.Change{Path: path, Base: base, Theirs: theirs, ModifiedBy: by.ModifiedBy, ModifiedAt: by.ModifiedAt}
	}
	p.Changes = column(result.Changes, func(c aggregate.Change) problem.Change { return credited(c.Path, c.Path, c.From, c.To) })
	p.Conflicts = column(result.Conflicts, func(c merge.Conflict) problem.Conflict {
		return problem.Conflict{Change: credited(c.Path, c.With, c.Base, c.Theirs), Yours: c.Yours, Reason: c.Reason}
	})
}
