package extended

import (
	"fmt"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// withoutTriggers runs SQL with the triggers disabled, and then gives each the mode that it had.
func (s *shop) withoutTriggers(sql string, args ...any) {
	s.t.Helper()
	const alter = `SELECT string_agg(format('ALTER TABLE %%s %%s TRIGGER %%I;', tgrelid::regclass, %s, tgname), '')
		FROM pg_trigger WHERE NOT tgisinternal AND tgenabled <> 'D'`
	disable := apitest.Scalar[string](s.Env, fmt.Sprintf(alter, "'DISABLE'"))
	enable := apitest.Scalar[string](s.Env, fmt.Sprintf(alter,
		"CASE tgenabled WHEN 'A' THEN 'ENABLE ALWAYS' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE' END"))
	held := s.Hold(disable)
	held.Exec(sql, args...)
	held.Exec(enable)
	held.Commit()
}

func (s *shop) wantDrift(paths ...string) {
	s.t.Helper()
	got := apitest.Scalar[[]string](s.Env, "SELECT ARRAY(SELECT format('/%ss/%s', kind, id) FROM orderlock_drift)")
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(paths))) {
		s.t.Errorf("orderlock_drift lists %v, want %v", got, paths)
	}
}

func TestAWriteKeepsWhatTheTriggersDidNotSee(t *testing.T) {
	s := open(t)
	for name, c := range map[string]struct {
		sql, member string
		want        any
	}{
		"the root":       {"UPDATE orders SET shipping = 499 WHERE id = $1", "shipping", 499},
		"the lines":      {"UPDATE order_lines SET quantity = 9 WHERE order_id = $1", "lines.*.quantity", []int{9, 9}},
		"a new line":     {"INSERT INTO order_lines (order_id, sku, quantity, unit_price) VALUES ($1, 'B', 1, 1)", "lines.*.sku", []string{"A-1", "A-2", "B"}},
		"a removed line": {"DELETE FROM order_lines WHERE order_id = $1 AND sku = 'A-2'", "lines.*.sku", []string{"A-1"}},
	} {
		for _, cached := range []bool{true, false} {
			s.run(fmt.Sprintf("%s/cached=%t", name, cached), func(s *shop) {
				order, server := s.order(), s.second
				if cached {
					server = s.first
				}
				s.withoutTriggers(c.sql, order.Int("id"))
				s.wantDrift(pathOf(order))

				noted := server.Patch(pathOf(order), M{"note": "call first"}, at(order)).Want(200)
				server.Patch(order.Line(0), M{"name": "Cup"}, at(noted)).Want(200)
				s.Run("reconcile")
				s.current(pathOf(order)).Has(c.member, c.want).Has("note", "call first").Has("lines.0.name", "Cup")
			})
		}
	}
}

func TestReconcileRecordsWhatTheTriggersDidNotSee(t *testing.T) {
	s := open(t)
	updated, relined, paid, leased, deleted, untouched := s.order(), s.order(), s.order(), s.order(), s.order(), s.order()
	moved, closed := s.customer(), s.customer()
	lease := s.lease(leased)
	const inserted = "/orders/900"
	s.withoutTriggers(withID(updated, "UPDATE orders SET shipping = 499 WHERE id = :id;") +
		withID(relined, "DELETE FROM order_lines WHERE order_id = :id AND sku = 'A-1';") +
		withID(paid, "INSERT INTO payments (order_id, kind, amount) VALUES (:id, 'charge', 7);") +
		withID(leased, "UPDATE order_lines SET quantity = 9 WHERE order_id = :id;") +
		withID(deleted, "DELETE FROM orders WHERE id = :id;") +
		withID(moved, "UPDATE customer_addresses SET city = 'Bergen' WHERE customer_id = :id;") +
		withID(closed, "DELETE FROM customers WHERE id = :id;") +
		`INSERT INTO orders (id, currency) VALUES (900, 'USD');
		INSERT INTO order_lines (order_id, sku, quantity, unit_price) VALUES (900, 'B', 3, 100)`)
	s.wantDrift(pathOf(updated), pathOf(relined), pathOf(paid), pathOf(leased), pathOf(deleted), pathOf(moved), pathOf(closed), inserted)

	s.Run("reconcile")
	s.wantDrift()
	s.current(pathOf(updated)).Has("version", 2).Has("shipping", 499)
	s.wantPaths(pathOf(updated), "/shipping")
	s.patch(updated, M{"shipping": 1}).Want(412, "version_conflict")
	s.current(pathOf(relined)).Has("version", 2).Has("lines.*.sku", []string{"A-2"})
	s.wantPaths(pathOf(relined), linePath(relined, 0))
	s.current(pathOf(paid)).Has("version", 2).Has("totals.paid", 7)
	s.current(pathOf(leased)).Has("version", 2).Has("lines.*.quantity", []int{9, 9})
	s.second.Get("/leases").Has("items.*.id", []int64{lease.Int("id")})
	s.current(pathOf(moved)).Has("version", 2).Has("addresses.0.city", "Bergen")
	s.current(inserted).Has("totals.total", 300)
	s.first.Get(inserted+"/revisions").Has("items.*.action", []string{"created"})
	s.wantDeleted(pathOf(deleted))
	s.wantDeleted(pathOf(closed))
	s.wantCurrent(untouched)

	before := apitest.Scalar[string](s.Env, everything)
	s.Run("reconcile")
	s.wantSame(everything, before)
}

func TestACorruptRevisionStopsNoList(t *testing.T) {
	s := open(t)
	for _, garbage := range []string{"garbage", `{"lines": 7, "shipping": "free"}`} {
		for _, version := range []int{1, 2} {
			s.run(fmt.Sprint(garbage, " in version ", version), func(s *shop) {
				order := s.order()
				s.script(order, "UPDATE orders SET note = 'second' WHERE id = :id")
				s.script(order, "UPDATE order_lines SET quantity = 3 WHERE order_id = :id")
				s.withoutTriggers("UPDATE revisions SET root = $1, paths = NULL WHERE kind = 'order' AND id = $2 AND version = $3",
					garbage, order.Int("id"), version)
				later := s.order()

				s.second.Get(pathOf(order)+"/revisions").Want(200).Has("items.*.version", []int{1, 2, 3})
				s.second.Get(withID(order, "/changes?order_id=:id")).Want(200).Has("items.*.version", []int{1, 2, 3})
				s.wantCurrent(later)
				s.wantCurrent(s.patch(s.current(pathOf(order)), M{"shipping": 499}).Want(200))
				s.wantPaths(pathOf(order), "/shipping")
			})
		}
	}
}

func TestAWriteIsNeverDecidedOnWhatALoadHasReplaced(t *testing.T) {
	s := open(t)
	order := s.order(M{"note": "mine"})
	s.withoutTriggers(withID(order, `DELETE FROM order_lines WHERE order_id = :id AND sku = 'A-1'`))
	s.first.Patch(order.Line(0), M{"quantity": 5}, at(order)).Want(404)

	s.withoutTriggers(withID(order, `UPDATE orders SET metadata = '{"erp": "1"}' WHERE id = :id`))
	order = s.patch(order, M{"metadata": M{"b": "2"}}).Want(200).Has("metadata", M{"erp": "1", "b": "2"})

	s.Exec("ALTER TABLE orders DISABLE TRIGGER USER")
	order = s.patch(order, M{"shipping": 1}).Want(200)
	s.script(order, "UPDATE orders SET note = 'loaded' WHERE id = :id")
	s.first.Get(pathOf(order)).Has("note", "loaded")
	s.Run("reconcile")
}

func TestAnOrderLoadedWithoutTriggersHasAHistoryFromItsFirstEdit(t *testing.T) {
	s := open(t)
	s.withoutTriggers("INSERT INTO orders (id, currency) VALUES (900, 'USD')")
	edited := s.patch(s.first.Get("/orders/900").Want(200), M{"note": "x"}).Want(200)
	s.second.Get("/orders/900/revisions/2").Want(200).Has("", edited.Object())
	s.wantDrift()
}

func TestAnEmptyMetadataValueCountsAsDrift(t *testing.T) {
	s := open(t)
	order := s.order(M{"metadata": M{"k": ""}})
	s.withoutTriggers("UPDATE orders SET metadata = '{}'")
	s.wantDrift(pathOf(order))
	s.Run("reconcile")
	s.wantPaths(pathOf(order), "/metadata/k")
}
