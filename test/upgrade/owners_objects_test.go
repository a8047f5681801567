package upgrade

import (
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestWhatUsesALinesQuantityOrPriceIsPutBack(t *testing.T) {
	t.Parallel()
	u := upgrade(t, `
		ALTER TABLE order_lines ADD doubled numeric GENERATED ALWAYS AS (quantity * 2) STORED,
			ADD CONSTRAINT house_rule CHECK (quantity <> 777 AND unit_price <> 777);
		CREATE INDEX by_doubled ON order_lines (doubled);
		CREATE INDEX by_price ON order_lines (unit_price) WHERE quantity > 1;
		CREATE VIEW sales AS SELECT order_id, sum(quantity * unit_price) AS worth FROM order_lines GROUP BY order_id;
		CREATE MATERIALIZED VIEW best AS SELECT * FROM sales;
		CREATE UNIQUE INDEX best_id ON best (order_id);
		GRANT SELECT ON sales TO pg_monitor;
		COMMENT ON VIEW sales IS 'by order';
		CREATE VIEW alarm AS SELECT count(*) FROM orderlock_drift;
		CREATE TABLE moves (quantity numeric);
		CREATE FUNCTION note_move() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO moves VALUES (NEW.quantity); RETURN NULL; END';
		CREATE TRIGGER note_move AFTER UPDATE OF quantity ON order_lines FOR EACH ROW WHEN (NEW.quantity <> OLD.quantity) EXECUTE FUNCTION note_move()`)

	order := u.clerk.Post("/orders", M{"currency": "EUR", "lines": []M{{"sku": "A", "quantity": 1, "unit_price": 100}}}).Want(201)
	order = u.clerk.Patch(order.Line(0), M{"quantity": 1.25}, apitest.IfMatch(order.ETag())).Want(200)
	u.clerk.Patch(order.Line(0), M{"quantity": 777}, apitest.IfMatch(order.ETag())).Want(409, "rule_violation")
	u.Exec("REFRESH MATERIALIZED VIEW CONCURRENTLY best")
	got := apitest.Scalar[string](u.Env, `SELECT concat_ws(' ',
		(SELECT trim_scale(worth) FROM best WHERE order_id = $1), (SELECT trim_scale(doubled) FROM order_lines WHERE order_id = $1),
		(SELECT quantity FROM moves), (TABLE alarm), 'by_doubled'::regclass, 'by_price'::regclass,
		has_table_privilege('pg_monitor', 'sales', 'SELECT'), obj_description('sales'::regclass))`, order.Int("id"))
	if want := "125 2.5 1.25 0 by_doubled by_price t by order"; got != want {
		t.Errorf("the owner's objects give %q, want %q", got, want)
	}
}

func TestWhatStopsTheUpgradeIsNamedAndLeavesTheOldSchema(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ add, remove string }{
		"email":     {"ALTER TABLE orders ADD email integer DEFAULT 1; INSERT INTO orders (currency) VALUES ('USD')", "ALTER TABLE orders RENAME email TO mine"},
		"shipments": {"CREATE TABLE shipments ()", "ALTER TABLE shipments RENAME TO parcels"},
		"my_report": {"CREATE VIEW my_report AS SELECT * FROM roots", "DROP VIEW my_report"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, env := loadDump(t, c.add)
			if err := u.migrate(t, env); err == nil || !strings.Contains(u.migrationLog.String(), name) {
				t.Fatalf("the migration ended with %v, and logged:\n%s", err, u.migrationLog)
			}
			if version := apitest.Scalar[int](env, "SELECT max(version_id) FROM goose_db_version"); version != 4 {
				t.Fatalf("the schema is at version %d", version)
			}
			env.Exec(c.remove)
			must(t, u.migrate(t, env))
			clerk := env.Serve().Bearer(u.Token)
			last := "/orders/" + apitest.Scalar[string](env, "SELECT max(id)::text FROM orders")
			clerk.Get(last+"/revisions/1").Want(200).Has("email", "")
		})
	}
}

func TestOldOrdersReadWithTheNewMembersDefaults(t *testing.T) {
	t.Parallel()
	u := upgrade(t)
	u.releaseLeases()
	u.eachAggregate(t, func(t *testing.T, clerk *apitest.Client, aggregate string) {
		t.Helper()
		if !strings.HasPrefix(aggregate, "/orders/") {
			return
		}
		for _, path := range []string{aggregate, aggregate + "/revisions/1"} {
			o := clerk.Get(path).Want(200)
			o.Has("placed_at", o.Get("created_at")).Has("email", "").Has("prices_include_tax", false).Has("tax_rounding", "rate").
				Has("shipping_tax_rate_ppm", 0).Has("rounding", 0).Has("shipments", []M{}).Has("shipment_status", "none").
				Has("payments.*.paid_at", o.Get("payments.*.created_at"))
			if o.Len("lines") > 0 {
				o.Has("lines.0.price_per", 1).Has("lines.0.unit", "").Has("lines.0.discount", 0).Has("lines.0.tax_rate_ppm", nil).Has("lines.0.metadata", M{})
			}
		}
	})
}
