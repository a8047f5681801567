//go:build chaos

package chaos_test

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

// errand is an operation on one order that can be sent alone, in a bulk or through the SDK.
type errand struct {
	*operation
	order   *order // nil for a create
	request request
	// throughSDK makes the same request.
	throughSDK sdkCall
}

type sdkCall func(context.Context, orderlock.Orders) (*orderlock.Order, error)

func newErrand(op *operation, o *order, p part, r request, throughSDK sdkCall) *errand {
	op.parts = []part{p}
	return &errand{operation: op, order: o, request: o.aim(&op.parts[0], r), throughSDK: throughSDK}
}

// shown notes what the errand's last answer showed.
func (e *errand) shown(a *answer) {
	if e.order == nil {
		return
	}
	e.parts[0].saw, e.parts[0].etag = e.order.shown(a.shows()), a.resultTag
	if a.outcome == gone {
		e.order.miss()
	}
}

func (c *client) reading(o *order) *errand {
	return newErrand(c.begin("read"), o, part{}, request{method: "GET"},
		func(ctx context.Context, orders orderlock.Orders) (*orderlock.Order, error) {
			return orders.Get(ctx, o.id)
		})
}

func (c *client) overwriting(o *order) *errand {
	op, seen := c.begin("conditional write"), o.seen.Load()
	e, body := setNote(op)
	return newErrand(op, o, part{ifMatch: seen, edit: e}, request{method: "PATCH", body: body, key: c.perhapsKey(op)},
		func(ctx context.Context, orders orderlock.Orders) (*orderlock.Order, error) {
			return orders.At(o.id, seen.tag).Save(ctx, api.OrderPatch{Note: orderlock.Set(e.note)})
		})
}

func (c *client) merging(o *order) *errand {
	op, base := c.begin("merge"), o.seen.Load()
	e, patch := &edit{note: op.actor}, api.OrderPatch{Note: orderlock.Set(op.actor)}
	if c.oneIn(2) {
		e, patch = &edit{label: op.actor}, api.OrderPatch{Metadata: orderlock.Set(api.MetadataInput{"label": &op.actor})}
	}
	body := fmt.Sprintf(`{"base_etag":%q,"patch":%s}`, base.tag, encoded(patch))
	return newErrand(op, o, part{base: base, edit: e}, request{method: "POST", path: "/merge", body: body, key: c.perhapsKey(op)},
		func(ctx context.Context, orders orderlock.Orders) (*orderlock.Order, error) {
			return orders.At(o.id, base.tag).Merge(ctx, patch)
		})
}

func (c *client) adjusting(o *order, delta float64) *errand {
	op := c.begin("adjustment")
	r := request{method: "POST", path: "/lines/" + firstLine + "/adjustments", body: fmt.Sprintf(`{"delta":%v}`, delta), key: op.actor}
	return newErrand(op, o, part{edit: &edit{quantity: delta}}, r,
		func(ctx context.Context, orders orderlock.Orders) (*orderlock.Order, error) {
			return orders.Adjust(ctx, o.id, uuid.MustParse(firstLine), delta)
		})
}

func (c *client) addingALine(o *order) *errand {
	op := c.begin("added line")
	return newErrand(op, o, part{edit: &edit{addedLines: 1}}, request{method: "POST", path: "/lines", body: encoded(addedLine), key: op.actor},
		func(ctx context.Context, orders orderlock.Orders) (*orderlock.Order, error) {
			return orders.AddLine(ctx, o.id, api.LineCreate{
				Sku: &addedLine.SKU, Quantity: 1, UnitPrice: addedLine.UnitPrice, TaxRatePpm: orderlock.Set(*addedLine.TaxRatePPM),
			})
		})
}

// paying records a charge or a refund by its reference, and so on whatever version is current.
func (c *client) paying(o *order, amount int64) *errand {
	op := c.begin("provider's payment")
	payment, paid := api.PaymentCreate{Kind: api.PaymentKindCharge, Amount: amount, Reference: orderlock.Set(op.actor)}, amount
	if c.oneIn(3) {
		payment.Kind, paid = api.PaymentKindRefund, -amount
	}
	return newErrand(op, o, part{edit: &edit{paid: paid}}, request{method: "POST", path: "/payments", body: encoded(payment), key: op.actor},
		func(ctx context.Context, orders orderlock.Orders) (*orderlock.Order, error) {
			return orders.AddPaymentByReference(ctx, o.id, payment)
		})
}

func (c *client) deleting(o *order) *errand {
	op, seen := c.begin("delete"), o.seen.Load()
	return newErrand(op, o, part{ifMatch: seen, edit: &edit{deletes: true}}, request{method: "DELETE", key: c.perhapsKey(op)},
		func(ctx context.Context, orders orderlock.Orders) (*orderlock.Order, error) {
			return new(orderlock.Order), orders.At(o.id, seen.tag).Delete(ctx)
		})
}

// creatingUnkeyed makes the one write that neither a key nor a tag would stop a
// server from applying twice. Nobody works on its order.
func (c *client) creatingUnkeyed() *errand {
	return &errand{operation: c.begin(unkeyedCreate), request: request{method: "POST", path: "/orders", body: newOrderBody(false)}}
}
