package orders

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/merge"
	"github.com/orderlock/orderlock/internal/problem"
)

// Merge says which version a write's edit was made on, and how a person has
// decided the conflicts.
type Merge struct {
	Base        etag.Tag
	Resolutions map[string]merge.Side

	base *Snapshot // nil if the history does not hold Base
}

func (s *Service) findBase(ctx context.Context, w *Write) error {
	current, err := s.current(w.Key)
	if err == nil {
		current, err = s.open(states{w.Key: current}, w.Key)
	}
	if err == nil {
		w.Merge.base, err = s.ancestor(ctx, current.Snapshot, w.Merge.Base)
	}
	return err
}

func (s *Service) countMerge(u *Unit, receipt *Receipt, err error) {
	switch {
	case len(u.Writes) != 1 || u.Writes[0].Merge == nil || u.DryRun:
	case problem.Is(err, problem.MergeConflict):
		s.metrics.Merges.WithLabelValues("conflict").Inc()
	case err != nil:
		s.metrics.Merges.WithLabelValues("refused").Inc()
	case !receipt.Replayed:
		s.metrics.Merges.WithLabelValues("merged").Inc()
	}
}

// merged makes the edit on its base, and carries the difference over to current.
func (s *Service) merged(u *Unit, w *Write, current *Snapshot) (aggregate.Aggregate, error) {
	base := w.Merge.base
	if base == nil || base.Tag.Version > current.Tag.Version {
		return nil, s.stale(u, w, current, []etag.Tag{w.Merge.Base})
	}
	yours, err := w.onBase(base, u.author())
	if err != nil {
		return nil, err
	}
	result := merge.ThreeWay(base.Value, current.Value, yours, w.Merge.Resolutions)
	for _, path := range slices.Sorted(maps.Keys(w.Merge.Resolutions)) {
		if !result.Resolved[path] {
			return nil, problem.At(string(jsontext.Pointer("/resolutions").AppendToken(path)), "is not a path in conflict")
		}
	}
	if len(result.Conflicts) == 0 {
		return result.Merged, result.Contradiction
	}
	p := collision(problem.MergeConflict, current)
	p.Detail += fmt.Sprintf(` Your edit collides with that at %d of its paths. Resend it with "yours" or "theirs" for each`+
		" in resolutions, and current_etag in If-Match.", len(result.Conflicts))
	return nil, &unexplained{p, func(ctx context.Context) error {
		authors, err := s.blame(ctx, base, current)
		past{base, authors}.describe(p, result)
		return err
	}}
}

// onBase returns the caller's side of a merge.
func (w *Write) onBase(base *Snapshot, by aggregate.Author) (aggregate.Aggregate, error) {
	for _, stated := range w.Stated {
		if !stated.Matches(base.Tag) {
			return nil, problem.At("/base_etag", "is not the version that the edit itself states, in its etag or version")
		}
	}
	return w.Edit.On(base.Value, by)
}

// tryMerge works out what a merge of a stale write would do, by running the
// steps of a merge up to the save. w is nil for a read.
func (s *Service) tryMerge(ctx context.Context, u *Unit, w *Write, base, current *Snapshot) (_ merge.Result, mergeable bool, _ error) {
	if w == nil || w.deletes() {
		result := merge.ThreeWay(base.Value, current.Value, base.Value, nil)
		if w != nil {
			result.Conflicts = column(result.Changes, func(c aggregate.Change) merge.Conflict {
				return merge.Conflict{Path: c.Path, With: c.Path, Base: c.From, Theirs: c.To, Reason: "deleting would discard their change"}
			})
		}
		return result, false, nil
	}
	// An edit that is not even valid is shown as no edit at all.
	yours, _ := w.onBase(base, u.author())
	result := merge.ThreeWay(base.Value, current.Value, cmp.Or(yours, base.Value), nil)
	if yours == nil || len(result.Conflicts) > 0 || addsPayment(base.Value, yours) || !lawful(result.Merged, current.Value) {
		return result, false, nil
	}
	p := &plan{unit: &Unit{}}
	p.changes = []*change{{plan: p, key: current.Key, start: current.Value, next: result.Merged}}
	err := checkLinks(ctx, s.db.Lookups, []*plan{p})
	return result, p.failed == nil, err
}

func lawful(next, old aggregate.Aggregate) bool {
	return next.CheckStep(old) == nil && next.CheckResult(old) == nil
}

// A payment is a decision made on a balance, so no merge can carry one.
func addsPayment(base, yours aggregate.Aggregate) bool {
	o, ok := yours.(*order)
	return ok && len(o.Payments) != len(base.(*order).Payments)
}
