package invoicing_test

import (
	"encoding/json"
	"testing"
)

// These are bad as a delta too, which unlike a quantity may be 0 or less.
var badQuantities = []any{
	json.Number("1.0000001"), json.Number("1e400"), json.Number("1e-400"), json.Number("1e-7"), json.Number("1000000000.5"),
	json.Number("9007199254740992"), json.Number("1e99999999999999999999"), "2", true,
}

var badTimes = []any{"2024-03-01T12:00:00", "2024-03-01", "2024-02-30T12:00:00Z", "0000-01-01T00:00:00+01:00", "9999-12-31T23:59:59-01:00", "", 1709294400}

func TestABadLineIsRefusedByName(t *testing.T) {
	_, a := start(t)
	o := create(a)
	for name, values := range map[string][]any{
		"quantity":     append([]any{0, json.Number("-0.0"), -1, json.Number("-0.5")}, badQuantities...),
		"unit_price":   {json.Number("12.5"), json.Number("1e400"), json.Number("-9007199254740992")},
		"price_per":    {0, -1, json.Number("1e400"), "1"},
		"discount":     {-1, json.Number("0.5")},
		"tax_rate_ppm": {-1, 1_000_001, json.Number("0.19")},
		"unit":         {1, "a\x00"},
		"metadata":     {"text"},
		"sku":          {"", "  "},
	} {
		for _, value := range values {
			bad := M{name: value}
			wantInvalid(t, a.Post("/orders", order(lines(line(bad)))), "/lines/0/"+name)
			wantInvalid(t, write(a, o, "PUT", "", order(lines(line(bad)))), "/lines/0/"+name)
			wantInvalid(t, merge(a, o, lines(line(bad))), "/patch/lines/0/"+name)
			wantInvalid(t, write(a, o, "PATCH", "/lines/"+lineA, bad), "/"+name)
			wantInvalid(t, write(a, o, "POST", "/lines", line(bad, M{"id": lineB})), "/"+name)
		}
	}
	wantInvalid(t, write(a, o, "POST", "/lines", M{"quantity": 1, "unit_price": 1}), "/sku")
	for _, delta := range badQuantities {
		wantInvalid(t, write(a, o, "POST", "/lines/"+lineA+"/adjustments", M{"delta": delta}), "/delta")
	}
	unchanged(a, o)
	a.Get("/orders").Has("items.*.id", []int64{o.Int("id")})
}

func TestAnAdjustmentCannotLeaveABadQuantity(t *testing.T) {
	_, a := start(t)
	o := create(a, lines(line(M{"quantity": json.Number("999999999.5"), "unit_price": 1})))
	for _, delta := range []json.Number{"1", "-999999999.5", "9007199254740991"} {
		if r := write(a, o, "POST", "/lines/"+lineA+"/adjustments", M{"delta": delta}); r.Status != 409 && r.Status != 422 {
			t.Errorf("want a refusal of %s, but %v", delta, r)
		}
	}
	write(a, o, "POST", "/lines/"+lineA+"/adjustments", `{"delta":0.5}`).Want(200).Has("lines.0.quantity", 1_000_000_000)
}

func TestABadOrderMemberIsRefusedByName(t *testing.T) {
	_, a := start(t)
	o := create(a)
	for name, values := range map[string][]any{
		"placed_at":             badTimes,
		"email":                 {1},
		"prices_include_tax":    {"true", 1},
		"shipping_tax_rate_ppm": {-1, 1_000_001},
		"tax_rounding":          {"total", "", "LINE"},
		"rounding":              {json.Number("0.5"), json.Number("-1e400")},
	} {
		for _, value := range values {
			wantInvalid(t, a.Post("/orders", order(M{name: value})), "/"+name)
			wantInvalid(t, write(a, o, "PATCH", "", M{name: value}), "/"+name)
		}
	}
	for _, value := range badTimes {
		wantInvalid(t, write(a, o, "POST", "/payments", with(payment("charge", 1), M{"paid_at": value})), "/paid_at")
	}
	unchanged(a, o)
	a.Get("/orders").Has("items.*.id", []int64{o.Int("id")})
}

func TestABadShipmentIsRefusedByName(t *testing.T) {
	_, a := start(t)
	o := create(a, confirmed)
	refused := func(body M, path string) {
		t.Helper()
		wantInvalid(t, write(a, o, "POST", "/shipments", body), path)
		wantInvalid(t, a.Post("/orders", order(confirmed, M{"shipments": []M{body}})), "/shipments/0"+path)
	}
	item := M{"line_id": lineA, "quantity": 1}
	refused(shipment(lineB, 1), "/items/0/line_id")
	refused(shipment("A", 1), "/items/0/line_id")
	refused(M{"items": []M{item, item}}, "/items/1/line_id")
	refused(M{"items": []M{{"line_id": lineA}}}, "/items/0/quantity")
	refused(M{"items": []M{}}, "/items")
	refused(M{"carrier": "DHL"}, "/items")
	for _, quantity := range append([]any{0, -1}, badQuantities...) {
		refused(shipment(lineA, quantity), "/items/0/quantity")
	}
	for _, value := range badTimes {
		refused(with(shipment(lineA, 1), M{"shipped_at": value}), "/shipped_at")
	}
	unchanged(a, o)
	a.Get("/orders").Has("items.*.id", []int64{o.Int("id")})
}
