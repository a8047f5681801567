package invoicing_test

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// collide fails unless the two patches conflict, whichever is saved first.
func collide(t *testing.T, c *client, one, other M) {
	t.Helper()
	for _, pair := range [][2]M{{one, other}, {other, one}} {
		base := create(c)
		theirs := write(c, base, "PATCH", "", pair[0]).Want(200)
		write(c, base, "PATCH", "", pair[1]).Want(412, "version_conflict").Has("mergeable", false)
		if r := merge(c, base, pair[1]); r.Code() != "merge_conflict" {
			t.Errorf("%v after %v should conflict, but %v", pair[1], pair[0], r)
			continue
		}
		unchanged(c, theirs)
	}
}

func TestMoneyIsADecisionInAMerge(t *testing.T) {
	_, a := start(t)
	for path, patch := range moneyPatches() {
		t.Run(path, func(t *testing.T) {
			collide(t, a.For(t), patch, confirmed)
			// A unit means the same in every currency.
			if path != "/lines/"+lineA+"/unit" {
				collide(t, a.For(t), patch, M{"currency": "USD"})
			}
		})
	}
}

func TestAnAmountIsNotMergedUnderAnotherMeaning(t *testing.T) {
	_, a := start(t)
	price := lines(line(M{"unit_price": 1400}))
	for _, amount := range []M{
		price, {"discount": 100}, {"shipping": 100}, lines(line(M{"discount": 100})), lines(line(), line(M{"id": lineB, "sku": "B"})),
	} {
		collide(t, a, M{"prices_include_tax": true}, amount)
	}
	collide(t, a, lines(line(M{"price_per": 10})), price)
	collide(t, a, lines(line(M{"unit": "kg"})), price)
}

func TestMoneyMergesWithOtherMembers(t *testing.T) {
	_, a := start(t)
	for path, patch := range moneyPatches() {
		base := create(a)
		theirs := write(a, base, "PATCH", "", patch).Want(200)
		others := with(lines(line(M{"metadata": M{"lot": "7"}})), M{"email": "buyer@example.com"})
		write(a, base, "PATCH", "", others).Want(412).Has("changes.*.path", []string{path}).Has("mergeable", true)
		wantExact(t, merge(a, base, others).Want(200)).Has("totals", theirs.Get("totals")).Has("lines.0.metadata.lot", "7")
	}
}

func TestAChosenCurrencyKeepsItsOwnAmounts(t *testing.T) {
	_, a := start(t)
	for _, amounts := range []M{{"rounding": 2}, lines(line(M{"discount": 100}))} {
		base := create(a)
		theirs := write(a, base, "PATCH", "", amounts).Want(200)
		resolveAll(a, base, theirs, M{"currency": "JPY"}, "yours").Want(200).Has("currency", "JPY").Has("rounding", 0).Has("lines.0.discount", 0)
	}
}

// resolveAll merges a patch that conflicts, and chooses the same side in every conflict.
func resolveAll(c *client, base, current *response, patch M, side string) *response {
	resolutions := M{}
	for _, path := range apitest.At[[]string](merge(c, base, patch).Want(409, "merge_conflict"), "conflicts.*.path") {
		resolutions[path] = side
	}
	return merge(c.With(at(current)), base, patch, M{"resolutions": resolutions})
}
