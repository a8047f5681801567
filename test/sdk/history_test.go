package sdk_test

import (
	"errors"
	"testing"
	"time"

	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

func TestRevisionsShowWhatAValueWas(t *testing.T) {
	d := newDesk(t)
	ctx := t.Context()
	must(must(must(d.order.Save(ctx, note("first"))).Save(ctx, api.OrderPatch{Shipping: orderlock.Set[int64](500)})).Save(ctx, note("second")))
	equal(t, len(must(collect(d.a.Orders.Revisions(ctx, d.order.Value.ID, orderlock.RevisionFilter{PageSize: 3})))), 4)
	filter := orderlock.RevisionFilter{Path: "/note", WithChanges: true, Descending: true, PageSize: 1}
	changes := mapped(must(collect(d.a.Orders.Revisions(ctx, d.order.Value.ID, filter))), func(r api.Revision) []api.RevisionChange { return *r.Changes })
	equal(t, changes, [][]api.RevisionChange{{{Path: "/note", From: "first", To: "second"}}, {{Path: "/note", From: "", To: "first"}}})
}

func TestARevertIsPreviewedAndItsConflictResolved(t *testing.T) {
	d := newDesk(t)
	ctx := t.Context()
	latest := must(must(d.order.Save(ctx, note("first"))).Save(ctx, note("second")))
	undo := api.Resolutions{"/note": api.SideYours}
	equal(t, must(latest.PreviewRevert(ctx, 2, undo)).Note, "")
	previewed := as[*orderlock.OrderConflict](t, errorOf(latest.PreviewRevert(ctx, 2, nil)))
	equal(t, errors.Is(errorOf(previewed.Resolve(ctx, undo)), orderlock.ErrNoEdit), true)
	equal(t, d.current(t).Value, latest.Value)

	conflict := as[*orderlock.OrderConflict](t, errorOf(latest.Revert(ctx, 2, nil)))
	equal(t, []any{orderlock.Code(conflict), conflict.Conflicts[0].Path}, []any{api.ProblemCodeMergeConflict, "/note"})
	must(d.current(t).Save(ctx, note("third")))
	conflict = as[*orderlock.OrderConflict](t, errorOf(conflict.Resolve(ctx, undo)))
	equal(t, conflict.Current.Value.Note, "third")
	equal(t, must(conflict.Resolve(ctx, undo)).Value.Note, "")
	equal(t, orderlock.Rule(errorOf(d.current(t).Revert(ctx, 1, nil))), "not_revertible")
}

func TestAStaleRevertMergesAndKeepsItsPermissionToLeaveARefundDue(t *testing.T) {
	d := newDesk(t)
	ctx := t.Context()
	dearer := must(d.order.Save(ctx, api.OrderPatch{Shipping: orderlock.Set[int64](500)}))
	paid := must(d.a.Orders.AddPayment(ctx, dearer.Version, api.PaymentCreate{Kind: api.PaymentKindCharge, Amount: 3000}))
	equal(t, orderlock.Rule(errorOf(paid.Revert(ctx, 2, nil))), "negative_balance")
	must(paid.Save(ctx, note("later")))
	conflict := as[*orderlock.OrderConflict](t, errorOf(paid.Revert(ctx, 2, nil, orderlock.AllowRefundDue())))
	d.wire.faults = []fault{dropped}
	order := must(conflict.Merge(ctx)).Value
	equal(t, []any{order.Version, order.Note, order.Totals.Balance}, []any{int64(5), "later", int64(-500)})
}

func (d *desk) admin() *orderlock.Client {
	return must(orderlock.New(orderlock.Config{URL: d.URL, Token: d.Token("admin", "admin")}))
}

func TestErasureNeedsAnAdminAndTheCurrentVersion(t *testing.T) {
	d := newDesk(t)
	ctx, orders, id := t.Context(), d.admin().Orders, d.order.Value.ID
	noted := must(d.order.Save(ctx, note("ring twice")))
	equal(t, orderlock.Code(errorOf(noted.Erase(ctx))), api.ProblemCodeForbidden)
	equal(t, orderlock.Code(orders.EraseDeleted(ctx, id)), api.ProblemCodePreconditionRequired)
	conflict := as[*orderlock.OrderConflict](t, errorOf(orders.At(id, d.order.ETag()).Erase(ctx)))
	equal(t, errors.Is(errorOf(conflict.Merge(ctx)), orderlock.ErrNoEdit), true)
	erased := must(conflict.Current.Erase(ctx))
	equal(t, []any{erased.Value.Note, erased.ETag()}, []any{"", d.current(t).ETag()})
	equal(t, orderlock.Rule(errorOf(d.order.Merge(ctx, note("ring twice")))), "erased")
}

func TestADeletedOrderIsErased(t *testing.T) {
	d := newDesk(t)
	ctx, id := t.Context(), d.order.Value.ID
	equal(t, must(d.order.Save(ctx, note("ring twice"))).Delete(ctx), nil)
	equal(t, d.admin().Orders.EraseDeleted(ctx, id), nil)
	equal(t, must(orderlock.Decode[api.Order](d.a.API.GetOrderRevision(ctx, id, 2, nil))).Note, "") //nolint:bodyclose // Decode closes it.
}

func TestFollowerStartsAtATimeAndGetsDocuments(t *testing.T) {
	d := newDesk(t)
	second := must(d.order.Save(t.Context(), note("second")))
	equal(t, second.Delete(t.Context()), nil)
	from := api.ListChangesParams{
		Since:   new(second.Value.ModifiedAt.Format(time.RFC3339Nano)),
		Include: new(api.ListChangesParamsIncludeDocument),
		Limit:   new(1),
	}
	var items []api.FeedItem
	for page, err := range d.a.Follow(t.Context(), from) {
		equal(t, err, nil)
		if items = append(items, page.Items...); len(items) == 2 {
			break
		}
	}
	equal(t, must(must(items[0].Document.Get()).AsOrder()), second.Value)
	equal(t, items[1].Document.IsNull(), true)
}
