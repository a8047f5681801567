package apitest

import (
	"fmt"
	"maps"
)

// Order returns the body of a draft in USD whose lines each come to 1000.
// Members of more are added to it.
func Order(lines int, more ...M) M {
	items := make([]M, lines)
	for i := range items {
		items[i] = M{"sku": fmt.Sprintf("A-%d", i+1), "name": "Mug", "quantity": 2, "unit_price": 500}
	}
	order := M{"currency": "USD", "lines": items}
	for _, members := range more {
		maps.Copy(order, members)
	}
	return order
}

// Line returns the path of an order's line, given the order as an answer.
func (r *Response) Line(index int) string {
	return fmt.Sprintf("/orders/%d/lines/%s", r.Int("id"), r.Str(fmt.Sprintf("lines.%d.id", index)))
}
