package search_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
)

const csvHeader = "order_id,version,reference,status,payment_status,shipment_status,placed_at,customer_id,email,note,currency," +
	"prices_include_tax,subtotal,discount,shipping,tax,rounding,total,credited,paid,balance," +
	"line_id,sku,name,quantity,shipped_quantity,unit,unit_price,price_per,line_discount,tax_rate_ppm,line_total"

type row map[string]string

// exportCSV returns the rows below the header, and fails unless there are this many.
func (o *office) exportCSV(conditions string, count int) (rows []row) {
	o.t.Helper()
	answer := o.clerk.Get("/orders/export?format=csv" + conditions).Want(200)
	text, marked := bytes.CutPrefix(answer.Body, []byte("\ufeff"))
	table, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil || !marked || len(table) != 1+count || strings.Join(table[0], ",") != csvHeader {
		o.t.Fatalf("want a byte order mark, the header and %d rows, but %v (%v)", count, answer, err)
	}
	for _, cells := range table[1:] {
		r := row{}
		for i, name := range table[0] {
			r[name] = cells[i]
		}
		rows = append(rows, r)
	}
	return rows
}

func (o *office) wantCells(got, want row) {
	o.t.Helper()
	for name, value := range want {
		if got[name] != value {
			o.t.Errorf("%s of order %s is %q, want %q", name, got["order_id"], got[name], value)
		}
	}
}

func TestCSVHasARowForEachLineAndForAnOrderWithout(t *testing.T) {
	o := open(t)
	o.exportCSV("", 0)
	if body := o.fetch("/orders/export"); len(body) > 0 {
		t.Errorf("an export of nothing is %q", body)
	}
	o.clerk.Post("/customers", M{"name": "Mill"}).Want(201)
	order := o.order(M{
		"reference": "R-1", "status": "confirmed", "customer_id": 1, "placed_at": "2024-03-01T09:30:00+01:00",
		"discount": 100, "shipping": 490, "rounding": -2, "tax_rate_ppm": 100000,
		"lines": []M{
			{"sku": "TEA", "quantity": 0.55, "unit": "kg", "unit_price": 400000, "price_per": 100, "discount": 95, "tax_rate_ppm": 100000},
			{"name": "Voucher", "quantity": 1, "unit_price": -5},
		},
		"payments": []M{{"kind": "charge", "amount": 1000}, {"kind": "credit", "amount": 8}},
	})
	o.write(order, "POST", "/shipments", M{"items": []M{{"line_id": order.Str("lines.0.id"), "quantity": 0.25}}}).Want(200)
	o.clerk.Post("/orders", M{"currency": "EUR"}).Want(201)

	rows := o.exportCSV("", 3)
	for _, r := range rows[:2] {
		o.wantCells(r, row{
			"order_id": "1", "version": "2", "reference": "R-1", "status": "confirmed", "payment_status": "partial", "shipment_status": "partial",
			"placed_at": "2024-03-01T08:30:00Z", "customer_id": "1", "currency": "USD", "prices_include_tax": "false", "subtotal": "21.00",
			"discount": "1.00", "shipping": "4.90", "tax": "2.00", "rounding": "-0.02", "total": "26.88", "credited": "0.08", "paid": "10.00", "balance": "16.80",
		})
	}
	o.wantCells(rows[0], row{
		"line_id": order.Str("lines.0.id"), "sku": "TEA", "quantity": "0.55", "shipped_quantity": "0.25", "unit": "kg",
		"unit_price": "4000.00", "price_per": "100", "line_discount": "0.95", "tax_rate_ppm": "100000", "line_total": "21.05",
	})
	o.wantCells(rows[1], row{"sku": "", "name": "Voucher", "quantity": "1", "unit_price": "-0.05", "tax_rate_ppm": "100000", "line_total": "-0.05"})
	o.wantCells(rows[2], row{"order_id": "2", "customer_id": "", "total": "0.00", "line_id": "", "quantity": "", "line_total": ""})

	// A filter picks orders, and not lines.
	o.exportCSV("&sku=TEA", 2)
	o.wantCells(o.exportCSV("&sort=desc", 3)[0], row{"order_id": "2"})
}

func TestCSVAmountsHaveTheDecimalsOfTheirCurrency(t *testing.T) {
	o := open(t)
	for currency, want := range map[string][2]string{
		"JPY": {"9007199254740991", "-7"}, "ISK": {"9007199254740991", "-7"}, "EUR": {"90071992547409.91", "-0.07"},
		"HUF": {"90071992547409.91", "-0.07"}, "IDR": {"90071992547409.91", "-0.07"},
		"KWD": {"9007199254740.991", "-0.007"}, "IQD": {"9007199254740.991", "-0.007"}, "CLF": {"900719925474.0991", "-0.0007"},
	} {
		o.order(M{"currency": currency, "reference": currency, "rounding": -7, "lines": []M{{"sku": "A", "quantity": 1, "unit_price": 1<<53 - 1}}})
		o.wantCells(o.exportCSV("&reference="+currency, 1)[0], row{"currency": currency, "unit_price": want[0], "subtotal": want[0], "rounding": want[1]})
	}
}

func TestUsersTextStaysTextInCSV(t *testing.T) {
	o := open(t)
	formulas := []string{"=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", `=HYPERLINK("a","b")`}
	plain := []string{`say "hello", twice`, "two\n=lines", "Théière 茶 🙂", "a=b", `back\slash`}
	for i, text := range append(formulas, plain...) {
		// A script can put any text in any of these columns.
		o.Exec(`WITH root AS (INSERT INTO orders (reference, email, note, currency) VALUES ($1, $1, $1, $1) RETURNING id)
			INSERT INTO order_lines (order_id, sku, name, unit, quantity, unit_price) SELECT id, $1, $1, $1, 1, -150 FROM root`, text)
		if i < len(formulas) {
			text = "'" + text
		}
		o.wantCells(o.exportCSV("", i+1)[i], row{
			"order_id": fmt.Sprint(i + 1), "reference": text, "email": text, "note": text, "currency": text, "sku": text, "name": text, "unit": text,
			// What is no known currency stays in minor units.
			"unit_price": "-150", "balance": "-150",
		})
	}
}
