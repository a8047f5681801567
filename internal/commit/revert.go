package commit

import (
	"context"
	"slices"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/history"
	"github.com/orderlock/orderlock/internal/merge"
	"github.com/orderlock/orderlock/internal/problem"
)

// Revert returns the write that undoes one revision and keeps the later ones. It is a
// merge, of an edit that leads from that version back to the one before.
func Revert(key aggregate.Key, version int64, resolutions map[string]merge.Side, dryRun bool) Write {
	return Write{
		Key: key, Merge: &Merge{Base: etag.Tag{Version: version}, Resolutions: resolutions, DryRun: dryRun, reverts: true},
		Edit: func(aggregate.Aggregate, aggregate.Origin) error { return nil }, // the history supplies it
	}
}

func (w *Write) reverts() bool { return w.Merge != nil && w.Merge.reverts }

func (c *Committer) readReverted(ctx context.Context, w *Write) error {
	m := w.Merge
	err := history.Walk(ctx, c.store.DB.Lookups, w.Key, m.Base.Version-1, m.Base.Version, func(tag etag.Tag, value aggregate.Aggregate) {
		if tag.Version == m.Base.Version {
			m.base = value
		} else {
			m.before = value
		}
	})
	if err == nil && m.base == nil {
		return problem.New(problem.NotFound, "%s has no version %d to revert.", w.Key.Title(), m.Base.Version)
	}
	return err
}

const notRevertible = "not_revertible"

func (m *Merge) revertedSide() (aggregate.Aggregate, error) {
	if m.before == nil {
		return nil, problem.Violation(notRevertible, nil, "Version %d has none before it. To undo a creation, send DELETE.", m.Base.Version)
	}
	return aggregate.Carry(m.base, m.before, m.base, func(c aggregate.Change) bool { return !aggregate.DueToErasure(c, m.base, m.before) }), nil
}

func checkRevertible(u *Unit, reverted, before aggregate.Aggregate) error {
	changes := aggregate.Diff(reverted, before)
	for _, c := range changes {
		if c.List != nil && c.List.Declared().Has(aggregate.AppendOnly) {
			return problem.Violation(notRevertible, nil, "A %s is never undone. Record another that offsets it.", c.List.RowName())
		}
	}
	if i := slices.IndexFunc(changes, onlyAdminUndoes); i >= 0 && !u.Admin {
		return problem.New(problem.Forbidden, "Only an admin may undo a change of %s.", changes[i].Member)
	}
	return nil
}

func onlyAdminUndoes(c aggregate.Change) bool { return c.Has(aggregate.AdminUndoes) }

// checkRevertStep is CheckStep, but lets an admin take a step back. What else the
// revert changes must then be allowed once that step has been taken.
func (m *Merge) checkRevertStep(result, current aggregate.Aggregate) error {
	err := aggregate.CheckStep(result, current)
	switch {
	case err == nil || !slices.ContainsFunc(aggregate.Diff(current, result), onlyAdminUndoes):
		return err
	case m.Base.Matches(aggregate.MetaOf(current).Tag):
		return nil // the result is the version that was there a moment before
	}
	return aggregate.CheckStep(result, aggregate.Carry(current, result, current, onlyAdminUndoes))
}
