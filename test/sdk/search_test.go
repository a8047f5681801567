package sdk_test

import (
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

// collect returns the items before the error, if there is one.
func collect[T any](items iter.Seq2[T, error]) (all []T, err error) {
	for item, err := range items {
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, nil
}

func mapped[T, U any](items []T, f func(T) U) (result []U) {
	for _, item := range items {
		result = append(result, f(item))
	}
	return result
}

func day(n int) time.Time { return time.Date(2020, 3, n, 0, 0, 0, 0, time.FixedZone("", 2*60*60)) }

func TestEveryFilterChoosesAlikeInListsAndExports(t *testing.T) {
	d := newDesk(t)
	ctx, orders := t.Context(), d.a.Orders
	customer := must(d.a.Customers.Create(ctx, api.CustomerCreate{Name: "Example Ltd"})).Value.ID
	paid, bare := draft(1), api.OrderCreate{Currency: "EUR", Status: new(api.OrderStatusCancelled), PlacedAt: new(day(1))}
	(*paid.Lines)[0].Sku = new("B&2 +é")
	paid.Reference, paid.CustomerID, paid.PlacedAt = orderlock.Set("PO-7"), orderlock.Set(customer), new(day(2))
	paid.Status, paid.Payments = new(api.OrderStatusConfirmed), &[]api.PaymentCreate{{Kind: api.PaymentKindCharge, Amount: 2500}}
	bare.Metadata = orderlock.Set(api.MetadataInput{"gift": new("")})
	a, b, last := d.order.Value.ID, must(orders.Create(ctx, paid)).Value.ID, must(orders.Create(ctx, bare)).Value
	c := last.ID

	for name, test := range map[string]struct {
		filter orderlock.OrderFilter
		want   []int64
	}{
		"none":           {orderlock.OrderFilter{PageSize: 2}, []int64{a, b, c}},
		"statuses":       {orderlock.OrderFilter{Status: []api.OrderStatus{"draft", "cancelled"}}, []int64{a, c}},
		"payment":        {orderlock.OrderFilter{PaymentStatus: []api.PaymentStatus{"paid", "partial"}}, []int64{b}},
		"customer":       {orderlock.OrderFilter{CustomerID: &customer}, []int64{b}},
		"reference":      {orderlock.OrderFilter{Reference: new("PO-7")}, []int64{b}},
		"sku":            {orderlock.OrderFilter{SKU: new("B&2 +é")}, []int64{b}},
		"empty metadata": {orderlock.OrderFilter{MetadataKey: new("gift"), MetadataValue: new("")}, []int64{c}},
		"placed":         {orderlock.OrderFilter{PlacedFrom: day(2), PlacedBefore: day(3)}, []int64{b}},
		"modified":       {orderlock.OrderFilter{ModifiedFrom: last.ModifiedAt}, []int64{c}},
		"prefix":         {orderlock.OrderFilter{Prefix: new("EXAM")}, []int64{b}},
		"no match":       {orderlock.OrderFilter{Prefix: new("%")}, nil},
		"by time":        {orderlock.OrderFilter{ByPlacedAt: true, PageSize: 1}, []int64{c, b, a}},
		"descending":     {orderlock.OrderFilter{Descending: true, PageSize: 1}, []int64{c, b, a}},
	} {
		t.Run(name, func(t *testing.T) {
			summaries := must(collect(orders.List(ctx, test.filter)))
			equal(t, mapped(summaries, func(o api.OrderSummary) int64 { return o.ID }), test.want)
			whole := mapped(test.want, func(id int64) api.Order { return must(orders.Get(ctx, id)).Value })
			equal(t, mapped(must(collect(orders.ListFull(ctx, test.filter))), func(o *orderlock.Order) api.Order { return o.Value }), whole)
			equal(t, must(collect(orders.Export(ctx, test.filter))), whole)
		})
	}
}

func TestAnEmptyOrBadFilterIsRefusedAndNotDropped(t *testing.T) {
	d := newDesk(t)
	for _, filter := range []orderlock.OrderFilter{{Reference: new("")}, {Status: []api.OrderStatus{}}, {Status: []api.OrderStatus{"lost"}}, {MetadataKey: new("gift")}} {
		equal(t, orderlock.Code(errorOf(collect(d.a.Orders.ListFull(t.Context(), filter)))), api.ProblemCodeMalformedRequest)
		equal(t, orderlock.Code(errorOf(collect(d.a.Orders.Export(t.Context(), filter)))), api.ProblemCodeMalformedRequest)
	}
}

func TestCustomersAreFoundAndCanBeSaved(t *testing.T) {
	d := newDesk(t)
	ctx, customers := t.Context(), d.a.Customers
	for _, name := range []string{"North", "Northwest", "South"} {
		must(customers.Create(ctx, api.CustomerCreate{Name: name, Email: orderlock.Set("orders+" + name + "@example.com")}))
	}
	summaries := must(collect(customers.List(ctx, orderlock.CustomerFilter{Prefix: new("north"), Descending: true, PageSize: 1})))
	equal(t, mapped(summaries, func(c api.CustomerSummary) string { return c.Name }), []string{"Northwest", "North"})
	found := must(collect(customers.ListFull(ctx, orderlock.CustomerFilter{Email: new("ORDERS+south@example.com")})))
	equal(t, len(found), 1)
	equal(t, must(found[0].Save(ctx, api.CustomerPatch{Name: new("Southeast")})).Value.Version, 2)
}

func TestAListGoesOnAfterAnEmptyPageAndCanBeWalkedAgain(t *testing.T) {
	d := newDesk(t)
	first, second := d.order.Value.ID, must(d.b.Orders.Create(t.Context(), draft(1))).Value.ID
	emptied := func(request *http.Request) (*http.Response, error) {
		response := must(passed(request))
		cursor := must(json.Marshal(must(orderlock.Decode[api.OrderPage](response, nil)).NextCursor))
		response.Body = io.NopCloser(strings.NewReader(fmt.Sprintf(`{"items":[],"next_cursor":%s}`, cursor)))
		return response, nil
	}
	d.wire.faults = []fault{emptied, dropped}
	list := d.a.Orders.List(t.Context(), orderlock.OrderFilter{PageSize: 1})
	for _, want := range [][]int64{{second}, {first, second}} {
		equal(t, mapped(must(collect(list)), func(o api.OrderSummary) int64 { return o.ID }), want)
	}

	d.wire.faults = append([]fault{passed}, slices.Repeat([]fault{undelivered}, 5)...)
	before, err := collect(list)
	equal(t, []any{len(before), err != nil}, []any{1, true})
}

func TestTheGeneratedClientTakesOneStatus(t *testing.T) {
	d := newDesk(t)
	for status, want := range map[api.OrderStatus]int{api.OrderStatusDraft: 1, api.OrderStatusShipped: 0} {
		params := &api.ListOrdersParams{Status: &status, PaymentStatus: &[]api.PaymentStatus{"paid", "unpaid"}}
		equal(t, len(must(orderlock.Decode[api.OrderPage](d.a.API.ListOrders(t.Context(), params))).Items), want) //nolint:bodyclose // Decode closes it.
	}
}
