package orders

import (
	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/problem"
)

// adopt makes a new order the customer's.
func (r *Range) adopt(a aggregate.Aggregate) {
	if o, ok := a.(*order); ok && r != nil {
		o.CustomerID = &r.CustomerID
	}
}

// check refuses what the range lock does not cover.
func (r *Range) check(a aggregate.Aggregate) error {
	if o, ok := a.(*order); r == nil || ok && o.Customer() == r.CustomerID {
		return nil
	}
	return problem.At("/customer_id", "must be %d, before and after: a batch writes only that customer's orders", r.CustomerID)
}
