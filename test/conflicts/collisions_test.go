package conflicts_test

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

const jugID = "00000000-0000-4000-8000-000000000003"

// edit is a patch, and the one path that it changes.
type edit struct {
	path  string
	patch M
}

var (
	status   = edit{"/status", M{"status": "confirmed"}}
	currency = edit{"/currency", M{"currency": "EUR"}}
	discount = edit{"/discount", M{"discount": 1}}
	shipping = edit{"/shipping", M{"shipping": 1}}
	taxRate  = edit{"/tax_rate_ppm", M{"tax_rate_ppm": 1}}
	shipTo   = edit{"/shipping_address", M{"shipping_address": M{"city": "Leeds"}}}
	shipName = edit{"/shipping_address", M{"shipping_address": M{"name": "Depot"}}}
	billTo   = edit{"/billing_address", M{"billing_address": M{"city": "York"}}}
	sku      = edit{mug + "/sku", onMug(M{"sku": "B"})}
	name     = edit{mug + "/name", onMug(M{"name": "Cup"})}
	quantity = edit{mug + "/quantity", onMug(M{"quantity": 3})}
	price    = edit{mug + "/unit_price", onMug(M{"unit_price": 1})}
	removal  = edit{mug, lines(line(potID))}
	addition = edit{"/lines/" + jugID, lines(line(mugID), line(potID), line(jugID))}
	swap     = edit{"/lines/order", lines(line(potID), line(mugID))}
)

func TestCollisionsAreReportedAtYourPathInBothDirections(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	for _, c := range []struct {
		one    edit
		others []edit
	}{
		{status, []edit{currency, discount, shipping, taxRate, shipTo, billTo, sku, name, quantity, price, removal, addition, swap}},
		{currency, []edit{discount, shipping, taxRate, quantity, price, removal, addition}},
		{sku, []edit{name, quantity, price}},
		{shipTo, []edit{taxRate, shipName}},
		{removal, []edit{sku, name, quantity, price}},
	} {
		for _, other := range c.others {
			for _, pair := range [][2]edit{{c.one, other}, {other, c.one}} {
				theirs, yours := pair[0], pair[1]
				t.Run(theirs.path+" then "+yours.path, func(t *testing.T) {
					sc := newOrder(t, s)
					now := sc.theirs(theirs.patch)
					sc.merge(M{"patch": yours.patch}).Want(409, "merge_conflict").
						Has("conflicts.*.path", []string{yours.path}).Has("conflicts.0.modified_by", "clerk-b")
					sc.merge(M{"patch": yours.patch, "resolutions": M{yours.path: "theirs"}}, apitest.IfMatch(now.ETag())).
						Want(200).Has("", now.Object())
				})
			}
		}
	}
}

func TestAPaymentCollidesWithStatusAndCurrency(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	charge := M{"kind": "charge", "amount": 100}
	for _, decision := range []edit{status, currency} {
		sc := newOrder(t, s)
		sc.b.Post(sc.path+"/payments", charge, sc.loaded()).Want(200)
		sc.merge(M{"patch": decision.patch}).Want(409, "merge_conflict").Has("conflicts.*.path", []string{decision.path})
		sc.merge(M{"edited": sc.base.Object()}).Want(200).Has("totals.paid", 100)

		sc = newOrder(t, s)
		sc.theirs(decision.patch)
		sc.a.Post(sc.path+"/payments", charge, sc.loaded()).Want(412).Has("conflicts.*.yours.amount", []int{100}).Has("mergeable", false)
	}
}

func TestChoosingYoursOnARemovedLine(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	resolve := func(theirs, yours edit) *apitest.Response {
		sc := newOrder(t, s)
		sc.theirs(theirs.patch)
		return sc.merge(M{"patch": yours.patch, "resolutions": M{yours.path: "yours"}}, sc.fresh()).Want(200)
	}
	resolve(removal, quantity).Has("lines.*.id", []string{potID, mugID}).Has("lines.1.quantity", 3)
	resolve(quantity, removal).Has("lines.*.id", []string{potID})
}

func TestTheOrderOfLinesMerges(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	for _, pair := range [][2]edit{{swap, addition}, {addition, swap}} {
		sc := newOrder(t, s)
		sc.theirs(pair[0].patch)
		sc.merge(M{"patch": pair[1].patch}).Want(200).Has("lines.*.id", []string{potID, mugID, jugID})
		sc.merge(M{"patch": lines(line(jugID), line(mugID), line(potID))}).Want(409, "merge_conflict").
			Has("conflicts.*.path", []string{"/lines/order"})
	}
}
