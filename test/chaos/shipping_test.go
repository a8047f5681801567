//go:build chaos

package chaos_test

import "fmt"

// shipAndCut ships all of the first line and cuts that line, from one version and
// in either sequence. The cut is a merge, so only the shipment rule can stop it.
func (c *client) shipAndCut(o *order) {
	seen := o.seen.Load()
	switch {
	case seen.shipped > 0:
		c.unship(o, seen)
	case c.oneIn(3):
		c.cut(o, seen)
		c.ship(o, seen, seen.quantity)
		// This retry has the current tag, and a quantity that may no longer be there.
		c.ship(o, o.seen.Load(), seen.quantity)
	default:
		c.ship(o, seen, seen.quantity)
		c.cut(o, seen)
	}
}

func (c *client) ship(o *order, seen *state, quantity float64) {
	if seen.shipped > 0 {
		return
	}
	op := c.begin("shipment")
	body := fmt.Sprintf(`{"id":%q,"items":[{"line_id":%q,"quantity":%v}]}`, onlyShipment, firstLine, quantity)
	c.on(o, op, part{ifMatch: seen, edit: &edit{shipped: quantity}}, request{method: "POST", path: "/shipments", body: body, key: c.perhapsKey(op)})
}

func (c *client) unship(o *order, seen *state) {
	op := c.begin("removed shipment")
	c.on(o, op, part{ifMatch: seen, edit: &edit{shipped: -seen.shipped}},
		request{method: "DELETE", path: "/shipments/" + onlyShipment, key: c.perhapsKey(op)})
}

// cut sets the label too, so that it makes a revision even if someone else has made the same cut.
func (c *client) cut(o *order, base *state) {
	op := c.begin("merged cut")
	e := &edit{cutTo: base.quantity - 0.25, label: op.actor}
	body := fmt.Sprintf(`{"base_etag":%q,"patch":{"metadata":{"label":%q},"lines":%s}}`, base.tag, e.label, encoded(e.on(*base).order().Lines))
	c.on(o, op, part{base: base, edit: e}, request{method: "POST", path: "/merge", body: body, key: c.perhapsKey(op)})
}
