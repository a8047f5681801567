//go:build chaos

package chaos_test

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// step is a part of an operation, as the model takes it.
type step struct {
	part
	outcome outcome
	// onlookers is, for a write, the number of steps that saw the version before it and changed nothing.
	onlookers int
}

func (s step) changes() bool { return s.edit != nil && s.outcome == succeeded }

// position is an order's state, and the number of steps so far that have seen it and changed nothing.
type position struct {
	state
	onlookers int
}

// model is an order that serves one request at a time.
//
// A version never comes back, so a write must wait for all who saw the version
// before it. Saying so rules out no sequence that could be completed, and spares
// the search from finding that out for each subset of a hot order's readers.
var model = porcupine.Model{
	Init: func() any { return position{state: newOrder} },
	Step: func(at, input, _ any) (bool, any) {
		now, s := at.(position), input.(step)
		possible, next := s.from(now.state)
		if s.changes() {
			return possible && now.onlookers == s.onlookers, position{state: next}
		}
		if s.saw != nil {
			now.onlookers++
		}
		return possible, now
	},
}

// pin gives each step that was shown no version, such as a refusal by a rule, the earliest one
// that explains it and is as new as all that were seen before its call. That can hide nothing,
// since it only narrows the search, which would otherwise take too long on a hot order.
func pin(operations []porcupine.Operation, revisions []*revision) {
	slices.SortFunc(operations, func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	for i, o := range operations {
		s := o.Input.(step)
		if s.saw != nil || s.changes() {
			continue
		}
		var seen int64
		for _, earlier := range operations[:i] {
			if saw := earlier.Input.(step).saw; saw != nil && earlier.Return < o.Call {
				seen = max(seen, saw.version)
			}
		}
		if at := slices.IndexFunc(revisions, func(r *revision) bool { return r.version >= seen && s.explainedBy(r.state) }); at >= 0 {
			s.saw = &revisions[at].state
			operations[i].Input = s
		}
	}
}

func (s step) explainedBy(now state) bool {
	possible, _ := s.from(now)
	return possible
}

// countOnlookers tells each write to one order how many steps it must wait for.
func countOnlookers(operations []porcupine.Operation) {
	onlookers := map[int64]int{}
	for _, o := range operations {
		if s := o.Input.(step); !s.changes() && s.saw != nil {
			onlookers[s.saw.version]++
		}
	}
	for i, o := range operations {
		if s := o.Input.(step); s.changes() && s.saw != nil {
			s.onlookers = onlookers[s.saw.version-1]
			operations[i].Input = s
		}
	}
}

// from reports whether an order in this state could have given the step's answer, and what it leaves.
func (s step) from(now state) (bool, state) {
	want, next := succeeded, now
	switch {
	case now.deleted:
		want = gone
	case s.ifMatch != nil && s.ifMatch.tag != now.tag:
		want = stale
	case s.edit == nil:
	case s.base != nil && s.edit.collides(*s.base, now):
		want = collided
	case !s.edit.on(now).lawful():
		want = unlawful
	case s.saw == nil:
		return false, now // it was refused, and there is no reason for that here
	default:
		next = s.edit.on(now)
		next.tag = s.saw.tag // random, so the model has to be told
	}
	return s.outcome == want && (s.saw == nil || *s.saw == next), next
}

// step returns false for a part that says nothing about its order.
//
// The revisions settle whether a write of unknown outcome happened, which
// spares the search from trying both. That hides nothing: the other steps must
// still fit around it, or around its absence.
func (e *evidence) step(o *operation, p part) (step, bool) {
	switch {
	case o.outcome == succeeded, o.outcome == unknown && e.applied(o):
		if r := e.result(o, p.order); p.saw == nil && p.edit != nil && r != nil {
			p.saw = &r.state
		}
		return step{part: p, outcome: succeeded}, true
	case o.outcome == unknown, o.outcome == turnedAway:
		return step{}, false
	}
	// A transaction's refusal is about one of its orders.
	return step{part: p, outcome: o.outcome}, len(o.parts) == 1 || p.saw != nil
}

// checkLinearizable looks, for each order, for one sequence of its operations
// that the model accepts and in which each takes effect between its call and its answer.
func (e *evidence) checkLinearizable() {
	epoch := time.Now()
	byOrder := map[int64][]porcupine.Operation{}
	for _, o := range e.operations {
		call, end := int64(o.call.Sub(epoch)), int64(o.end.Sub(epoch))
		if o.outcome == unknown {
			end = math.MaxInt64
		}
		for _, p := range o.parts {
			if s, telling := e.step(o, p); telling {
				byOrder[p.order] = append(byOrder[p.order], porcupine.Operation{Input: s, Call: call, Return: end})
			}
		}
	}
	for id, operations := range byOrder {
		pin(operations, e.revisions[id])
		countOnlookers(operations)
		switch porcupine.CheckOperationsTimeout(model, operations, time.Minute) {
		case porcupine.Illegal:
			e.found("linearizable", "no sequence explains the %d operations on order %d", len(operations), id)
			return // refuting is slow, and one is enough
		case porcupine.Unknown:
			e.found("undecided", "porcupine ran out of time on the %d operations on order %d", len(operations), id)
			return
		case porcupine.Ok:
		}
	}
}
