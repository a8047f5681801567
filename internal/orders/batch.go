package orders

import (
	"fmt"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/commit"
	"github.com/orderlock/orderlock/internal/customers"
	"github.com/orderlock/orderlock/internal/problem"
)

// rangeLock names the advisory lock on all of a customer's orders, also those not yet inserted.
func rangeLock(customerID int64) string { return fmt.Sprintf("customer-orders/%d", customerID) }

// OfCustomer returns the range of a batch: a customer's orders, and those that it creates.
func OfCustomer(customerID int64, wait time.Duration) *commit.Range {
	return &commit.Range{
		Lock: rangeLock(customerID), Wait: wait, Owner: aggregate.Key{Kind: customers.Kind, ID: customerID},
		Adopt: func(a aggregate.Aggregate) {
			if o, ok := a.(*Order); ok {
				o.CustomerID = aggregate.Some(customerID)
			}
		},
		Check: func(a aggregate.Aggregate) error {
			if o, ok := a.(*Order); ok && o.CustomerID == aggregate.Some(customerID) {
				return nil
			}
			return problem.At("/customer_id", "must be %d, before and after: a batch writes only that customer's orders", customerID)
		},
	}
}
