package api_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestScriptMakesOneVersionPerTransaction(t *testing.T) {
	s, a := start(t)
	role := apitest.Scalar[string](s.Env, "SELECT session_user::text")
	for name, c := range map[string]struct {
		sql     string
		version int
	}{
		"every line":        {"UPDATE order_lines SET quantity = quantity + 1 WHERE order_id = :id", 2},
		"new line":          {"INSERT INTO order_lines (order_id, sku, quantity, unit_price) VALUES (:id, 'B', 1, 1)", 2},
		"no lines":          {"DELETE FROM order_lines WHERE order_id = :id", 2},
		"payment":           {"INSERT INTO payments (order_id, kind, amount) VALUES (:id, 'charge', 1)", 2},
		"root and children": {"UPDATE orders SET note = 'x' WHERE id = :id; DELETE FROM order_lines WHERE order_id = :id", 2},
		"own bookkeeping":   {"UPDATE orders SET version = 1, modified_by = 'clerk-b', note = 'x' WHERE id = :id", 2},
		"savepoints": {`BEGIN; SAVEPOINT a; UPDATE orders SET note = 'x' WHERE id = :id; RELEASE a;
			SAVEPOINT b; UPDATE orders SET note = 'y' WHERE id = :id; ROLLBACK TO b; COMMIT`, 2},
		"staging tables of the same names": {`CREATE TEMP TABLE order_lines (LIKE order_lines) ON COMMIT DROP;
			CREATE TEMP TABLE orders (LIKE orders) ON COMMIT DROP; UPDATE public.order_lines SET quantity = 7 WHERE order_id = :id`, 2},
		"immediate constraints": {"SET CONSTRAINTS ALL IMMEDIATE; UPDATE order_lines SET quantity = 7 WHERE order_id = :id", 3},
		"two transactions":      {"BEGIN; UPDATE orders SET note = 'x' WHERE id = :id; COMMIT; UPDATE orders SET note = 'y' WHERE id = :id", 3},
		"rolled back":           {"BEGIN; SAVEPOINT a; UPDATE orders SET note = 'x' WHERE id = :id; ROLLBACK TO a; COMMIT", 1},
		"same values":           {"UPDATE orders SET note = note; UPDATE order_lines SET quantity = quantity", 1},
	} {
		t.Run(name, func(t *testing.T) {
			a := a.For(t)
			order := create(a)
			s.Exec(strings.ReplaceAll(c.sql, ":id", fmt.Sprint(order.Int("id"))))
			a.Get(order.Location()+"/revisions?sort=desc").Has("items.0.version", c.version)
			if r := a.Patch(order.Location(), M{"note": "mine"}, at(order)); c.version == 1 {
				r.Want(200)
			} else {
				r.Want(412, "version_conflict").Has("modified_by", "sql:"+role).Has("current_version", c.version)
			}
		})
	}
}

func TestScriptCreatesAndDeletes(t *testing.T) {
	s, a := start(t)
	s.Exec(`SET LOCAL orderlock.actor = 'import';
		INSERT INTO customers (name) VALUES ('Acme'); INSERT INTO orders (currency, customer_id) VALUES ('USD', 1);
		INSERT INTO order_lines (order_id, sku, quantity, unit_price) VALUES (1, 'A', 2, 50)`)
	order := a.Get("/orders/1").Want(200).Has("version", 1).Has("created_by", "import").Has("totals.total", 100)
	s.Exec("INSERT INTO customer_addresses (customer_id, city) VALUES (1, 'Oslo')")
	a.Get("/customers/1").Has("version", 2).Has("addresses.0.city", "Oslo")
	s.Exec("SET LOCAL orderlock.actor = 'cleanup'; DELETE FROM orders")
	a.Patch("/orders/1", M{"note": "x"}, at(order)).Want(410, "deleted").Has("modified_by", "cleanup")
	a.Get("/orders/1/revisions").Has("items.*.action", []string{"created", "deleted"})
}

func TestScriptNeedsRightsOnlyOnWhatItEdits(t *testing.T) {
	s, a := start(t)
	order := create(a)
	role := "stock_" + strings.ToLower(rand.Text())
	s.Exec(fmt.Sprintf("CREATE ROLE %[1]s; GRANT %[1]s TO CURRENT_USER; GRANT SELECT, UPDATE ON order_lines TO %[1]s", role))
	defer s.Exec(fmt.Sprintf("DROP OWNED BY %[1]s; DROP ROLE %[1]s", role))
	s.Exec("SET LOCAL ROLE " + role + "; UPDATE order_lines SET quantity = quantity + 1")
	a.Delete(order.Location(), at(order)).Want(412).Has("modified_by", "sql:"+role)
}

func TestScriptCannotLoseHistoryOrStoreTheUnreadable(t *testing.T) {
	s, a := start(t)
	order, conn := create(a), s.Conn()
	for state, scripts := range map[string][]string{
		"23001": {
			"TRUNCATE orders CASCADE", "TRUNCATE order_lines", "TRUNCATE payments", "TRUNCATE customer_addresses", "TRUNCATE revisions",
			"DELETE FROM revisions", "UPDATE revisions SET modified_by = 'x'", "UPDATE orders SET id = 9",
		},
		"55000": {"SET LOCAL orderlock.lease_token = 'gone'; UPDATE orders SET note = 'x'"},
		"23514": {
			"UPDATE orders SET status = 'lost'", `UPDATE orders SET metadata = '{"k":1}'`, `UPDATE orders SET metadata = '{"k":["v"]}'`,
			`UPDATE orders SET billing_address = '{"town":"x"}'`, "UPDATE order_lines SET quantity = 0",
		},
	} {
		for _, sql := range scripts {
			if _, err := conn.Exec(t.Context(), sql); postgres.SQLState(err) != state {
				t.Errorf("%s: got %v, want SQLSTATE %s", sql, err, state)
			}
		}
	}
	unchanged(a, order)
}

func TestOrderOverpaidByAScriptCanBeRepaired(t *testing.T) {
	s, a := start(t)
	path := create(a).Location()
	s.Exec("INSERT INTO payments (order_id, kind, amount) VALUES (1, 'charge', 2500)")
	a.Get("/orders").Has("items.0.totals.balance", -500)
	r := a.Patch(path, M{"note": "overpaid"}, at(a.Get(path))).Want(200)
	a.Post(path+"/payments", M{"kind": "charge", "amount": 1}, at(r)).Want(409, "rule_violation")
	r = a.Post(path+"/payments", M{"kind": "refund", "amount": 200}, at(r)).Want(200)
	a.Post(path+"/payments", M{"kind": "refund", "amount": 300}, at(r)).Want(200).Has("totals.balance", 0)
}

func TestDriftShowsWritesThatWentAroundTheTriggers(t *testing.T) {
	s, a := start(t)
	create(a)
	s.Exec("ALTER TABLE order_lines DISABLE TRIGGER USER; UPDATE order_lines SET quantity = 9; ALTER TABLE order_lines ENABLE TRIGGER USER")
	if n := apitest.Scalar[int](s.Env, "SELECT count(*) FROM orderlock_drift"); n != 1 {
		t.Errorf("%d aggregates have drifted, want 1", n)
	}
	s.Exec("UPDATE orders SET version = version + 1 WHERE id IN (SELECT id FROM orderlock_drift WHERE kind = 'order')")
	a.Get("/orders/1").Has("version", 2).Has("lines.*.quantity", []int{9, 9})
}

func TestScriptsThatOverlapMakeAVersionEach(t *testing.T) {
	s, a := start(t)
	order := create(a)
	first := s.Hold("UPDATE order_lines SET quantity = 3 WHERE sku = 'A-1'")
	second := apitest.Go(t, func() *apitest.Held { return s.Hold("UPDATE order_lines SET quantity = 4 WHERE sku = 'A-2'") })
	s.WaitBlocked(1)
	first.Commit()
	second.Wait().Commit()
	a.Get(order.Location()+"/revisions/2").Has("lines.*.quantity", []int{3, 2})
	a.Get(order.Location()).Has("version", 3).Has("lines.*.quantity", []int{3, 4})
}

func TestARoleWithoutGrantsCannotBorrowTheTriggers(t *testing.T) {
	s, a := start(t)
	order := create(a)
	const open = `SELECT count(*) FROM pg_proc
		WHERE prosecdef AND pronamespace = current_schema()::regnamespace AND has_function_privilege('public', oid, 'EXECUTE')`
	if n := apitest.Scalar[int](s.Env, open); n != 0 {
		t.Errorf("%d SECURITY DEFINER functions are open to PUBLIC", n)
	}
	role := "guest_" + strings.ToLower(rand.Text())
	s.Exec(fmt.Sprintf("CREATE ROLE %[1]s; GRANT %[1]s TO CURRENT_USER", role))
	defer s.Exec("DROP ROLE " + role)
	_, err := s.Conn().Exec(t.Context(), "SET LOCAL ROLE "+role+`; CREATE TEMP TABLE mine (order_id bigint);
		CREATE TRIGGER borrowed AFTER INSERT ON mine FOR EACH ROW EXECUTE FUNCTION touch_root('orders', 'order_id');
		INSERT INTO mine VALUES (1)`)
	if postgres.SQLState(err) != "42501" {
		t.Errorf("got %v, want permission to be denied", err)
	}
	unchanged(a, order)
}
