package commit

import (
	"errors"
	"slices"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/store"
	"github.com/orderlock/orderlock/internal/tracing"
)

// sequence is plans that commit together, each decided on what those before it leave.
// Every plan keeps its own versions and revisions. The tables hold only the current
// version, so they get one change for each aggregate, from its first version to its last.
type sequence struct {
	plans []*plan
	// net has the changes for the tables.
	net []*change
	// chained says that some unit was decided on a version that was not yet stored.
	chained bool
	// merging says that some unit is a merge, which may want the versions before.
	merging bool
	// failed says why save left the sequence out.
	failed error
}

func sequenceOf(p *plan) *sequence {
	p.sequence = &sequence{plans: []*plan{p}, net: p.changes, merging: p.unit.merge() != nil}
	return p.sequence
}

// refuseChain is for tables with the owner's triggers or constraints, which have to see every version.
func (s *sequence) refuseChain() {
	if s.chained {
		s.failed = store.ErrGoAlone
	}
}

// call is a unit on its way through a shared transaction.
type call struct {
	unit *Unit
	// after, if set, is a call that must be decided first.
	after *call

	// These say how the last attempt went, and count only once it is final: committed, or with nothing to commit.
	verdict verdict
	plan    *plan
	refusal error
	final   bool
}

// Roots implements store.LockedItem.
func (c *call) Roots() []aggregate.Key { return c.unit.keys() }

// Span implements store.LockedItem.
func (c *call) Span() tracing.Span { return c.unit.span }

type verdict int

const (
	undecided verdict = iota
	decided
	// needsHistory is for a merge whose caller must read its history, and bring it back.
	needsHistory
)

// A sequence takes no more units once its versions come to this much JSON.
const maxSequenceBytes = 4 << 20

// decideInTurn decides each call on the versions that those before it leave, and so changes
// current. It stops before a call that has to wait for another transaction, and returns those that remain.
func (c *Committer) decideInTurn(calls []*call, current store.States) (_ *sequence, rest []*call) {
	s, bytes := &sequence{}, 0
	links := map[aggregate.Key]link{}
	for _, call := range calls {
		call.verdict, s.merging = undecided, s.merging || call.unit.merge() != nil
	}
	for i, call := range calls {
		if call.after != nil && call.after.verdict != decided {
			continue
		}
		chained := len(links) > 0 && slices.ContainsFunc(call.unit.keys(), func(key aggregate.Key) bool { return links[key].last != nil })
		if chained && c.store.Extended() || bytes > maxSequenceBytes {
			rest = calls[i:]
			break
		}
		p, err := c.decide(call.unit, current)
		if errors.Is(err, errNeedsHistory) {
			call.verdict = needsHistory
			continue
		}
		if err == nil && slices.ContainsFunc(p.changes, func(ch *change) bool { return !c.mayFollow(ch, links[ch.Key].last) }) {
			rest = calls[i:]
			break
		}
		call.verdict, call.plan, call.refusal, s.chained = decided, p, err, s.chained || chained
		if err == nil {
			bytes += s.add(p, current, links)
		}
	}
	for _, l := range links {
		if first := s.net[l.place]; first != l.last {
			s.net[l.place] = join(first, l.last)
		}
	}
	return s, rest
}

// link is an aggregate's last change so far, and the place in net of its first.
type link struct {
	last  *change
	place int
}

// add adds a plan, makes its versions the current ones, and returns about how large they are.
func (s *sequence) add(p *plan, current store.States, links map[aggregate.Key]link) (bytes int) {
	p.sequence, s.plans = s, append(s.plans, p)
	for _, ch := range p.changes {
		ch.encode() // here, so that the one who saves for all has less to do
		l := links[ch.Key]
		if l.last == nil {
			l.place, s.net = len(s.net), append(s.net, ch)
		}
		if ch.Old == nil {
			ch.recordCreation()
			continue
		}
		l.last, ch.result = ch, ch.snapshot()
		if links[ch.Key] = l; ch.New == nil {
			delete(current, ch.Key)
		} else {
			current[ch.Key] = &store.State{Snapshot: ch.result, Leases: ch.loaded.Leases}
		}
		bytes += ch.result.EstimatedSize()
	}
	return bytes
}

// mayFollow reports whether the tables can do without the version between two changes of one aggregate.
func (c *Committer) mayFollow(ch, before *change) bool {
	constrained := func(d aggregate.Change) bool { return d.Has(aggregate.Constrained) }
	return before == nil || ch.New != nil && c.store.UpdatesMany(ch.Key.Kind) &&
		!slices.ContainsFunc(before.diff, constrained) && !slices.ContainsFunc(ch.diff, constrained)
}

// join returns the change that takes the tables from before first to after last.
func join(first, last *change) *change {
	joined := *last
	joined.Old, joined.loaded = first.Old, first.loaded
	joined.encoded = &encodedChange{meta: last.encoded.meta, steps: last.result.Tag.Version - first.loaded.Tag.Version}
	joined.encoded.setColumns(joined.Old, joined.New)
	return &joined
}

// writes reports whether saving the sequence would store anything.
func (s *sequence) writes() bool {
	return len(s.net) > 0 || slices.ContainsFunc(s.plans, func(p *plan) bool { return p.unit.IdempotencyKey != nil })
}

// remember caches the versions that a committed plan has made.
func (c *Committer) remember(p *plan) {
	for _, ch := range p.changes {
		c.store.Remember(ch.result)
	}
}
