package orders

import (
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/orders/ordersql"
)

// Filter narrows a list of orders. Start from AllOrders. Its text must be tidy.
type Filter struct {
	Statuses, PaymentStatuses []string
	CustomerID                int64
	Reference, SKU            string
	// Metadata holds the entries that an order must have.
	Metadata                               aggregate.Metadata
	PlacedFrom, PlacedBefore, ModifiedFrom time.Time
	// Prefix is the start of the order's reference or email, or of its customer's name or email.
	Prefix string
}

// These lie beyond every time that an order or a filter can have.
var distantPast, distantFuture = time.Date(-2, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(10_001, 1, 1, 0, 0, 0, 0, time.UTC)

// AllOrders returns the filter that every order passes.
func AllOrders() Filter {
	return Filter{PlacedFrom: distantPast, PlacedBefore: distantFuture, ModifiedFrom: distantPast}
}

// passesDerived checks what SQL cannot know of an order whose totals are stale.
func (f *Filter) passesDerived(o *Order) bool {
	return len(f.PaymentStatuses) == 0 || slices.Contains(f.PaymentStatuses, o.PaymentStatus)
}

// addTo completes the arguments of the query that checks orders.
func (f *Filter) addTo(arg ordersql.CheckOrdersParams) ordersql.CheckOrdersParams {
	// Candidates have been sifted by payment status, and passesDerived notices if one has changed since.
	if len(arg.Candidates) == 0 {
		arg.PaymentStatuses = f.PaymentStatuses
	}
	arg.Statuses, arg.CustomerID = f.Statuses, f.CustomerID
	arg.Reference, arg.Sku, arg.Metadata, arg.Prefix = f.Reference, f.SKU, string(f.Metadata), f.Prefix
	arg.PlacedFrom, arg.PlacedBefore, arg.ModifiedFrom = f.PlacedFrom, f.PlacedBefore, f.ModifiedFrom
	return arg
}
