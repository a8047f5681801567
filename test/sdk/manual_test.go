package sdk_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

func discountTenPercent(ctx context.Context, client *orderlock.Client, id int64) (*orderlock.Order, error) {
	return client.Orders.Update(ctx, id, func(order api.Order) (api.OrderPatch, error) {
		if order.Status != api.OrderStatusDraft {
			return api.OrderPatch{}, errors.New("only a draft gets the discount")
		}
		return api.OrderPatch{Discount: orderlock.Set(order.Totals.Subtotal / 10)}, nil
	})
}

func saveNote(ctx context.Context, order *orderlock.Order, ask func([]api.Conflict) api.Resolutions) (*orderlock.Order, error) {
	saved, err := order.Save(ctx, api.OrderPatch{
		Note:           orderlock.Set("leave at door"),
		BillingAddress: orderlock.Null[api.AddressInput](),
	})
	conflict, ok := errors.AsType[*orderlock.OrderConflict](err)
	switch {
	case ok && conflict.Mergeable:
		return conflict.Merge(ctx)
	case ok && len(conflict.Conflicts) > 0:
		return conflict.Resolve(ctx, ask(conflict.Conflicts))
	}
	return saved, err
}

func confirm(ctx context.Context, url, token string, id int64) error {
	client, err := orderlock.New(orderlock.Config{URL: url, Token: token})
	if err != nil {
		return err
	}
	lease, order, err := client.Orders.Lease(ctx, id, api.LeaseRequest{TTLSeconds: new(60)})
	if err != nil {
		return err
	}
	_, err = order.Save(ctx, api.OrderPatch{Status: new(api.OrderStatusConfirmed)})
	return errors.Join(err, lease.Release(context.WithoutCancel(ctx)))
}

func TestManualsExamplesWork(t *testing.T) {
	d := newDesk(t)
	must(d.current(t).Save(t.Context(), note("call first")))
	must(saveNote(t.Context(), d.order, func(conflicts []api.Conflict) api.Resolutions {
		return api.Resolutions{conflicts[0].Path: api.SideYours}
	}))
	equal(t, confirm(t.Context(), d.URL, d.Token("clerk-a", "writer"), d.order.Value.ID), nil)
	order := d.current(t).Value
	equal(t, []any{order.Note, order.Status}, []any{"leave at door", api.OrderStatusConfirmed})
}

func TestManualsDiscountFollowsAQuantityThatFalls(t *testing.T) {
	d := newDesk(t)
	id, line := d.order.Value.ID, d.order.Value.Lines[0].ID
	must(d.b.Orders.Adjust(t.Context(), id, line, 8))
	d.wire.faults = []fault{passed, func(save *http.Request) (*http.Response, error) {
		must(d.b.Orders.Adjust(t.Context(), id, line, -9))
		return passed(save)
	}}
	order := must(discountTenPercent(t.Context(), d.a, id)).Value
	equal(t, []int64{int64(order.Lines[0].Quantity), order.Discount, order.Totals.Total}, []int64{1, 125, 1125})
	equal(t, []string{d.wire.sent[1].body, d.wire.sent[2].body}, []string{`{"discount":1250}`, `{"discount":125}`})
}

func weigh(ctx context.Context, client *orderlock.Client, id int64, kilograms float64) (*orderlock.Order, error) {
	return client.Orders.Update(ctx, id, func(order api.Order) (api.OrderPatch, error) {
		lines := orderlock.EditableLines(order.Lines)
		lines[0].Quantity = kilograms
		return api.OrderPatch{Lines: &lines}, nil
	}, orderlock.AllowRefundDue())
}

func TestManualsWeighingKeepsEveryOtherMemberOfALine(t *testing.T) {
	d := newDesk(t)
	order := must(d.a.Orders.Create(t.Context(), api.OrderCreate{
		Currency: "EUR",
		Lines: &[]api.LineCreate{
			{
				Name: orderlock.Set("Cheese"), Quantity: 0.55, Unit: orderlock.Set("kg"), UnitPrice: 12000, PricePer: orderlock.Set[int64](10),
				Discount: orderlock.Set[int64](60), TaxRatePpm: orderlock.Set[int64](70000), Metadata: orderlock.Set(api.MetadataInput{"lot": new("7"), "bin": new("B")}),
			},
			{Sku: new("VOUCHER"), Quantity: 1, UnitPrice: -100},
			{Sku: new("SAFFRON"), Quantity: 0.000001, UnitPrice: 1000000, TaxRatePpm: orderlock.Set[int64](0)},
		},
		Payments: &[]api.PaymentCreate{{Kind: api.PaymentKindCharge, Amount: 543}},
		Totals:   &api.StatedTotals{Total: new(int64(543))},
	}))
	weighed := must(weigh(t.Context(), d.a, order.Value.ID, 0.3)).Value
	want := order.Value.Lines
	want[0].Quantity, want[0].Total = 0.3, 300
	equal(t, weighed.Lines, want)
	equal(t, weighed.Totals.Balance, -321)
}

func confirmPaid(ctx context.Context, client *orderlock.Client) error {
	filter := orderlock.OrderFilter{
		Status:        []api.OrderStatus{api.OrderStatusDraft},
		PaymentStatus: []api.PaymentStatus{api.PaymentStatusPaid, api.PaymentStatusOverpaid},
		PlacedFrom:    time.Now().AddDate(0, 0, -7),
	}
	for order, err := range client.Orders.ListFull(ctx, filter) {
		if err != nil {
			return err
		}
		if _, err := order.Save(ctx, api.OrderPatch{Status: new(api.OrderStatusConfirmed)}); err != nil {
			return err
		}
	}
	return nil
}

func saveUnpaid(ctx context.Context, client *orderlock.Client, file io.Writer) error {
	csv, err := client.Orders.ExportCSV(ctx, orderlock.OrderFilter{PaymentStatus: []api.PaymentStatus{api.PaymentStatusUnpaid}})
	if err != nil {
		return err
	}
	defer csv.Close()
	_, err = io.Copy(file, csv)
	return err
}

func undoLastDiscount(ctx context.Context, client *orderlock.Client, order *orderlock.Order) (*orderlock.Order, error) {
	filter := orderlock.RevisionFilter{Path: "/discount", Descending: true}
	for revision, err := range client.Orders.Revisions(ctx, order.Value.ID, filter) {
		if err != nil {
			return nil, err
		}
		if revision.Action == api.ActionUpdated {
			return order.Revert(ctx, revision.Version, nil)
		}
	}
	return order, nil
}

func forget(ctx context.Context, admin *orderlock.Client, email string) error {
	for customer, err := range admin.Customers.ListFull(ctx, orderlock.CustomerFilter{Email: &email}) {
		if err != nil {
			return err
		}
		if _, err := customer.Erase(ctx); err != nil {
			return err
		}
	}
	return nil
}

func TestManualsSearchAndExportWork(t *testing.T) {
	d := newDesk(t)
	must(d.a.Orders.AddPayment(t.Context(), d.order.Version, api.PaymentCreate{Kind: api.PaymentKindCharge, Amount: 2500}))
	must(d.a.Orders.Create(t.Context(), draft(3)))
	equal(t, confirmPaid(t.Context(), d.a), nil)
	orders := must(collect(d.a.Orders.List(t.Context(), orderlock.OrderFilter{})))
	equal(t, mapped(orders, func(o api.OrderSummary) api.OrderStatus { return o.Status }), []api.OrderStatus{"confirmed", "draft"})

	var file strings.Builder
	equal(t, saveUnpaid(t.Context(), d.a, &file), nil)
	equal(t, []int{strings.Count(file.String(), "\n"), strings.Count(file.String(), "A-1")}, []int{4, 3})
}

func TestManualsUndoingAndErasureWork(t *testing.T) {
	d := newDesk(t)
	ctx := t.Context()
	customer := must(d.a.Customers.Create(ctx, api.CustomerCreate{Name: "Example Ltd", Email: orderlock.Set("orders@example.com")})).Value
	discounted := must(discountTenPercent(ctx, d.a, d.order.Value.ID))
	noted := must(discounted.Save(ctx, api.OrderPatch{Note: orderlock.Set("ring twice"), CustomerID: orderlock.Set(customer.ID)}))
	undone := must(undoLastDiscount(ctx, d.a, noted)).Value
	equal(t, []any{undone.Discount, undone.Note}, []any{int64(0), "ring twice"})

	equal(t, forget(ctx, d.admin(), customer.Email), nil)
	equal(t, []string{must(d.a.Customers.Get(ctx, customer.ID)).Value.Name, d.current(t).Value.Note}, []string{"erased", ""})
}

func TestManualShowsOnlyCodeThatIsTested(t *testing.T) {
	read := func(path string) string { return string(must(os.ReadFile(filepath.Join(apitest.Root(), path)))) }
	for language, path := range map[string]string{"go": "test/sdk/manual_test.go", "ts": "sdk/typescript/test/manual.test.ts"} {
		blocks := regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read("docs/sdks.md"), -1)
		equal(t, len(blocks) > 0, true)
		for _, block := range blocks {
			if !strings.Contains(read(path), block[1]) {
				t.Errorf("%s lacks this example:\n%s", path, block[1])
			}
		}
	}
}
