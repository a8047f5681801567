package commit

import (
	"cmp"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/lease"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
	"github.com/orderlock/orderlock/internal/tracing"
)

// plan is what a unit comes to, given the versions that it was decided on.
type plan struct {
	unit   *Unit
	author aggregate.Author
	// ofWrite has the change for each write. Writes to one aggregate share one.
	ofWrite []*change
	// changes has those that leave their aggregate different.
	changes []*change
	// sequence is what the plan is saved with.
	sequence *sequence
}

// Span implements tracing.Member.
func (p *plan) Span() tracing.Span { return p.unit.span }

// change takes one aggregate from one version to the next.
type change struct {
	store.Change
	plan *plan
	// index is that of its last write.
	index int
	// loaded is nil for a creation.
	loaded *store.State
	// start is Old, or for a creation an empty aggregate.
	start aggregate.Aggregate
	diff  []aggregate.Change
	// waived gathers what its writes have asked to be let off.
	waived []string
	// encoded is set once the change has been stamped and made ready for the tables.
	encoded *encodedChange
	// result is the new version, or the old one for a no-op.
	result *aggregate.Snapshot
}

func (ch *change) erases() bool { return ch.plan.unit.Writes[ch.index].erases }

// decide runs every check and every edit. It does no I/O, and may run again.
func (c *Committer) decide(u *Unit, current store.States) (*plan, error) {
	for i := range u.Reads {
		if err := c.checkRead(u, &u.Reads[i], current); err != nil {
			return nil, u.inRead(i, err)
		}
	}

	p := &plan{unit: u, author: u.author(), ofWrite: make([]*change, len(u.Writes))}
	begun := map[aggregate.Key]*change{}
	for i := range u.Writes {
		w := &u.Writes[i]
		ch, err := c.admit(p, w, current, begun[w.Key])
		if err == nil {
			ch.plan, ch.Unit, ch.index, p.ofWrite[i] = p, p, i, ch
			ch.waived = append(ch.waived, w.Waived...)
			err = c.apply(w, ch)
		}
		if err != nil {
			return nil, u.inWrite(i, err)
		}
		if !w.creates() && len(u.Writes) > 1 {
			begun[w.Key] = ch
		}
	}

	for i, ch := range p.ofWrite {
		if ch.index != i {
			continue
		}
		if err := cmp.Or(p.finish(ch), checkUnconditional(&u.Writes[i])); err != nil {
			return nil, u.inWrite(i, err)
		}
	}
	return p, nil
}

// checkRead guards against an inconsistent read: a write whose own target is
// current, but which was decided on something that has changed since.
func (c *Committer) checkRead(u *Unit, r *Read, current store.States) error {
	st := current[r.Key]
	if st == nil {
		return c.store.History.Absent(r.Key)
	}
	if err := lease.Check(st, u.Caller, r.LeaseToken, lease.Relying); err != nil {
		return err
	}
	if len(r.IfMatch.Tags) == 0 {
		return problem.New(problem.PreconditionRequired, "A read needs the etag at which %s was read.", r.Key)
	}
	if !r.IfMatch.Matches(st.Tag) {
		return c.store.History.VersionConflict(st.Snapshot, r.IfMatch.Tags, nil)
	}
	return nil
}

// admit checks that a write may go ahead, in the sequence that the API promises:
// existence, lease, precondition. It returns the change that the write belongs
// to, which an earlier write of the unit may have begun.
func (c *Committer) admit(p *plan, w *Write, current store.States, begun *change) (*change, error) {
	u, st := p.unit, current[w.Key]
	switch {
	case w.creates():
		empty := w.Key.Kind.New()
		aggregate.MetaOf(empty).CreatedBy, aggregate.MetaOf(empty).CreatedAt = p.author.Actor, p.author.At
		if u.Range != nil {
			u.Range.Adopt(empty)
		}
		return &change{Change: store.Change{Key: w.Key, New: empty}, start: empty}, nil
	case st == nil:
		return nil, c.store.History.Absent(w.Key)
	case begun != nil && begun.New == nil:
		return nil, problem.New(problem.Deleted, "An earlier write deletes %s.", w.Key)
	}
	if err := lease.Check(st, u.Caller, w.LeaseToken, lease.Writing); err != nil {
		return nil, err
	}
	if err := c.checkPrecondition(u, w, st.Snapshot); err != nil {
		return nil, err
	}
	if begun != nil {
		return begun, nil
	}
	return &change{Change: store.Change{Key: w.Key, Old: st.Value, New: st.Value}, loaded: st, start: st.Value}, u.Range.check(st.Value)
}

// apply runs one write's edit, and the rules for a single step.
func (c *Committer) apply(w *Write, ch *change) (err error) {
	before := ch.New
	switch {
	case w.deletes():
		ch.New = nil
		return before.CheckDelete()
	case w.Merge != nil:
		ch.New, err = c.merged(ch.plan, w, ch.loaded.Snapshot)
	default:
		ch.New, err = w.Edit.On(before, ch.plan.author)
	}
	if err == nil && w.Whole && before != ch.start {
		err = checkEarlierWritesKept(w, ch.start, before, ch.New)
	}
	if err == nil && w.reverts() {
		err = w.Merge.checkRevertStep(ch.New, before)
	} else if err == nil && !w.creates() && !w.erases {
		err = aggregate.CheckStep(ch.New, before)
	}
	if err != nil {
		return err
	}
	return ch.plan.unit.Range.check(ch.New)
}

// checkEarlierWritesKept refuses a replacement that overwrites an earlier write of
// the same unit. Its body was made from start, so it would undo that write unseen.
func checkEarlierWritesKept(w *Write, start, before, after aggregate.Aggregate) error {
	written, rowsWritten := map[string]bool{}, map[string]bool{}
	for _, c := range aggregate.Diff(start, before) {
		if w.Replaces || c.List != nil {
			written[c.Path], rowsWritten[c.Row] = true, true
		}
	}
	if len(written) == 0 {
		return nil
	}
	for _, c := range aggregate.Diff(before, after) {
		if written[c.Path] || written[c.Row] || rowsWritten[c.Path] {
			return problem.At("/"+c.Member, "would overwrite what an earlier write of this request did to %s; put this write first", c.Path)
		}
	}
	return nil
}

// finish checks the invariants, once, after the aggregate's last write.
func (p *plan) finish(ch *change) error {
	if ch.New != nil {
		if err := ch.New.CheckResult(ch.start, ch.waived); err != nil {
			return err
		}
	}
	if ch.Old != nil && ch.New != nil {
		if ch.diff = aggregate.Diff(ch.Old, ch.New); len(ch.diff) == 0 && !ch.erases() {
			ch.result = ch.loaded.Snapshot
			return nil
		}
	}
	p.changes = append(p.changes, ch)
	return nil
}
