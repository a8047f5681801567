package sdk_test

import (
	"errors"
	"testing"

	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

func TestPatchSendsOnlyWhatWasSet(t *testing.T) {
	d := newDesk(t)
	order := d.order
	for want, patch := range map[string]api.OrderPatch{
		`{}`:                                   {},
		`{"note":"call first"}`:                note("call first"),
		`{"shipping":0}`:                       {Shipping: orderlock.Set[int64](0)},
		`{"billing_address":null}`:             {BillingAddress: orderlock.Null[api.AddressInput]()},
		`{"billing_address":{"city":"Troy"}}`:  {BillingAddress: orderlock.Set(api.AddressInput{City: orderlock.Set("Troy")})},
		`{"metadata":{"gone":null,"set":"1"}}`: {Metadata: orderlock.Set(api.MetadataInput{"gone": nil, "set": new("1")})},
	} {
		d.wire.sent = nil
		order = must(order.Save(t.Context(), patch))
		equal(t, d.wire.sent[0].body, want)
	}
	equal(t, order.Value.Note, "call first")
}

func TestStaleSaveIsSentOnceAndThenMerges(t *testing.T) {
	d := newDesk(t)
	must(d.current(t).Save(t.Context(), note("theirs")))

	metadata := api.MetadataInput{"gift": new("yes")}
	conflict := as[*orderlock.OrderConflict](t, errorOf(d.order.Save(t.Context(), api.OrderPatch{Metadata: orderlock.Set(metadata)})))
	equal(t, len(d.wire.sent), 1)
	equal(t, d.wire.sent[0].ifMatch, d.order.Value.Etag)
	equal(t, orderlock.Code(conflict), api.ProblemCodeVersionConflict)
	equal(t, []any{conflict.ModifiedBy, conflict.Changes[0].Path, conflict.Current.Value.Note, conflict.Mergeable},
		[]any{"clerk-b", "/note", "theirs", true})

	clear(metadata)
	merged := must(conflict.Merge(t.Context())).Value
	equal(t, []string{merged.Note, merged.Metadata["gift"]}, []string{"theirs", "yes"})
}

func TestChoiceHoldsOnlyForTheVersionThatWasShown(t *testing.T) {
	d := newDesk(t)
	yours := api.Resolutions{"/note": api.SideYours}
	must(d.current(t).Save(t.Context(), note("second")))
	conflict := as[*orderlock.OrderConflict](t, errorOf(d.order.Merge(t.Context(), note("mine"))))
	equal(t, orderlock.Code(conflict), api.ProblemCodeMergeConflict)

	must(d.current(t).Save(t.Context(), note("third")))
	conflict = as[*orderlock.OrderConflict](t, errorOf(conflict.Resolve(t.Context(), yours)))
	equal(t, []any{conflict.Conflicts[0].Theirs, conflict.Conflicts[0].Yours}, []any{"third", "mine"})
	equal(t, must(conflict.Resolve(t.Context(), yours)).Value.Note, "mine")
}

func TestPaymentsAndDeletionsNeverMerge(t *testing.T) {
	d := newDesk(t)
	payment := charge(100, "")
	must(d.b.Orders.AddLine(t.Context(), d.order.Value.ID, api.LineCreate{Sku: new("B-2"), Quantity: 1, UnitPrice: 500}))
	for _, err := range []error{errorOf(d.a.Orders.AddPayment(t.Context(), d.order.Version, payment)), d.order.Delete(t.Context())} {
		equal(t, errors.Is(errorOf(as[*orderlock.OrderConflict](t, err).Merge(t.Context())), orderlock.ErrNoEdit), true)
	}
	equal(t, must(d.b.Orders.AddPayment(t.Context(), d.current(t).Version, payment)).Value.Totals.Balance, 2900)
}

func TestCustomersFollowTheSameCycle(t *testing.T) {
	d := newDesk(t)
	customer := must(d.a.Customers.Create(t.Context(), api.CustomerCreate{Name: "Example Ltd"}))
	must(d.b.Customers.At(customer.Value.ID, customer.ETag()).Save(t.Context(), api.CustomerPatch{Name: new("Example Inc")}))
	_, err := customer.Save(t.Context(), api.CustomerPatch{Email: orderlock.Set("orders@example.com")})
	merged := must(as[*orderlock.CustomerConflict](t, err).Merge(t.Context())).Value
	equal(t, []string{merged.Name, merged.Email}, []string{"Example Inc", "orders@example.com"})

	_, leased, err := d.a.Customers.Lease(t.Context(), merged.ID, api.LeaseRequest{})
	equal(t, err, nil)
	equal(t, leased.Delete(t.Context()), nil)
	equal(t, orderlock.Code(errorOf(d.b.Customers.Get(t.Context(), merged.ID))), api.ProblemCodeDeleted)
}

func TestGeneratedRoutesShareTheErrors(t *testing.T) {
	d := newDesk(t)
	var body api.WriteBody
	equal(t, body.FromOrderPatch(note("in a transaction")), nil)
	work := api.Transaction{Writes: []api.TransactionWrite{{Method: "PATCH", Path: "/orders/1", IfMatch: new(d.order.ETag()), Body: &body}}}
	commit := func() (api.TransactionOutcome, error) {
		return orderlock.Decode[api.TransactionOutcome](d.a.API.CommitTransaction(t.Context(), nil, work)) //nolint:bodyclose // Decode closes it.
	}
	equal(t, must(must(commit()).Results[0].Body.AsOrder()).Note, "in a transaction")
	equal(t, must(as[*orderlock.Error](t, errorOf(commit())).Current.AsOrder()).Version, 2)
}
