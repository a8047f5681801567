package conflicts_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func randomPatch(r *rand.Rand) M {
	one := func(values ...any) any { return values[r.IntN(len(values))] }
	patch := M{}
	for range 1 + r.IntN(2) {
		maps.Copy(patch, one(
			M{"note": one("x", "y")}, M{"metadata": M{"k": one("x", nil)}}, M{"shipping": one(0, 300)},
			M{"discount": one(0, 900, 1900)}, M{"discount": one(400, 1500)}, M{"status": one("confirmed", "shipped", "cancelled")},
			M{"lines": []M{}}, lines(line(mugID)), currency.patch, taxRate.patch, shipTo.patch,
			sku.patch, quantity.patch, price.patch, removal.patch, addition.patch, swap.patch,
		).(M))
	}
	return patch
}

func TestMergeableAgreesWithMergeOnRandomEdits(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	r := rand.New(rand.NewPCG(1, 1))
	outcomes := map[string]int{}
	for range 200 {
		start := M{"status": []string{"draft", "confirmed"}[r.IntN(2)]}
		if r.IntN(3) == 0 {
			start["payments"] = []M{{"kind": "charge", "amount": 800}}
		}
		sc := newOrder(t, s, start)
		theirs, yours := randomPatch(r), randomPatch(r)
		now := sc.b.Patch(sc.path, theirs, sc.loaded())
		if now.Status != 200 || now.ETag() == sc.base.ETag() {
			continue
		}
		refused := sc.a.Patch(sc.path, yours, sc.loaded()).Want(412)
		merged := sc.merge(M{"patch": yours})
		outcomes[merged.Code()]++
		if apitest.At[bool](refused, "mergeable") != (merged.Status == 200) {
			t.Fatalf("after %v, %v\nbut %v", theirs, refused, merged)
		}
		if merged.Code() == "merge_conflict" {
			merged.Has("conflicts", refused.Get("conflicts"))
		} else {
			refused.Has("conflicts", []M{})
		}
		if merged.Status == 200 {
			wantLawful(t, now, merged)
		} else {
			sc.current().Has("etag", now.ETag())
		}
	}
	if min(outcomes[""], outcomes["merge_conflict"], outcomes["rule_violation"]) < 5 {
		t.Errorf("the edits reach too few of some outcome: %v", outcomes)
	}
}

// wantLawful holds an order, and the step that led to it, to the documented rules.
func wantLawful(t *testing.T, before, o *apitest.Response) {
	t.Helper()
	var subtotal int64
	prices := apitest.At[[]int64](o, "lines.*.unit_price")
	for i, count := range apitest.At[[]int64](o, "lines.*.quantity") {
		subtotal += count * prices[i]
	}
	taxable := subtotal - o.Int("discount")
	total := taxable + (taxable*o.Int("tax_rate_ppm")+500_000)/1_000_000 + o.Int("shipping")
	o.Has("totals.total", total)

	was, is, paid := before.Str("status"), o.Str("status"), o.Int("totals.paid")
	steps := map[string]bool{"draft confirmed": true, "draft cancelled": true, "confirmed shipped": true, "confirmed cancelled": true}
	for rule, broken := range map[string]bool{
		"the discount is at most the subtotal": taxable < 0,
		"the balance is not negative":          paid > total || is == "cancelled" && paid > 0,
		"a confirmed order has a line":         len(prices) == 0 && is != "draft" && is != "cancelled",
		"the status moves one step":            was != is && !steps[was+" "+is],
		"a payment freezes the currency":       paid > 0 && o.Str("currency") != before.Str("currency"),
	} {
		if broken {
			t.Errorf("broken: %s\n%v", rule, o)
		}
	}
	if was == "shipped" || was == "cancelled" {
		for _, frozen := range []string{"lines", "totals", "shipping_address"} {
			o.Has(frozen, before.Get(frozen))
		}
	}
}
