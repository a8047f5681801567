package sdk_test

import (
	"errors"
	"io"
	"net/http"
	"testing"

	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

func charge(amount int64, reference string) api.PaymentCreate {
	return api.PaymentCreate{Kind: api.PaymentKindCharge, Amount: amount, Reference: orderlock.Set(reference)}
}

func discount(amount int64) api.OrderPatch { return api.OrderPatch{Discount: orderlock.Set(amount)} }

func TestShipmentsAreDecidedOnOneVersion(t *testing.T) {
	d := newDesk(t)
	confirmed := must(d.order.Save(t.Context(), api.OrderPatch{Status: new(api.OrderStatusConfirmed)}))
	line := confirmed.Value.Lines[0].ID
	parcel := api.ShipmentCreate{Carrier: orderlock.Set("DHL"), Items: []api.ShipmentItem{{LineID: line, Quantity: 1.5}}}
	shipped := must(d.a.Orders.AddShipment(t.Context(), confirmed.Version, parcel))
	equal(t, []any{shipped.Value.ShipmentStatus, shipped.Value.Lines[0].ShippedQuantity}, []any{api.ShipmentStatusPartial, 1.5})
	id := shipped.Value.Shipments[0].ID

	for _, err := range []error{
		errorOf(d.a.Orders.AddShipment(t.Context(), confirmed.Version, parcel)),
		errorOf(d.a.Orders.RemoveShipment(t.Context(), confirmed.Version, id)),
	} {
		equal(t, errors.Is(errorOf(as[*orderlock.OrderConflict](t, err).Merge(t.Context())), orderlock.ErrNoEdit), true)
	}
	refusal := as[*orderlock.Error](t, errorOf(d.a.Orders.AddShipment(t.Context(), shipped.Version, parcel)))
	equal(t, []any{orderlock.Rule(refusal), *refusal.LineID, *refusal.Quantity, *refusal.ShippedQuantity}, []any{"shipped_above_quantity", line, 2.0, 3.0})
	equal(t, must(d.a.Orders.RemoveShipment(t.Context(), shipped.Version, id)).Value.ShipmentStatus, api.ShipmentStatusNone)
}

func TestWebhooksPaymentNeedsNoTagAndIsRecordedOnce(t *testing.T) {
	d := newDesk(t)
	record := func(payment api.PaymentCreate, options ...orderlock.Option) (*orderlock.Order, error) {
		return d.a.Orders.AddPaymentByReference(t.Context(), d.order.Value.ID, payment, options...)
	}
	equal(t, orderlock.Code(errorOf(record(charge(100, "")))), api.ProblemCodePreconditionRequired)
	refusal := as[*orderlock.Error](t, errorOf(record(charge(3000, "ch-1"))))
	equal(t, []any{orderlock.Rule(refusal), *refusal.Balance, *refusal.Currency}, []any{"negative_balance", int64(-500), "USD"})

	for range 2 {
		order := must(record(charge(3000, "ch-1"), orderlock.Key("event-1"), orderlock.AllowRefundDue())).Value
		equal(t, []any{order.PaymentStatus, len(order.Payments)}, []any{api.PaymentStatusOverpaid, 1})
	}
	equal(t, orderlock.Code(errorOf(record(charge(3000, "ch-1"), orderlock.AllowRefundDue()))), api.ProblemCodeDuplicate)
}

func TestAllowRefundDueCarriesIntoMergeResolveAndUpdate(t *testing.T) {
	d := newDesk(t)
	paid := must(d.a.Orders.AddPayment(t.Context(), d.order.Version, charge(2500, "ch-1")))
	must(d.current(t).Save(t.Context(), note("theirs")))

	conflict := as[*orderlock.OrderConflict](t, errorOf(paid.Save(t.Context(), discount(100))))
	equal(t, orderlock.Rule(errorOf(conflict.Merge(t.Context()))), "negative_balance")
	conflict = as[*orderlock.OrderConflict](t, errorOf(paid.Save(t.Context(), discount(100), orderlock.AllowRefundDue())))
	equal(t, must(conflict.Merge(t.Context())).Value.Totals.Balance, -100)

	conflict = as[*orderlock.OrderConflict](t, errorOf(paid.Save(t.Context(), discount(200), orderlock.AllowRefundDue())))
	conflict = as[*orderlock.OrderConflict](t, errorOf(conflict.Merge(t.Context())))
	equal(t, must(conflict.Resolve(t.Context(), api.Resolutions{"/discount": api.SideYours})).Value.Totals.Balance, -200)

	d.wire.faults = []fault{passed, func(save *http.Request) (*http.Response, error) {
		must(d.current(t).Save(t.Context(), note("again"), orderlock.AllowRefundDue()))
		return passed(save)
	}}
	more := func(order api.Order) (api.OrderPatch, error) { return discount(order.Discount + 100), nil }
	equal(t, must(d.a.Orders.Update(t.Context(), paid.Value.ID, more, orderlock.AllowRefundDue())).Value.Totals.Balance, -300)
}

func TestPreviewGivesTheServersTotalsAndWritesNothing(t *testing.T) {
	d := newDesk(t)
	gross := api.OrderPatch{PricesIncludeTax: orderlock.Set(true), TaxRatePpm: orderlock.Set[int64](200000)}
	totals := must(d.order.Preview(t.Context(), gross)).Totals
	equal(t, []any{totals.Total, totals.Taxes}, []any{int64(2500), []api.Tax{{RatePpm: 200000, Net: 2083, Tax: 417}}})
	equal(t, d.current(t).Value, d.order.Value)

	must(d.current(t).Save(t.Context(), discount(100)))
	conflict := as[*orderlock.OrderConflict](t, errorOf(d.order.Preview(t.Context(), discount(200))))
	equal(t, errors.Is(errorOf(conflict.Resolve(t.Context(), api.Resolutions{"/discount": api.SideYours})), orderlock.ErrNoEdit), true)

	d.wire.faults = []fault{dropped, dropped, dropped, dropped, dropped}
	err := errorOf(d.order.Preview(t.Context(), note("lost")))
	_, inDoubt := errors.AsType[*orderlock.UnknownOutcomeError](err)
	equal(t, []bool{errors.Is(err, io.ErrUnexpectedEOF), inDoubt}, []bool{true, false})
}

func TestDuplicateReferenceNamesTheOtherOrder(t *testing.T) {
	d := newDesk(t)
	must(d.order.Save(t.Context(), api.OrderPatch{Reference: orderlock.Set("PO-1")}))
	err := errorOf(d.a.Orders.Create(t.Context(), api.OrderCreate{Currency: "USD", Reference: orderlock.Set("PO-1")}))
	equal(t, *as[*orderlock.Error](t, err).ID, d.order.Value.ID)
}
