//go:build chaos

package chaos_test

import "fmt"

// asCrew readies errands to be started at once. They may share a request, and so have one name in On-Behalf-Of.
func (c *client) asCrew(via string, errands []*errand) []*errand {
	name := fmt.Sprint("crew-", c.actors.Add(1))
	for _, e := range errands {
		e.crew, e.via = name, via
	}
	return errands
}

// drawErrands returns errands for a crew, of which about half are for one hot order. No two
// have the same effect, so a revision in the crew's name still shows which one made it.
func (c *client) drawErrands() []*errand {
	errands, hot := make([]*errand, 2+c.rand.IntN(31)), c.hotDesk()
	for place := range errands {
		desk := hot
		if c.oneIn(2) {
			desk = c.rand.IntN(len(c.desks))
		}
		errands[place] = c.errandAt(place, c.visit(desk))
	}
	return errands
}

// errandAt draws the errand for a place in a crew. The place sets its effect apart.
func (c *client) errandAt(place int, o *order) *errand {
	switch draw := c.rand.IntN(20); {
	case draw < 10 && !o.confirmed && place == 0:
		return c.addingALine(o)
	case draw < 10 && o.disposable && place == 2:
		return c.deleting(o)
	case draw < 6 && !o.confirmed:
		return c.adjusting(o, float64(place)*[]float64{-0.25, 0.5}[c.rand.IntN(2)])
	case draw == 6 && !o.disposable:
		return c.paying(o, int64(place+1))
	case draw == 7:
		return c.merging(o)
	case draw == 8:
		return c.overwriting(o)
	default:
		return c.reading(o)
	}
}

// author returns the actor of the operation that made a revision. A crew's revision
// that none of its errands explains stays in the crew's name, which sent no write.
func (e *evidence) author(r *revision) string {
	before := e.revision(r.order, r.version-1)
	for _, o := range e.crews[r.modifiedBy] {
		if before == nil && o.kind == unkeyedCreate {
			return o.actor
		}
		if before == nil || !o.writes() || o.parts[0].order != r.order {
			continue
		}
		after := o.parts[0].edit.on(before.state)
		if after.tag = r.tag; after == r.state {
			return o.actor
		}
	}
	return r.modifiedBy
}
