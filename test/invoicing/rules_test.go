package invoicing_test

import "testing"

func TestARefusalNamesItsRuleAndAmounts(t *testing.T) {
	_, a := start(t)
	var (
		cancelled = M{"status": "cancelled"}
		shipped   = M{"status": "shipped"}
		partPaid  = payments(payment("charge", 1000))
		partSent  = with(confirmed, M{"shipments": []M{shipment(lineA, 3)}})
		itsLine   = "/lines/" + lineA
	)
	for _, c := range []struct {
		rule    string
		order   M
		attempt attempt
		members M
	}{
		{"status_step", M{}, alone("PATCH", "", shipped), M{"order_status": "draft", "requested_status": "shipped"}},
		{"frozen", shipped, alone("PATCH", "", M{"rounding": 1}), M{"member": "/rounding", "order_status": "shipped"}},
		{"frozen_by_payment", partPaid, alone("PATCH", "", M{"currency": "USD"}), M{"member": "/currency"}},
		{"needs_line", confirmed, alone("DELETE", itsLine, nil), M{"order_status": "confirmed"}},
		{"discount_above_subtotal", M{}, alone("PATCH", "", M{"discount": 6001}), M{"discount": 6001, "subtotal": 6000}},
		{
			"discount_above_subtotal", M{"discount": 1}, alone("PATCH", itsLine+refundDue, M{"unit_price": -1}),
			M{"discount": 1, "subtotal": -4},
		},
		{
			"line_discount_above_worth", lines(line(), secondLine), alone("PATCH", itsLine, M{"discount": 6001}),
			M{"line_id": lineA, "discount": 6001, "worth": 6000},
		},
		{
			"line_discount_above_worth", lines(line(), secondLine), alone("PATCH", itsLine, M{"discount": 1, "unit_price": -1}),
			M{"line_id": lineA, "discount": 1, "worth": -4},
		},
		{"refund_above_paid", partPaid, alone("POST", "/payments", payment("refund", 1001)), M{"paid": 1000}},
		{"refund_before_cancelling", partPaid, alone("PATCH", "", cancelled), M{"paid": 1000}},
		{
			"negative_balance", partPaid, alone("POST", "/payments", payment("credit", 5001)),
			M{"balance": -1, "total": 6000, "credited": 5001, "paid": 1000},
		},
		{
			"negative_balance", M{}, alone("POST", "/payments", payment("charge", 6001)),
			M{"balance": -1, "total": 6000, "credited": 0, "paid": 6001},
		},
		{"balance_before_completing", with(shipped, partPaid), alone("PATCH", "", M{"status": "completed"}), M{"balance": 5000}},
		{"credit_on_cancelled", cancelled, alone("POST", "/payments", payment("credit", 1)), nil},
		{"not_deletable", confirmed, alone("DELETE", "", nil), M{"order_status": "confirmed"}},
		{"has_payments", partPaid, alone("DELETE", "", nil), nil},
		{"has_shipments", partSent, alone("PATCH", "", cancelled), nil},
		{"shipment_needs_confirmed", M{}, shipThree, M{"order_status": "draft"}},
		{"shipped_above_quantity", partSent, shipThree, M{"line_id": lineA, "quantity": 4, "shipped_quantity": 6}},
		{
			"shipped_above_quantity", partSent, alone("PATCH", itsLine, `{"quantity":2.5}`),
			M{"line_id": lineA, "quantity": 2.5, "shipped_quantity": 3},
		},
		{
			"shipped_above_quantity", with(partSent, lines(line(), secondLine)), alone("DELETE", itsLine, nil),
			M{"line_id": lineA, "quantity": 0, "shipped_quantity": 3},
		},
	} {
		t.Run(c.rule, func(t *testing.T) {
			a := a.For(t)
			o := create(a, c.order)
			refusal := c.attempt(a, o).Want(409, "rule_violation").Has("rule", c.rule)
			for name, want := range with(M{"currency": "EUR"}, c.members) {
				refusal.Has(name, want)
			}
			unchanged(a, o)
		})
	}
}

func TestRulesOutsideAnOrderAreNamed(t *testing.T) {
	s, a := start(t)
	customer := a.Post("/customers", M{"name": "Acme"}).Want(201)
	o := create(a, M{"customer_id": customer.Int("id")})
	a.Delete(customer.Location(), at(customer)).Want(409, "rule_violation").Has("rule", "customer_has_orders")
	s.Exec("ALTER TABLE orders ADD CONSTRAINT small_rounding CHECK (abs(rounding) < 5)")
	write(a, o, "PATCH", "", M{"rounding": 5}).Want(409, "rule_violation").Has("rule", "database_rule")
}
