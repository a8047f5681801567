package extended

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestNoSettingHidesAScript(t *testing.T) {
	s := open(t)
	for _, setting := range []string{"session_replication_role = replica", "orderlock.writer = 'server'"} {
		prefix := "SET LOCAL " + setting + "; "
		s.run(setting+"/edits", func(s *shop) { s.wantEditsVersioned(prefix) })
		s.run(setting+"/customers", func(s *shop) {
			customer := s.customer()
			s.script(customer, prefix+"UPDATE customers SET name = 'Moved' WHERE id = :id")
			s.script(customer, prefix+"UPDATE customer_addresses SET city = 'Bergen' WHERE customer_id = :id")
			s.current(pathOf(customer)).Has("version", 3).Has("name", "Moved").Has("addresses.0.city", "Bergen")
			s.script(customer, prefix+"DELETE FROM customer_addresses WHERE customer_id = :id; DELETE FROM customers WHERE id = :id")
			s.wantDeleted(pathOf(customer))
		})
		s.run(setting+"/lists and statements", func(s *shop) {
			customer := s.customer()
			edited := s.order(M{"customer_id": customer.Int("id")})
			s.script(edited, prefix+"UPDATE orders SET status = 'confirmed', shipping = 499 WHERE id = :id")
			s.script(customer, prefix+`INSERT INTO orders (currency, customer_id, status) VALUES ('USD', :id, 'confirmed');
				INSERT INTO order_lines (order_id, sku, quantity, unit_price) SELECT max(id), 'B', 3, 100 FROM orders`)

			list := s.first.Get(withID(customer, "/orders?status=confirmed&customer_id=:id")).Want(200).Has("items.*.totals.total", []int{2499, 300})
			s.current(fmt.Sprint("/orders/", list.Int("items.1.id"))).Has("version", 1).Has("etag", list.Str("items.1.etag"))
			s.statement(customer).Has("order_count", 2).Has("totals.0.total", 2799)
		})
		s.run(setting+"/leases", func(s *shop) {
			order := s.order()
			s.lease(order)
			_, err := s.Conn().Exec(s.t.Context(), withID(order, prefix+"UPDATE order_lines SET quantity = 9 WHERE order_id = :id"))
			if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != "55P03" {
				s.t.Errorf("got %v, want the lease to refuse the script", err)
			}
			s.wantCurrent(order)
		})
	}
}

// wantEditsVersioned runs each kind of write to an order after the prefix, and expects a version of each.
func (s *shop) wantEditsVersioned(prefix string) {
	order := s.order()
	for i, step := range []struct {
		sql, member string
		want        any
	}{
		{"UPDATE orders SET shipping = 499 WHERE id = :id", "shipping", 499},
		{"UPDATE order_lines SET quantity = 3 WHERE order_id = :id", "lines.*.quantity", []int{3, 3}},
		{"INSERT INTO order_lines (order_id, sku, quantity, unit_price) VALUES (:id, 'B', 1, 1)", "lines.2.sku", "B"},
		{"DELETE FROM order_lines WHERE order_id = :id AND sku = 'A-1'", "lines.*.sku", []string{"A-2", "B"}},
		{"INSERT INTO payments (order_id, kind, amount) VALUES (:id, 'charge', 7)", "totals.paid", 7},
	} {
		s.script(order, prefix+step.sql)
		s.patch(order, M{"note": "stale"}).Want(412, "version_conflict").Has("current_version", i+2).Has("current."+step.member, step.want)
	}
	s.current(pathOf(order))
	// Foreign keys do not cascade in replica mode.
	s.script(order, prefix+"DELETE FROM payments WHERE order_id = :id; DELETE FROM order_lines WHERE order_id = :id; DELETE FROM orders WHERE id = :id")
	s.wantDeleted(pathOf(order))
}

func (s *shop) statement(customer *response) (statement *response) {
	path := s.first.Post(pathOf(customer)+"/statements", nil).Want(202).Location()
	apitest.Eventually(s.t, "the statement", func() bool {
		statement = s.first.Get(path).Want(200)
		return statement.Str("state") == "done"
	})
	return statement
}

func TestARoleCannotPassForTheServer(t *testing.T) {
	s := open(t)
	role := "stock_" + strings.ToLower(rand.Text())
	s.Exec(fmt.Sprintf("CREATE ROLE %[1]s; GRANT SELECT, INSERT, UPDATE, DELETE ON orders, order_lines, payments TO %[1]s", role))
	defer s.Exec(fmt.Sprintf("DROP OWNED BY %[1]s; DROP ROLE %[1]s", role))
	for _, become := range []string{"ROLE", "SESSION AUTHORIZATION"} {
		for _, writer := range []string{"api", "server", "API", ""} {
			s.run(fmt.Sprintf("%s as '%s'", become, writer), func(s *shop) {
				prefix := fmt.Sprintf("SET LOCAL %s %s; SET LOCAL orderlock.writer = '%s'; ", become, role, writer)
				s.wantEditsVersioned(prefix)
				s.Exec(prefix + "INSERT INTO orders (currency) VALUES ('USD')")
				s.current(apitest.Scalar[string](s.Env, "SELECT '/orders/' || max(id) FROM orders")).Has("created_by", "sql:"+role)
			})
		}
	}
}

func TestAScriptThatDeletesALeasedAggregateEndsTheLease(t *testing.T) {
	s := open(t)
	for table, create := range map[string]func(s *shop) *response{
		"orders":    func(s *shop) *response { return s.order() },
		"customers": (*shop).customer,
	} {
		s.run(table, func(s *shop) {
			leased, other := create(s), s.order()
			lease := s.lease(leased)
			remove := withID(leased, fmt.Sprintf("SET LOCAL orderlock.lease_token = '%s'; DELETE FROM %s WHERE id = :id", lease.Str("token"), table))
			s.Hold(remove).Rollback()
			s.second.Get("/leases").Want(200).Has("items.*.id", []int64{lease.Int("id")})

			s.script(other, remove+"; UPDATE orders SET note = 'replaces it' WHERE id = :id")
			s.wantDeleted(pathOf(leased))
			s.second.Get("/leases").Want(200).Has("items", []M{})
			s.current(pathOf(other)).Has("version", 2).Has("note", "replaces it")
		})
	}
}
