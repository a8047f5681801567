//go:build chaos

package chaos_test

import (
	"math"
	"time"

	"github.com/anishathalye/porcupine"
)

// step is a part of an operation, as the model takes it.
type step struct {
	part
	outcome outcome
}

// model is an order that serves one request at a time.
var model = porcupine.Model{
	Init: func() any { return newOrder },
	Step: func(now, input, _ any) (bool, any) { return input.(step).from(now.(state)) },
}

// from reports whether an order in this state could have given the step's answer, and what it leaves.
func (s step) from(now state) (bool, state) {
	want, next := succeeded, now
	switch {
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
		return step{p, succeeded}, true
	case o.outcome == unknown, o.outcome == turnedAway:
		return step{}, false
	}
	// A transaction's refusal is about one of its orders.
	return step{p, o.outcome}, len(o.parts) == 1 || p.saw != nil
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
