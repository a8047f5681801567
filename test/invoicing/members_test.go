package invoicing_test

import (
	"encoding/json"
	"testing"
)

// A change of each of these from its default changes what is owed, or what a price means.
var (
	orderMoney = M{"prices_include_tax": true, "shipping_tax_rate_ppm": 70_000, "tax_rounding": "line", "rounding": 2}
	lineMoney  = M{"quantity": json.Number("4.5"), "price_per": 10, "unit": "kg", "discount": 100, "tax_rate_ppm": 0}
)

// moneyPatches returns a patch for each of those members, by its path.
func moneyPatches() map[string]M {
	patches := map[string]M{}
	for name, value := range orderMoney {
		patches["/"+name] = M{name: value}
	}
	for name, value := range lineMoney {
		patches["/lines/"+lineA+"/"+name] = lines(line(M{name: value}))
	}
	return patches
}

func TestDefaults(t *testing.T) {
	_, a := start(t)
	o := create(a, payments(payment("charge", 1)), M{"shipping_address": M{"city": "Bonn"}})
	for path, want := range (M{
		"placed_at": o.Get("created_at"), "email": "", "prices_include_tax": false, "shipping_tax_rate_ppm": 0,
		"tax_rounding": "rate", "rounding": 0, "shipments": []M{}, "shipment_status": "none",
		"lines.0.price_per": 1, "lines.0.unit": "", "lines.0.discount": 0, "lines.0.tax_rate_ppm": nil,
		"lines.0.metadata": M{}, "lines.0.shipped_quantity": 0, "payments.0.paid_at": o.Get("payments.0.created_at"),
		"shipping_address.company": "", "shipping_address.phone": "",
		"totals.taxes": []M{{"rate_ppm": 0, "net": 6000, "tax": 0}},
	}) {
		o.Has(path, want)
	}
	a.Post("/orders", M{"currency": "EUR"}).Want(201).Has("totals.taxes", []M{})
}

func TestEveryMemberIsStoredAndCanBeSentBack(t *testing.T) {
	s, a := start(t)
	o := create(a, confirmed, orderMoney, lines(line(lineMoney, M{"sku": "", "name": "Tea", "metadata": M{"lot": "7"}})),
		payments(with(payment("charge", 1), M{"paid_at": "2024-03-01T00:30:00+01:00"})),
		M{"email": "buyer@example.com", "billing_address": M{"company": "Acme", "phone": "+49 228 0"}},
		M{"shipments": []M{with(shipment(lineA, json.Number("0.25")), M{"carrier": "DHL", "shipped_at": "2024-03-02T12:00:00Z"})}})
	wantExact(t, o).Has("payments.0.paid_at", "2024-02-29T23:30:00Z").Has("lines.0.metadata.lot", "7").
		Has("email", "buyer@example.com").Has("billing_address.company", "Acme").Has("shipments.0.carrier", "DHL")
	b := s.Serve().As("clerk-b")
	unchanged(b, o)
	write(b, o, "PUT", "", o.Body).Want(200).Has("", o.Get(""))
}

func TestAQuantityIsItsValueHoweverItIsWritten(t *testing.T) {
	_, a := start(t)
	o := create(a, lines(line(M{"quantity": json.Number("2.5")})))
	for _, same := range []json.Number{"2.50", "25e-1", "0.25E1", "2.500000000"} {
		write(a, o, "PATCH", "/lines/"+lineA, M{"quantity": same}).Want(200).Has("version", 1)
	}
	o = create(a, lines(line(M{"quantity": json.Number("0.1")})))
	write(a, o, "POST", "/lines/"+lineA+"/adjustments", `{"delta":0.2}`).Want(200).Has("lines.0.quantity", json.Number("0.3"))
}

func TestPlacedAtIsShownInUTCAndKeptByPut(t *testing.T) {
	_, a := start(t)
	o := create(a, M{"placed_at": "2019-12-31T19:30:00-05:00"}).Has("placed_at", "2020-01-01T00:30:00Z")
	write(a, o, "PATCH", "", M{"placed_at": "2020-01-01T06:00:00+05:30"}).Want(200).Has("version", 1)
	o = write(a, o, "PUT", "", order(M{"note": "x"})).Want(200).Has("placed_at", "2020-01-01T00:30:00Z")
	write(a, o, "PATCH", "", M{"placed_at": "2021-06-01T00:00:00Z"}).Want(200).Has("placed_at", "2021-06-01T00:00:00Z")
}

func TestMoneyFreezesButEmailAndLineMetadataDoNot(t *testing.T) {
	_, a := start(t)
	for _, status := range []string{"shipped", "cancelled"} {
		o := create(a, M{"status": status})
		for _, patch := range moneyPatches() {
			write(a, o, "PATCH", "", patch).Want(409, "rule_violation")
		}
		unchanged(a, o)
		o = write(a, o, "PATCH", "", M{"email": "new@example.com"}).Want(200).Has("email", "new@example.com")
		o = write(a, o, "PATCH", "/lines/"+lineA, M{"metadata": M{"lot": "7"}}).Want(200).Has("lines.0.metadata.lot", "7")
		write(a, o, "PATCH", "", lines(line(M{"metadata": M{"lot": "8"}}))).Want(200).Has("lines.0.metadata.lot", "8")
	}
}
