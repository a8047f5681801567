package invoicing_test

import "testing"

func TestAPreviewHasTheTotalsOfTheOrderThatItDoesNotCreate(t *testing.T) {
	_, a := start(t)
	body := order(lines(line(), M{"name": "Voucher", "quantity": 1, "unit_price": -500}), M{"tax_rate_ppm": 190_000, "discount": 99, "reference": "R"})
	preview := a.Post("/orders/preview", body).Want(200).Has("line_totals", []int{6000, -500})
	a.Post("/orders", body).Want(201).Has("id", 1).Has("totals", preview.Get("totals"))
	a.Post("/orders/preview", order(lines())).Want(200).Has("line_totals", []int{})
}

func TestAPreviewIsRefusedByTheOrdersRules(t *testing.T) {
	_, a := start(t)
	wantInvalid(t, a.Post("/orders/preview", order(lines(line(M{"quantity": 0})))), "/lines/0/quantity")
	wantInvalid(t, a.Post("/orders/preview", order(lines(line(M{"unit_price": int64(1)<<53 - 1})))), "/totals/subtotal")
	a.Post("/orders/preview", order(M{"discount": 6001})).Want(409, "rule_violation").Has("rule", "discount_above_subtotal")
	overpaid := order(payments(payment("charge", 6001)))
	a.Post("/orders/preview", overpaid).Want(409, "rule_violation").Has("rule", "negative_balance")
	a.Post("/orders/preview?allow_refund_due=true", overpaid).Want(200).Has("totals.balance", -1)
}
