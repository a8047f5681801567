package orderlock

import (
	"context"
	"net/http"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// Aggregate is what has a version, a history and leases.
type Aggregate interface{ api.Order | api.Customer }

// Collection holds aggregates of type T, which are created from a C and patched with a P.
type Collection[T Aggregate, C, P any] struct{ route route }

type (
	// Orders are the server's orders.
	Orders struct {
		Collection[api.Order, api.OrderCreate, api.OrderPatch]
	}
	// Customers are the server's customers.
	Customers struct {
		Collection[api.Customer, api.CustomerCreate, api.CustomerPatch]
	}
	// Order is an order as it was read.
	Order = Loaded[api.Order, api.OrderPatch]
	// Customer is a customer as it was read.
	Customer = Loaded[api.Customer, api.CustomerPatch]
)

// Create makes a new aggregate.
func (c Collection[T, C, P]) Create(ctx context.Context, body C, options ...Option) (*Loaded[T, P], error) {
	return load[T, P](ctx, c.route, call{method: http.MethodPost, body: body}, options)
}

// Get reads the current version.
func (c Collection[T, C, P]) Get(ctx context.Context, id int64, options ...Option) (*Loaded[T, P], error) {
	return load[T, P](ctx, c.route, call{method: http.MethodGet, id: &id}, options)
}

// At names a version that was read elsewhere, such as the one whose tag a form
// sends back. It makes no request: a fresh tag would hide the conflict.
func (c Collection[T, C, P]) At(id int64, etag string) Version[T, P] {
	return Version[T, P]{route: c.route, id: id, etag: etag}
}

// Under returns a view whose requests present a lease's token.
func (c Collection[T, C, P]) Under(token string) Collection[T, C, P] {
	c.route.leaseToken = token
	return c
}

// Under returns a view whose requests present a lease's token.
func (o Orders) Under(token string) Orders { return Orders{o.Collection.Under(token)} }

// Under returns a view whose requests present a lease's token.
func (c Customers) Under(token string) Customers { return Customers{c.Collection.Under(token)} }

// AddLine appends to whatever version of a draft is current. It overwrites
// nothing, so it needs no tag.
func (o Orders) AddLine(ctx context.Context, id int64, line api.LineCreate, options ...Option) (*Order, error) {
	return o.add(ctx, id, "/lines", line, options)
}

// Adjust adds delta to a line's quantity, in whatever version of a draft is current.
func (o Orders) Adjust(ctx context.Context, id int64, line api.LineID, delta float64, options ...Option) (*Order, error) {
	return o.add(ctx, id, "/lines/"+line.String()+"/adjustments", api.Adjustment{Delta: delta}, options)
}

func (o Orders) add(ctx context.Context, id int64, suffix string, body any, options []Option) (*Order, error) {
	return load[api.Order, api.OrderPatch](ctx, o.route, call{method: http.MethodPost, id: &id, suffix: suffix, body: body}, options)
}

// AddPayment records a payment that was decided on this version's balance. Its
// conflicts never merge.
func (o Orders) AddPayment(ctx context.Context, on Version[api.Order, api.OrderPatch], payment api.PaymentCreate, options ...Option) (*Order, error) {
	return on.write(ctx, call{method: http.MethodPost, suffix: "/payments", ifMatch: on.etag, body: payment}, nil, options)
}

// AddPaymentByReference records money that has moved, on whatever version is
// current, as a provider's webhook must. The payment needs a Reference, which
// keeps it from being recorded twice: a repeat under another [Key] is a duplicate.
func (o Orders) AddPaymentByReference(ctx context.Context, id int64, payment api.PaymentCreate, options ...Option) (*Order, error) {
	return o.add(ctx, id, "/payments", payment, options)
}

// AddShipment records a shipment that was decided on this version's lines. Its
// conflicts never merge.
func (o Orders) AddShipment(ctx context.Context, on Version[api.Order, api.OrderPatch], shipment api.ShipmentCreate, options ...Option) (*Order, error) {
	return on.write(ctx, call{method: http.MethodPost, suffix: "/shipments", ifMatch: on.etag, body: shipment}, nil, options)
}

// RemoveShipment removes a shipment if this version is still current.
func (o Orders) RemoveShipment(ctx context.Context, on Version[api.Order, api.OrderPatch], shipment api.ShipmentID, options ...Option) (*Order, error) {
	return on.write(ctx, call{method: http.MethodDelete, suffix: "/shipments/" + shipment.String(), ifMatch: on.etag}, nil, options)
}
