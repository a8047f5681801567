package invoicing_test

import (
	"maps"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestPaymentStatus(t *testing.T) {
	_, a := start(t)
	cancelled, empty := M{"status": "cancelled"}, M{"lines": []M{}}
	all := payment("charge", 6000)
	for _, c := range []struct {
		want  string
		order M
	}{
		{"unpaid", M{}},
		{"unpaid", empty},
		{"unpaid", cancelled},
		{"unpaid", payments(payment("credit", 1))},
		{"partial", payments(payment("charge", 1))},
		{"partial", payments(all, payment("refund", 1))},
		{"paid", payments(all)},
		{"paid", payments(payment("credit", 6000))},
		{"paid", payments(all, payment("refund", 1000), payment("credit", 1000))},
		{"paid", M{"discount": 6000}},
		{"refunded", payments(all, payment("refund", 6000))},
		{"refunded", payments(all, payment("refund", 6000), payment("credit", 6000))},
		{"refunded", with(cancelled, payments(all, payment("refund", 6000)))},
		{"overpaid", payments(all, payment("charge", 1))},
		{"overpaid", with(cancelled, payments(all))},
		{"overpaid", with(empty, payments(all))},
		{"overpaid", lines(line(M{"unit_price": -1}))},
	} {
		o := wantExact(t, a.Post("/orders"+refundDue, order(c.order)).Want(201)).Has("payment_status", c.want)
		a.Get("/orders?sort=desc&limit=1").Has("items.0.payment_status", c.want).Has("items.0.totals", o.Get("totals"))
	}
}

func TestAnOrderRefundedInPartsReadsRefunded(t *testing.T) {
	_, a := start(t)
	o := create(a, lines(line(M{"unit_price": 2500})), payments(payment("charge", 10_000)))
	o = write(a, o, "POST", "/payments", payment("refund", 6000)).Want(200).Has("payment_status", "partial")
	o = write(a, o, "POST", "/payments", payment("refund", 4000)).Want(200).Has("payment_status", "refunded")
	write(a, o, "POST", "/payments"+refundDue, payment("refund", 1)).Want(409, "rule_violation")
}

func TestARefundSettlesAnOverpayment(t *testing.T) {
	_, a := start(t)
	o := create(a, lines(line(M{"unit_price": 3000})))
	o = write(a, o, "POST", "/payments"+refundDue, payment("charge", 18_000)).Want(200).
		Has("payment_status", "overpaid").Has("totals.balance", -6000)
	write(a, o, "POST", "/payments", payment("charge", 1)).Want(409, "rule_violation")
	o = write(a, o, "PATCH", "", M{"note": "refund asked for"}).Want(200)
	o = write(a, o, "POST", "/payments", payment("refund", 1000)).Want(200).Has("payment_status", "overpaid")
	write(a, o, "POST", "/payments", payment("refund", 5000)).Want(200).Has("payment_status", "paid")
}

func TestARefundSettlesACancelledOrder(t *testing.T) {
	_, a := start(t)
	o := create(a, confirmed, payments(payment("charge", 6000)))
	o = write(a, o, "PATCH", refundDue, M{"status": "cancelled"}).Want(200).Has("totals.balance", -6000)
	write(a, o, "POST", "/payments", payment("refund", 6000)).Want(200).Has("payment_status", "refunded").Has("totals.balance", 0)
}

func TestEachRouteNeedsAllowRefundDue(t *testing.T) {
	_, a := start(t)
	customer := a.Post("/customers", M{"name": "Acme"}).Want(201)
	paid := M{"customer_id": customer.Int("id"), "payments": []M{payment("charge", 6000)}}
	cut := lines(line(M{"quantity": 3}))
	for _, c := range []struct {
		method, below string
		body          any
		due           int
	}{
		{"PUT", "", order(cut, M{"customer_id": customer.Int("id")}), 1500},
		{"PATCH", "", cut, 1500},
		{"PATCH", "", M{"status": "cancelled"}, 6000},
		{"PATCH", "/lines/" + lineA, M{"quantity": 3}, 1500},
		{"POST", "/lines/" + lineA + "/adjustments", M{"delta": -1}, 1500},
		{"DELETE", "/lines/" + lineA, nil, 6000},
		{"POST", "/lines", M{"name": "Voucher", "quantity": 1, "unit_price": -500}, 500},
		{"POST", "/payments", payment("charge", 1), 1},
	} {
		sends := []func(o *response, allow bool) *response{func(o *response, allow bool) *response {
			return write(a, o, c.method, c.below+map[bool]string{true: refundDue}[allow], c.body)
		}}
		for _, path := range []string{"/transactions", customer.Location() + "/order-batches"} {
			sends = append(sends, func(o *response, allow bool) *response {
				return a.Post(path, writes(with(entry(o, c.method, c.below, c.body), M{"allow_refund_due": allow})))
			})
		}
		for _, send := range sends {
			o := create(a, paid)
			send(o, false).Want(409, "rule_violation")
			unchanged(a, o)
			if r := send(o, true); r.Status >= 300 {
				t.Fatal(r)
			}
			reload(a, o).Has("payment_status", "overpaid").Has("totals.balance", -c.due)
		}
	}

	o := create(a, paid)
	merge(a, o, cut).Want(409, "rule_violation")
	a.Post(pathOf(o)+"/merge"+refundDue, M{"base_etag": o.ETag(), "patch": cut}).Want(200).Has("totals.balance", -1500)
	a.Post("/orders", order(paid, cut)).Want(409, "rule_violation")
	a.Post("/orders?allow_refund_due=false", order(paid, cut)).Want(409, "rule_violation")
	a.Post("/orders?allow_refund_due=perhaps", order(paid, cut)).Want(400, "malformed_request")
	a.Post("/orders"+refundDue, order(paid, cut)).Want(201).Has("totals.balance", -1500)
}

func TestAllowRefundDueInAnEntryDoesNotCoverAnotherOrder(t *testing.T) {
	_, a := start(t)
	first, second := create(a), create(a)
	tooMuch := payment("charge", 6001)
	a.Post("/transactions", writes(
		with(entry(first, "POST", "/payments", tooMuch), M{"allow_refund_due": true}), entry(second, "POST", "/payments", tooMuch),
	)).Want(409, "rule_violation").Has("index", 1)
	unchanged(a, first)
}

func TestAWebhookPaysWithoutReadingTheOrder(t *testing.T) {
	s, a := start(t)
	o := write(a, create(a), "PATCH", "", confirmed).Want(200)
	path, charge := pathOf(o)+"/payments", with(payment("charge", 4000), M{"reference": "ch_1"})
	a.Post(path, charge).Want(428)
	a.Post(path, payment("charge", 4000), apitest.Key("no-reference")).Want(428)
	a.Post(path, with(charge, M{"reference": " "}), apitest.Key("blank-reference")).Want(428)
	a.Post(path, charge, apitest.Key("stale"), apitest.IfMatch(`"1"`)).Want(412, "version_conflict")
	unchanged(a, o)

	servers := []*client{a, s.Serve().As("clerk-a")}
	deliveries := apitest.Together(t, 8, func(i int) *response { return servers[i%2].Post(path, charge, apitest.Key("evt_1")) })
	if got := apitest.Tally(deliveries); !maps.Equal(got, map[int]int{200: 8}) {
		t.Errorf("statuses: %v", got)
	}
	a.Post(path, with(charge, M{"amount": 1}), apitest.Key("evt_2")).Want(409, "duplicate")
	reload(a, o).Has("totals.paid", 4000).Has("version", 3)

	second := with(charge, M{"reference": "ch_2"})
	a.Post(path, second, apitest.Key("evt_3")).Want(409, "rule_violation")
	a.Post(path+refundDue, second, apitest.Key("evt_3")).Want(200).Has("totals.balance", -2000)
}
