package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

func raiseShipping(order api.Order) (api.OrderPatch, error) {
	return api.OrderPatch{Shipping: orderlock.Set(order.Shipping + 1)}, nil
}

// overtaken is raiseShipping, but clerk-b raises it first in each of the first few runs.
func (d *desk) overtaken(t *testing.T, runs int) func(api.Order) (api.OrderPatch, error) {
	t.Helper()
	return func(order api.Order) (api.OrderPatch, error) {
		if runs--; runs >= 0 {
			must(d.b.Orders.Update(t.Context(), order.ID, raiseShipping))
		}
		return raiseShipping(order)
	}
}

func TestUpdateStartsOverFromTheVersionInTheConflict(t *testing.T) {
	d := newDesk(t)
	equal(t, must(d.a.Orders.Update(t.Context(), d.order.Value.ID, d.overtaken(t, 2))).Value.Shipping, 3)
	var bodies []string
	for _, request := range d.wire.sent {
		bodies = append(bodies, request.body)
	}
	equal(t, bodies, []string{"", `{"shipping":1}`, `{"shipping":2}`, `{"shipping":3}`})
}

func TestConcurrentUpdatesAllCount(t *testing.T) {
	const writers, each = 32, 5
	d := newDesk(t)
	failures := apitest.Together(t, writers, func(int) (err error) {
		for range each {
			err = errors.Join(err, errorOf(d.b.Orders.Update(t.Context(), d.order.Value.ID, raiseShipping)))
		}
		return err
	})
	equal(t, errors.Join(failures...), nil)
	equal(t, d.current(t).Value.Shipping, writers*each)
}

func TestUpdateGivesUpWithAConflictThatCannotBeMerged(t *testing.T) {
	d := newDesk(t)
	client := must(orderlock.New(orderlock.Config{URL: d.URL, Token: d.Token("clerk-a", "writer"), UpdateAttempts: 3}))
	conflict := as[*orderlock.OrderConflict](t, errorOf(client.Orders.Update(t.Context(), d.order.Value.ID, d.overtaken(t, 4))))
	equal(t, []any{conflict.Current.Value.Shipping, conflict.Mergeable}, []any{int64(3), false})
	equal(t, errorOf(conflict.Merge(t.Context())), orderlock.ErrNoEdit)
}

func TestUpdateEndsWithItsFunctionsErrorEvenIfThatIsAConflict(t *testing.T) {
	d := newDesk(t)
	must(d.current(t).Save(t.Context(), note("theirs")))
	own := fmt.Errorf("my own: %w", errorOf(d.order.Save(t.Context(), note("stale"))))
	runs := 0
	_, err := d.a.Orders.Update(t.Context(), d.order.Value.ID, func(api.Order) (api.OrderPatch, error) {
		runs++
		return note("unwanted"), own
	})
	equal(t, []any{err, runs, d.current(t).Value.Note}, []any{own, 1, "theirs"})
}

func TestUpdateEndsWithItsContext(t *testing.T) {
	d := newDesk(t)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := d.a.Orders.Update(ctx, d.order.Value.ID, func(order api.Order) (api.OrderPatch, error) {
		cancel()
		return raiseShipping(order)
	})
	equal(t, []any{err, d.current(t).Value.Shipping}, []any{context.Canceled, int64(0)})
}

func TestUpdateWhoseAnswerIsLostIsAppliedOnceThoughOthersWriteAfterIt(t *testing.T) {
	d := newDesk(t)
	d.wire.faults = []fault{passed, dropped, func(resend *http.Request) (*http.Response, error) {
		must(d.b.Orders.Update(t.Context(), d.order.Value.ID, raiseShipping))
		return passed(resend)
	}}
	equal(t, must(d.a.Orders.Update(t.Context(), d.order.Value.ID, raiseShipping)).Value.Shipping, 1)
	equal(t, d.current(t).Value.Shipping, 2)
}

func TestUpdateOfUnknownOutcomeIsSettledByItsKey(t *testing.T) {
	for name, c := range map[string]struct {
		loss fault
		want error
	}{"applied": {dropped, orderlock.ErrAlreadyApplied}, "not applied": {undelivered, nil}} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.wire.faults = append([]fault{passed}, slices.Repeat([]fault{c.loss}, 5)...)
			key := wantUnknown(t, errorOf(d.a.Orders.Update(t.Context(), d.order.Value.ID, raiseShipping)))
			equal(t, errorOf(d.a.Orders.Update(t.Context(), d.order.Value.ID, raiseShipping, orderlock.Key(key))), c.want)
			equal(t, d.current(t).Value.Shipping, 1)
		})
	}
}

func TestUpdateKeepsTheCallersKeyAcrossConflicts(t *testing.T) {
	d := newDesk(t)
	must(d.a.Orders.Update(t.Context(), d.order.Value.ID, d.overtaken(t, 1), orderlock.Key("job-7")))
	equal(t, errorOf(d.a.Orders.Update(t.Context(), d.order.Value.ID, raiseShipping, orderlock.Key("job-7"))), orderlock.ErrAlreadyApplied)
	equal(t, d.current(t).Value.Shipping, 2)
}

func TestCustomerIsUpdatedUnderALease(t *testing.T) {
	d := newDesk(t)
	id := must(d.a.Customers.Create(t.Context(), api.CustomerCreate{Name: "Example"})).Value.ID
	lease, leased, err := d.a.Customers.Lease(t.Context(), id, api.LeaseRequest{Mode: new(api.LeaseModeExclusive)})
	equal(t, err, nil)
	addSuffix := func(customer api.Customer) (api.CustomerPatch, error) {
		if customer.Version == 1 {
			must(leased.Save(t.Context(), api.CustomerPatch{Name: new("Sample")}))
		}
		return api.CustomerPatch{Name: new(customer.Name + " Ltd")}, nil
	}
	equal(t, orderlock.Code(errorOf(d.b.Customers.Update(t.Context(), id, addSuffix))), api.ProblemCodeLocked)
	equal(t, must(d.a.Customers.Under(lease.Token).Update(t.Context(), id, addSuffix)).Value.Name, "Sample Ltd")
	equal(t, lease.Release(t.Context()), nil)
	equal(t, orderlock.Code(errorOf(d.a.Customers.Under(lease.Token).Update(t.Context(), id, addSuffix))), api.ProblemCodeLeaseLost)
}
