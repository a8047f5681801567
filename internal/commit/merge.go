package commit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/history"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/merge"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

// Merge says which version a write's edit was made on, and how a person has
// decided the conflicts.
type Merge struct {
	Base        etag.Tag
	Resolutions map[string]merge.Side
	// DryRun decides everything and writes nothing.
	DryRun bool

	// read says that readHistory has filled in the members below.
	read bool
	base aggregate.Aggregate // nil if the history does not hold Base
	// reverts marks the merge that Revert returns. Its side is before, the version before Base.
	reverts bool
	before  aggregate.Aggregate
	// cameAndWent lists the rows that the edit adds, and that were removed after an earlier attempt.
	cameAndWent []string
}

// errNeedsHistory says that a merge cannot be decided from the versions in memory.
var errNeedsHistory = errors.New("the merge needs its history read")

// readHistory fetches what a merge needs besides the current version, unless that has been done.
func (c *Committer) readHistory(ctx context.Context, u *Unit) error {
	w, m := u.lone(), u.merge()
	if m == nil || m.read {
		return nil
	}
	m.read = true
	current, err := c.store.Current(w.Key)
	if err == nil && m.reverts {
		err = c.readReverted(ctx, w)
	} else if err == nil {
		m.base, err = c.store.History.Ancestor(ctx, current.Snapshot, m.Base)
	}
	if err != nil || m.base == nil || current.Tag.Version < m.Base.Version+2 {
		return err
	}
	// What is wrong with the edit is reported in its turn, after the lease and the precondition.
	if yours, invalid := w.onBase(m.base, u.author()); invalid == nil {
		m.cameAndWent, err = c.store.History.CameAndWent(ctx, m.base, current.Value, yours)
	}
	return err
}

func (c *Committer) countMerge(u *Unit, err error) {
	switch merges := c.store.Metrics.Merges; {
	case u.merge() == nil || u.dryRun():
	case err == nil:
		merges.WithLabelValues("merged").Inc()
	case problem.Is(err, problem.MergeConflict):
		merges.WithLabelValues("conflict").Inc()
	default:
		merges.WithLabelValues("refused").Inc()
	}
}

// merged makes the edit on its base, and carries the difference over to current.
func (c *Committer) merged(p *plan, w *Write, current *aggregate.Snapshot) (aggregate.Aggregate, error) {
	base := w.Merge.base
	if !w.Merge.read {
		if base = current.At(w.Merge.Base); base == nil {
			return nil, errNeedsHistory
		}
	}
	if base == nil || aggregate.MetaOf(base).Tag.Version > current.Tag.Version {
		return nil, c.stale(p.unit, w, current)
	}
	yours, err := w.onBase(base, p.author)
	if err == nil && w.reverts() {
		err = checkRevertible(p.unit, base, yours)
	} else if err == nil {
		err = checkErasedBase(base, yours, current.Value)
	}
	if err != nil {
		return nil, err
	}
	if !w.Merge.read && len(history.MayHaveGone(base, current.Value, yours)) > 0 {
		return nil, errNeedsHistory
	}
	result := merge.ThreeWay(base, current.Value, yours, w.Merge.Resolutions, w.Merge.cameAndWent...)
	for _, path := range slices.Sorted(maps.Keys(w.Merge.Resolutions)) {
		if !result.Resolved[path] {
			return nil, problem.At(string(jsontext.Pointer("/resolutions").AppendToken(path)), "is not a path in conflict")
		}
	}
	if len(result.Conflicts) > 0 {
		return nil, c.store.History.MergeConflict(base, current, result)
	}
	return result.Merged, result.Contradiction
}

// onBase returns the caller's side of a merge.
func (w *Write) onBase(base aggregate.Aggregate, by aggregate.Author) (aggregate.Aggregate, error) {
	if w.reverts() {
		return w.Merge.revertedSide()
	}
	for _, stated := range w.Stated {
		if !stated.Matches(aggregate.MetaOf(base).Tag) {
			return nil, problem.At("/base_etag", "is not the version that the edit itself states, in its etag or version")
		}
	}
	return w.Edit.On(base, by)
}

// tryMerge works out what a merge of a stale write would do, by running the steps of a merge up to the save.
func (c *Committer) tryMerge(ctx context.Context, u *Unit, w *Write, base, current aggregate.Aggregate) (_ merge.Result, mergeable bool, _ error) {
	if w.deletes() {
		changes := aggregate.Diff(base, current)
		return merge.Result{Changes: changes, Conflicts: lists.Map(changes, func(c aggregate.Change) merge.Conflict {
			return merge.Conflict{Path: c.Path, With: c.Path, Base: c.From, Theirs: c.To, Reason: "deleting would discard their change"}
		})}, false, nil
	}
	// An edit that is not even valid is shown as no edit at all.
	yours, invalid := w.onBase(base, u.author())
	if invalid != nil || checkErasedBase(base, yours, current) != nil {
		yours = nil
	}
	cameAndWent, err := c.store.History.CameAndWent(ctx, base, current, cmp.Or(yours, base))
	result := merge.ThreeWay(base, current, cmp.Or(yours, base), nil, cameAndWent...)
	if err != nil {
		return result, false, err
	}
	if yours == nil || len(result.Conflicts) > 0 || result.Contradiction != nil || !w.fitsInAMerge(aggregate.Diff(base, yours), result.Changes) || !w.lawful(result.Merged, current) {
		return result, false, nil //nolint:nilerr // Why the choices contradict each other is for the merge to say.
	}
	change := &store.Change{Key: w.Key, Old: current, New: result.Merged}
	err = c.store.CheckConstraints(ctx, c.store.DB.Lookups, []*store.Change{change}, false)
	return result, change.Refusal == nil, err
}

func (w *Write) lawful(next, old aggregate.Aggregate) bool {
	return aggregate.CheckStep(next, old) == nil && next.CheckResult(old, w.Waived) == nil
}

// fitsInAMerge reports whether the body of a merge could say what the write does. It cannot
// add to a value that they changed too: two edits that each raise 2 to 3 merge to 3.
func (w *Write) fitsInAMerge(yours, theirs []aggregate.Change) bool {
	return !slices.ContainsFunc(yours, func(c aggregate.Change) bool {
		return c.Has(aggregate.ByRouteOnly) ||
			w.AddsTo != "" && c.Field != "" && slices.ContainsFunc(theirs, func(their aggregate.Change) bool { return their.Path == c.Path })
	})
}
