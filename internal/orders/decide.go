package orders

import (
	"cmp"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/problem"
)

// plan is what a unit comes to, given the versions that it was decided on.
type plan struct {
	unit *Unit
	// ofWrite has the change for each write. Writes to one aggregate share one.
	ofWrite []*change
	// changes has those that leave their aggregate different.
	changes []*change
	// handedOver lists the orders whose reference another order of the plan takes.
	handedOver []int64
	// failed says why save left the plan out.
	failed error
}

// change takes one aggregate from one version to the next.
type change struct {
	plan  *plan
	index int // of its last write
	key   aggregate.Key
	old   *state              // nil for a creation
	start aggregate.Aggregate // old's value, or an empty aggregate
	next  aggregate.Aggregate // nil for a deletion
	diff  []aggregate.Change
	// result is the new version once it is saved, or the old one for a no-op.
	result *Snapshot
}

// decide runs every check and every edit. It does no I/O, and may run again.
func (s *Service) decide(u *Unit, current states) (*plan, error) {
	for i := range u.Reads {
		if err := s.checkRead(u, &u.Reads[i], current); err != nil {
			return nil, u.inRead(i, err)
		}
	}

	p := &plan{unit: u, ofWrite: make([]*change, len(u.Writes))}
	begun := map[aggregate.Key]*change{}
	author := u.author()
	for i := range u.Writes {
		w := &u.Writes[i]
		c, err := s.admit(u, w, current, begun[w.Key])
		if err == nil {
			c.plan, c.index, p.ofWrite[i] = p, i, c
			err = s.apply(u, w, c, author)
		}
		if err != nil {
			return nil, u.inWrite(i, err)
		}
		if !w.creates() && len(u.Writes) > 1 {
			begun[w.Key] = c
		}
	}

	for i, c := range p.ofWrite {
		if c.index == i {
			if err := cmp.Or(p.finish(c), checkUnconditional(&u.Writes[i])); err != nil {
				return nil, u.inWrite(i, err)
			}
		}
	}
	return p, nil
}

// checkRead guards against an inconsistent read: a write whose own target is
// current, but which was decided on something that has changed since.
func (s *Service) checkRead(u *Unit, r *Read, current states) error {
	st, err := s.open(current, r.Key)
	if err != nil {
		return err
	}
	if err := st.permit(u.Caller, r.LeaseToken, relying); err != nil {
		return err
	}
	if len(r.IfMatch.Tags) == 0 {
		return problem.New(problem.PreconditionRequired, "A read needs the etag at which %s was read.", r.Key)
	}
	if !r.IfMatch.Matches(st.Tag) {
		return s.stale(u, nil, st.Snapshot, r.IfMatch.Tags)
	}
	return nil
}

// admit checks that a write may go ahead, in the order that the API promises:
// existence, lease, precondition. It returns the change that the write belongs
// to, which an earlier write of the unit may have begun.
func (s *Service) admit(u *Unit, w *Write, current states, begun *change) (*change, error) {
	if w.creates() {
		empty := w.Key.Kind.New()
		u.Range.adopt(empty)
		return &change{key: w.Key, start: empty, next: empty}, nil
	}
	st, err := s.open(current, w.Key)
	if err != nil {
		return nil, err
	}
	if begun != nil && begun.next == nil {
		return nil, problem.New(problem.Deleted, "An earlier write deletes %s.", w.Key)
	}
	if err := st.permit(u.Caller, w.LeaseToken, writing); err != nil {
		return nil, err
	}
	if err := s.checkPrecondition(u, w, st.Snapshot); err != nil {
		return nil, err
	}
	if begun != nil {
		return begun, nil
	}
	return &change{key: w.Key, old: st, start: st.Value, next: st.Value}, u.Range.check(st.Value)
}

func (s *Service) apply(u *Unit, w *Write, c *change, author aggregate.Author) (err error) {
	before := c.next
	switch {
	case w.deletes():
		c.next = nil
		return before.CheckDelete()
	case w.Merge != nil:
		c.next, err = s.merged(u, w, c.old.Snapshot)
	default:
		c.next, err = w.Edit.On(before, author)
	}
	if err == nil && w.Whole && before != c.start {
		err = checkEarlierWritesKept(w, c.start, before, c.next)
	}
	if err == nil && !w.creates() {
		err = c.next.CheckStep(before)
	}
	if err != nil {
		return err
	}
	return u.Range.check(c.next)
}

// checkEarlierWritesKept refuses a replacement that overwrites an earlier write of
// the same unit. Its body was made from start, so it would undo that write unseen.
func checkEarlierWritesKept(w *Write, start, before, after aggregate.Aggregate) error {
	written, rowsWritten := map[string]bool{}, map[string]bool{}
	for _, c := range aggregate.Diff(start, before) {
		if w.Replaces || c.OfChildren() {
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
func (p *plan) finish(c *change) error {
	if c.next != nil {
		if err := c.next.CheckResult(c.start); err != nil {
			return err
		}
	}
	if c.old != nil && c.next != nil {
		if c.diff = aggregate.Diff(c.start, c.next); len(c.diff) == 0 {
			c.result = c.old.Snapshot
			return nil
		}
	}
	p.changes = append(p.changes, c)
	return nil
}

func (p *plan) receipt() *Receipt {
	results := make([]*Snapshot, len(p.ofWrite))
	for i, c := range p.ofWrite {
		results[i] = c.result
	}
	return &Receipt{Results: results}
}

// preview shows each aggregate as it would be, under the tag that it has now.
func (p *plan) preview() (_ *Receipt, err error) {
	for _, c := range p.changes {
		if c.result, err = newSnapshot(c.key, c.old.Tag, c.next, nil); err != nil {
			return nil, err
		}
	}
	return p.receipt(), nil
}
