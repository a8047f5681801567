package invoicing_test

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestAChosenSideKeepsWhatGivesItsPriceAMeaning(t *testing.T) {
	_, c := start(t)
	for name, edits := range map[string][2]M{
		"price_per": {lines(line(M{"unit_price": 150000, "price_per": 100})), lines(line(M{"unit_price": 1600}))},
		"unit":      {lines(line(M{"quantity": 5})), lines(line(M{"quantity": 4000, "unit": "g", "price_per": 1000}))},
		"gross":     {with(lines(line(M{"unit_price": 1785})), M{"prices_include_tax": true}), lines(line(M{"unit_price": 1600}))},
	} {
		for _, sides := range [][2]M{edits, {edits[1], edits[0]}} {
			for i, side := range []string{"theirs", "yours"} {
				t.Run(name+"/"+side, func(t *testing.T) {
					c := c.For(t)
					taxed := M{"tax_rate_ppm": 190000}
					base, want := create(c, taxed), create(c, taxed, sides[i])
					current := c.Patch(base.Location(), sides[0], apitest.IfMatch(base.ETag())).Want(200)
					resolveAll(c, base, current, sides[1], side).Want(200).Has("lines", want.Get("lines")).Has("totals", want.Get("totals"))
				})
			}
		}
	}
}

func TestAStaleEditDoesNotChangeWhatHasShipped(t *testing.T) {
	_, c := start(t)
	other := line(M{"id": lineB, "sku": "B"})
	base := create(c, lines(line(), other), M{"status": "confirmed"})
	c.Post(base.Location()+"/shipments", M{"items": []M{{"line_id": lineA, "quantity": 4}}}, apitest.IfMatch(base.ETag())).Want(200)
	for _, patch := range []M{
		lines(line(M{"sku": "OTHER"}), other),
		lines(line(M{"quantity": 2000, "unit": "g", "price_per": 1000}), other),
		{"shipping_address": M{"city": "Oslo"}},
	} {
		c.Patch(base.Location(), patch, apitest.IfMatch(base.ETag())).Want(412).Has("mergeable", false)
		c.Post(base.Location()+"/merge", M{"base_etag": "1", "patch": patch}).Want(409, "merge_conflict")
	}
	c.Post(base.Location()+"/merge", M{"base_etag": "1", "patch": lines(line(), with(other, M{"sku": "C"}))}).Want(200)
}

func TestACreditNoteIsSettledByARefund(t *testing.T) {
	_, c := start(t)
	note := c.Post("/orders"+refundDue, order(lines(line(M{"unit_price": -250})), M{"status": "shipped"})).Want(201).Has("payment_status", "overpaid")
	path := note.Location()
	c.Post(path+"/payments", M{"kind": "refund", "amount": 1001}, apitest.IfMatch(note.ETag())).Want(409).Has("rule", "refund_above_paid")
	note = c.Post(path+"/payments", M{"kind": "refund", "amount": 1000}, apitest.IfMatch(note.ETag())).Want(200).Has("totals.balance", 0)
	c.Patch(path, M{"status": "completed"}, apitest.IfMatch(note.ETag())).Want(200).Has("payment_status", "paid")
}

func TestAnImportMayBeCompletedAndOverpaid(t *testing.T) {
	_, c := start(t)
	body := order(M{"status": "completed", "payments": []M{{"kind": "charge", "amount": 6001}}})
	c.Post("/orders", body).Want(409).Has("rule", "negative_balance")
	c.Post("/orders"+refundDue, body).Want(201).Has("payment_status", "overpaid")
}

func TestStatedTaxesAreMatchedByRate(t *testing.T) {
	_, c := start(t)
	low, high := M{"rate_ppm": 70000, "net": 6000, "tax": 420}, M{"rate_ppm": 250000, "net": 6000, "tax": 1500}
	send := func(taxes ...M) *response {
		return c.Post("/orders", order(lines(line(M{"tax_rate_ppm": 70000}), line(M{"id": lineB, "tax_rate_ppm": 250000})), M{"totals": M{"taxes": taxes}}))
	}
	send(high, M{"rate_ppm": 0, "net": 0, "tax": 0}, low).Want(201)
	send(with(high, M{"tax": 1501}), low).Want(422).Has("errors.*.path", []string{"/totals/taxes/0/tax"})
	send(high).Want(422)
	send(high, low, low).Want(422)
	send(high, low, M{"rate_ppm": 0, "net": 1}).Want(422)
}

func TestAByteOrderMarkDoesNotMakeAnotherReference(t *testing.T) {
	_, c := start(t)
	id := create(c, M{"reference": "INV-1"}).Int("id")
	c.Post("/orders", order(M{"reference": "\ufeffINV-1\u200b"})).Want(409, "duplicate").Has("id", id)
}
