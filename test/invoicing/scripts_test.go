package invoicing_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func shipInSQL(items string) string {
	return `INSERT INTO shipments (order_id, carrier, tracking, shipped_at, items)
		VALUES (1, 'DHL', 'T-1', '2024-03-02 13:00+01', '` + items + `')`
}

func itemsOf(quantity string) string {
	return `[{"line_id":"` + lineA + `","quantity":` + quantity + `}]`
}

func TestAScriptWritesEachColumnAsAVersion(t *testing.T) {
	s, a := start(t)
	o := create(a, confirmed, M{"shipping": 499, "tax_rate_ppm": 190_000})
	for _, c := range []struct {
		sql, path string
		want      any
	}{
		{"UPDATE orders SET placed_at = '2024-03-01 00:30+01'", "placed_at", "2024-02-29T23:30:00Z"},
		{"UPDATE orders SET email = 'buyer@example.com'", "email", "buyer@example.com"},
		{"UPDATE orders SET prices_include_tax = true", "prices_include_tax", true},
		{"UPDATE orders SET shipping_tax_rate_ppm = 70000", "shipping_tax_rate_ppm", 70_000},
		{"UPDATE orders SET tax_rounding = 'line'", "tax_rounding", "line"},
		{"UPDATE orders SET rounding = -2", "rounding", -2},
		{"UPDATE order_lines SET quantity = 2.50", "lines.0.quantity", json.Number("2.5")},
		{"UPDATE order_lines SET price_per = 3", "lines.0.price_per", 3},
		{"UPDATE order_lines SET unit = 'kg'", "lines.0.unit", "kg"},
		{"UPDATE order_lines SET discount = 10", "lines.0.discount", 10},
		{"UPDATE order_lines SET tax_rate_ppm = 0", "lines.0.tax_rate_ppm", 0},
		{`UPDATE order_lines SET metadata = '{"lot":"7"}'`, "lines.0.metadata.lot", "7"},
		{"INSERT INTO order_lines (order_id, sku, name, quantity, unit_price) VALUES (1, '', 'Voucher', 1, -100)", "lines.1.total", -100},
		{"INSERT INTO payments (order_id, kind, amount, paid_at) VALUES (1, 'charge', 5, '2024-03-01 12:00Z')", "payments.0.paid_at", "2024-03-01T12:00:00Z"},
		{shipInSQL(itemsOf("1.50")), "lines.0.shipped_quantity", json.Number("1.5")},
		{"UPDATE shipments SET tracking = 'T-2'", "shipments.0.tracking", "T-2"},
		{"DELETE FROM shipments", "shipment_status", "none"},
	} {
		s.Exec(c.sql)
		write(a, o, "PATCH", "", M{"note": "stale"}).Want(412, "version_conflict")
		o = wantExact(t, reload(a, o)).Has(c.path, c.want).Has("version", o.Int("version")+1)
		write(a, o, "PUT", "", o.Body).Want(200).Has("", o.Get(""))
		a.Get(pathOf(o)+"/revisions/"+o.Get("version").(json.Number).String()).Want(200).Has("", o.Get(""))
	}
}

func TestAScriptCannotStoreWhatTheAPICannotRead(t *testing.T) {
	s, a := start(t)
	o := create(a, confirmed)
	conn := s.Conn()
	for _, sql := range []string{
		"UPDATE orders SET tax_rounding = 'total'", "UPDATE orders SET shipping_tax_rate_ppm = -1", "UPDATE orders SET placed_at = 'infinity'",
		"UPDATE order_lines SET quantity = 0", "UPDATE order_lines SET quantity = 'NaN'", "UPDATE order_lines SET quantity = 1000000000.5",
		"UPDATE order_lines SET price_per = 0", "UPDATE order_lines SET discount = -1", `UPDATE order_lines SET metadata = '{"lot":7}'`,
		shipInSQL(`{}`), shipInSQL(`[1]`), shipInSQL(`[{"quantity":1}]`), shipInSQL(`[{"line_id":"A","quantity":1}]`),
		shipInSQL(itemsOf(`"1"`)), shipInSQL(itemsOf("0")), shipInSQL(itemsOf("0.0000001")), shipInSQL(itemsOf("1e400")),
	} {
		_, err := conn.Exec(t.Context(), sql)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != "23514" {
			t.Errorf("%s: got %v, want a check violation", sql, err)
		}
	}
	unchanged(a, o)
}

func TestAnOrderThatAScriptOvershippedCanBeRepaired(t *testing.T) {
	s, a := start(t)
	o := create(a, confirmed)
	s.Exec(shipInSQL(itemsOf("6")))
	o = write(a, reload(a, o), "PATCH", "", M{"note": "checking"}).Want(200)
	write(a, o, "PATCH", "/lines/"+lineA, M{"quantity": 3}).Want(409, "rule_violation")
	o = write(a, o, "PATCH", "/lines/"+lineA, M{"quantity": 5}).Want(200)
	write(a, o, "DELETE", "/shipments/"+o.Str("shipments.0.id"), nil).Want(200).Has("shipment_status", "none")
}
