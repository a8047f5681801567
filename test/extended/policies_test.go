package extended

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestARuleWorksOrIsRefusedByName(t *testing.T) {
	s := open(t)
	order, other := s.order(), s.order()
	addLine := func() *response { return s.first.Post(pathOf(order)+"/lines", line("B"), at(order)) }
	s.Exec(`CREATE TABLE audit (what text);
		CREATE FUNCTION bump(bigint) RETURNS void LANGUAGE sql AS $$ UPDATE orders SET note = 'bumped' WHERE id = $1 $$;
		CREATE VIEW notes AS SELECT id, note FROM orders`)
	for _, action := range []string{"UPDATE orders SET note = 'bumped' WHERE id = :id", "SELECT bump(:id)", "UPDATE notes SET note = 'bumped' WHERE id = :id"} {
		s.script(other, "CREATE OR REPLACE RULE house_rule AS ON INSERT TO order_lines DO ALSO "+action)
		s.wantRefused("house_rule on order_lines", addLine)
	}

	s.Exec("CREATE OR REPLACE RULE house_rule AS ON INSERT TO order_lines DO ALSO INSERT INTO audit VALUES (NEW.sku)")
	order = s.wantCurrent(addLine().Want(200))
	s.wantSame("SELECT string_agg(what, ',') FROM audit", "B")

	// PostgreSQL cannot apply these two to the server's statements.
	s.Exec("CREATE RULE on_update AS ON UPDATE TO orders DO ALSO INSERT INTO audit VALUES (NEW.status)")
	s.wantRefused("rules", func() *response { return s.patch(order, M{"note": "x"}) })
	s.Exec("CREATE RULE on_delete AS ON DELETE TO orders DO INSTEAD NOTHING")
	s.wantRefused("DELETE", func() *response { return s.first.Delete(pathOf(order), at(order)) })
}

// openAsOwner is open for servers whose role owns the tables and is no superuser, so that policies bind it.
func openAsOwner(t *testing.T) *shop {
	t.Helper()
	t.Parallel()
	env := apitest.On(t, testdb.Empty(t))
	env.Exec(`DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET role = pg_database_owner', current_database()); END $$`)
	env = apitest.On(t, env.DatabaseURL)
	env.Run("migrate")
	return openOn(t, env)
}

func TestRowLevelSecurityLosesNothing(t *testing.T) {
	s := openAsOwner(t)
	order, hidden := s.order(), s.order()
	s.script(hidden, `
		ALTER TABLE order_lines ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
		CREATE POLICY reading ON order_lines FOR SELECT USING (true);
		CREATE POLICY adding ON order_lines FOR INSERT WITH CHECK (sku <> 'BAD');
		CREATE POLICY editing ON order_lines FOR UPDATE USING (sku <> 'A-1')`)
	s.wantRefused("policy", func() *response { return s.first.Patch(order.Line(0), M{"quantity": 5}, at(order)) })
	s.wantRefused("policy", func() *response { return s.first.Delete(order.Line(1), at(order)) })
	s.wantRefused("policy", func() *response { return s.first.Post(pathOf(order)+"/lines", line("BAD"), at(order)) })
	s.wantCurrent(s.first.Patch(order.Line(1), M{"quantity": 5}, at(order)).Want(200))

	s.script(hidden, `ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY hiding ON orders USING (id <> :id)`)
	s.wantDrift()
	s.Run("reconcile")
	s.Exec("ALTER TABLE orders DISABLE ROW LEVEL SECURITY")
	s.wantCurrent(s.patch(hidden, M{"note": "still here"}).Want(200).Has("version", 2))
}

func TestACascadeWithinAnOrderIsPartOfTheWrite(t *testing.T) {
	s := open(t)
	order := s.order()
	s.script(order, `ALTER TABLE order_lines ADD bundle uuid, ADD FOREIGN KEY (order_id, bundle) REFERENCES order_lines (order_id, id) ON DELETE CASCADE;
		UPDATE order_lines SET bundle = (SELECT id FROM order_lines WHERE order_id = :id AND sku = 'A-1') WHERE order_id = :id AND sku = 'A-2'`)
	s.wantCurrent(s.first.Delete(order.Line(0), at(order)).Want(200).Has("version", 2).Has("lines", []M{}))
}

func TestAColumnMayHaveTheNameOfATableOrAnAlias(t *testing.T) {
	s := open(t)
	order, customer := s.order(), s.customer()
	for _, table := range []string{"orders", "order_lines", "payments", "shipments", "customers", "customer_addresses"} {
		for _, column := range append(strings.Fields("a c l o p r s new old edited changes parent objects root_id"), table) {
			s.Exec(fmt.Sprintf("ALTER TABLE %s ADD %s integer", table, pgx.Identifier{column}.Sanitize()))
		}
	}
	order = s.wantCurrent(s.patch(order, M{"note": "x", "lines": []M{linesOf(order)[1], line("B")}}).Want(200))
	order = s.wantCurrent(s.first.Patch(order.Line(0), M{"quantity": 5}, at(order)).Want(200))
	address := apitest.At[[]M](customer, "addresses")[0]
	address["city"] = "Bergen"
	customer = s.wantCurrent(s.patch(customer, M{"addresses": []M{address}}).Want(200))
	s.first.Post("/transactions", writes(patchEntry(order, M{"note": "y"}), patchEntry(s.order(), M{"note": "y"}), patchEntry(customer, M{"name": "y"}))).Want(200)
	s.script(order, "UPDATE order_lines SET quantity = 7 WHERE order_id = :id; UPDATE customer_addresses SET city = 'Oslo'")
	s.current(pathOf(order)).Has("lines.*.quantity", []int{7, 7})
	s.current(pathOf(customer)).Has("addresses.0.city", "Oslo")
	s.wantDrift()
}

func TestALeaseKeepsTheModifierFromATrigger(t *testing.T) {
	s := open(t)
	order := s.order()
	s.trigger("stamp", "BEFORE UPDATE ON orders FOR EACH ROW", "NEW.modified_at := now(); NEW.modified_by := 'trigger'")
	s.lease(order)
	s.wantCurrent(order)
	s.newServer().Get(pathOf(order)).Has("", order.Object())
}

func TestATriggerThatMeetsALeaseNamesIt(t *testing.T) {
	s := open(t)
	order, leased := s.order(), s.order()
	s.lease(leased)
	s.trigger("bump", "AFTER INSERT ON order_lines FOR EACH ROW", withID(leased, "UPDATE orders SET note = 'bumped' WHERE id = :id"))
	if detail := s.first.Post(pathOf(order)+"/lines", line("B"), at(order)).Want(423, "busy").Str("detail"); !strings.Contains(detail, "is leased to clerk-a") {
		t.Errorf("the detail does not name the lease: %s", detail)
	}
	s.wantCurrent(order)
}
