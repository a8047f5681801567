package search_test

import (
	"fmt"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestASearchSeesAScriptAsSoonAsItCommits(t *testing.T) {
	o := open(t)
	order := o.order()
	for _, step := range []struct{ sql, finds, misses string }{
		{"INSERT INTO payments (order_id, kind, amount) VALUES (1, 'charge', 400)", "payment_status=partial", "payment_status=unpaid"},
		{"UPDATE order_lines SET unit_price = 200", "payment_status=paid&status=draft", "payment_status=partial&status=draft"},
		{"UPDATE orders SET discount = 1", "payment_status=overpaid", "payment_status=paid"},
		{"INSERT INTO payments (order_id, kind, amount) VALUES (1, 'refund', 400)", "payment_status=refunded", "payment_status=overpaid"},
		{"DELETE FROM payments", "payment_status=unpaid", "payment_status=refunded"},
		{"UPDATE order_lines SET sku = 'B-2'", "sku=B-2", "sku=A-1"},
		{"UPDATE orders SET status = 'confirmed'", "status=confirmed", "status=draft"},
		{`UPDATE orders SET metadata = '{"k": "1"}'`, "metadata_key=k&metadata_value=1", "metadata_key=k&metadata_value=2"},
		{`UPDATE orders SET metadata = '{"k": "2"}'`, "metadata_key=k&metadata_value=2", "metadata_key=k&metadata_value=1"},
		{"UPDATE orders SET placed_at = '2020-01-01Z'", "placed_before=2021-01-01", "placed_from=2021-01-01"},
		{"INSERT INTO customers (name) VALUES ('Mill'); UPDATE orders SET customer_id = 1", "q=mill", "q=yard"},
		{"UPDATE customers SET name = 'Yard'", "q=yard", "q=mill"},
		{"SET LOCAL session_replication_role = replica; UPDATE orders SET email = 'till@example.com'", "q=till", "q=mill"},
	} {
		// The export comes first, so that no list has brought anything up to date for it.
		o.Exec(step.sql)
		o.clerk.Get("/orders/export?"+step.finds).Want(200).Has("id", 1)
		o.wantFound("/orders?"+step.finds, order)
		o.wantFound("/orders?" + step.misses)
	}
}

func TestASearchNeitherSeesNorWaitsForAnOpenTransaction(t *testing.T) {
	o := open(t)
	order := o.order()
	o.Exec("INSERT INTO payments (order_id, kind, amount) VALUES (1, 'charge', 400)")
	script := o.Hold("INSERT INTO payments (order_id, kind, amount) VALUES (1, 'charge', 600)")
	o.clerk.Get("/orders?payment_status=partial").Want(200).Has("items.*.totals.paid", []int{400})
	o.wantFound("/orders?payment_status=paid,unpaid")
	script.Commit()
	o.wantFound("/orders?payment_status=paid", order)
}

func TestASearchSeesALargeScriptWhole(t *testing.T) {
	o := open(t)
	o.Exec(`INSERT INTO orders (currency) SELECT 'EUR' FROM generate_series(1, 1200);
		INSERT INTO payments (order_id, kind, amount) SELECT id, 'charge', 1 FROM orders WHERE id % 100 > 0`)
	if ids := o.listIDs("/orders?payment_status=unpaid&sort=desc"); len(ids) != 12 {
		t.Errorf("the unpaid orders are %v, want each hundredth", ids)
	}
}

func TestASearchSeesWhatAnOwnersTriggerAndReconcileRecord(t *testing.T) {
	o := open(t)
	order := o.order()
	o.Exec(`CREATE FUNCTION pay() RETURNS trigger LANGUAGE plpgsql AS
			$$ BEGIN INSERT INTO payments (order_id, kind, amount) VALUES (NEW.id, 'charge', 1000); RETURN NEW; END $$;
		CREATE TRIGGER pay AFTER UPDATE ON orders FOR EACH ROW WHEN (NEW.note <> OLD.note) EXECUTE FUNCTION pay()`)
	o.wantTotals(o.write(order, "PATCH", "", M{"note": "prepaid"}).Want(200).Has("payment_status", "paid"), 2)
	o.wantFound("/orders?payment_status=paid", order)

	o.Exec("ALTER TABLE order_lines DISABLE TRIGGER USER; UPDATE order_lines SET quantity = 3, sku = 'B-2'; ALTER TABLE order_lines ENABLE TRIGGER USER")
	o.Run("reconcile")
	o.wantFound("/orders?payment_status=partial&sku=B-2", order)
}

const totalsRow = `SELECT coalesce((SELECT concat_ws(' ', version, subtotal, tax, total, credited, paid, balance, payment_status, shipment_status)
	FROM order_totals WHERE order_id = $1), 'no row')`

// wantTotals fails unless order_totals holds what an answer showed, and the version at which that last changed.
func (o *office) wantTotals(order *response, version int) {
	o.t.Helper()
	want := fmt.Sprint(version)
	for _, path := range []string{
		"totals.subtotal", "totals.tax", "totals.total", "totals.credited", "totals.paid", "totals.balance", "payment_status", "shipment_status",
	} {
		want += fmt.Sprint(" ", order.Get(path))
	}
	if got := apitest.Scalar[string](o.Env, totalsRow, order.Int("id")); got != want {
		o.t.Errorf("order_totals has %q, want %q", got, want)
	}
}

func TestOrderTotalsAreCurrentAfterEachWriteOfTheAPI(t *testing.T) {
	o := open(t)
	order := o.order(M{"tax_rate_ppm": 190000, "status": "confirmed"})
	o.wantTotals(order, 1)
	for _, step := range []struct {
		method, below string
		body          M
		changedAt     int
	}{
		{"PATCH", "", M{"note": "changes no sum"}, 1},
		{"PATCH", "", M{"shipping": 500}, 3},
		{"POST", "/lines", M{"sku": "B-2", "quantity": 0.5, "unit_price": 333}, 4},
		{"POST", "/payments", M{"kind": "charge", "amount": 100}, 5},
		{"POST", "/payments", M{"kind": "credit", "amount": 50}, 6},
		{"POST", "/shipments", M{"items": []M{{"line_id": order.Str("lines.0.id"), "quantity": 1}}}, 7},
		{"POST", "/merge", M{"base_etag": "7", "patch": M{"discount": 10}}, 8},
		{"POST", "/revisions/3/revert", M{}, 9},
	} {
		order = o.write(order, step.method, step.below, step.body).Want(200)
		o.wantTotals(order, step.changedAt)
	}

	draft := o.order()
	o.clerk.Post("/transactions", M{"writes": []M{
		{"method": "PATCH", "path": "/orders/1", "if_match": order.ETag(), "body": M{"rounding": 2}},
		{"method": "DELETE", "path": draft.Location(), "if_match": draft.ETag()},
	}}).Want(200)
	o.wantTotals(o.clerk.Get("/orders/1").Want(200), 10)
	if row := apitest.Scalar[string](o.Env, totalsRow, draft.Int("id")); row != "no row" {
		t.Errorf("a deleted order has the totals %q", row)
	}
}

func TestOrderTotalsFollowScriptsUnasked(t *testing.T) {
	o := open(t)
	for _, step := range []struct{ sql, want string }{
		{`INSERT INTO orders (id, currency, tax_rate_ppm) VALUES (7, 'EUR', 100000);
			INSERT INTO order_lines (order_id, sku, quantity, unit_price) VALUES (7, 'A', 2, 500)`, "1 1000 100 1100 0 0 1100 unpaid none"},
		{"INSERT INTO payments (order_id, kind, amount) VALUES (7, 'charge', 1100)", "2 1000 100 1100 0 1100 0 paid none"},
		{"DELETE FROM orders", "no row"},
	} {
		o.Exec(step.sql)
		apitest.Eventually(t, "order_totals to hold "+step.want, func() bool { return apitest.Scalar[string](o.Env, totalsRow, 7) == step.want })
	}

	// This write changes no sum itself, and must not hide that the script before it did.
	order := o.order()
	o.Exec("UPDATE orders SET shipping = 5")
	o.clerk.Patch(order.Location(), M{"note": "after the script"}, apitest.IfMatch(`"2"`)).Want(200)
	apitest.Eventually(t, "the script's shipping to be counted", func() bool {
		return apitest.Scalar[int](o.Env, "SELECT total FROM order_totals") == 1005
	})
}
