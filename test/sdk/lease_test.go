package sdk_test

import (
	"testing"

	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

func TestLeaseAdmitsOnlyItsOwnCopy(t *testing.T) {
	d := newDesk(t)
	ctx, id := t.Context(), d.order.Value.ID
	d.wire.faults = []fault{dropped} // the repeat must get the lease, not be refused by it
	lease, order, err := d.a.Orders.Lease(ctx, id, api.LeaseRequest{TTLSeconds: new(60)})
	equal(t, err, nil)

	locked := as[*orderlock.Error](t, errorOf(d.current(t).Save(ctx, note("theirs"))))
	equal(t, []any{locked.Code, *locked.Holder, locked.RetryAfter > 0}, []any{api.ProblemCodeLocked, "clerk-a", true})
	equal(t, orderlock.Code(errorOf(d.order.Save(ctx, note("second tab")))), api.ProblemCodeLocked)

	order = must(order.Save(ctx, note("mine")))
	equal(t, must(lease.Renew(ctx, api.LeaseRenewal{TTLSeconds: new(600)})).ExpiresAt.After(lease.ExpiresAt), true)
	order = must(d.a.Orders.Under(lease.Token).Adjust(ctx, id, order.Value.Lines[0].ID, 1))

	equal(t, lease.Release(ctx), nil)
	equal(t, lease.Release(ctx), nil)
	equal(t, orderlock.Code(errorOf(order.Save(ctx, note("late")))), api.ProblemCodeLeaseLost)
	equal(t, must(d.current(t).Save(ctx, note("theirs"))).Value.Version, 4)
}
