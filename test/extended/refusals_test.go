package extended

import (
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// everything sums up all that a write may change.
const everything = `SELECT concat_ws(E'\n',
	ARRAY(SELECT (id, version, tag, note)::text FROM orders ORDER BY id),
	ARRAY(SELECT (id, version, tag)::text FROM customers ORDER BY id),
	(SELECT md5(string_agg(l::text, '' ORDER BY order_id, id)) FROM order_lines l),
	(SELECT count(*) FROM payments), (SELECT count(*) FROM revisions), (SELECT count(*) FROM idempotency_keys))`

// wantRefused fails the test unless the request breaks the named rule and changes nothing.
func (s *shop) wantRefused(rule string, send func() *response) {
	s.t.Helper()
	before := apitest.Scalar[string](s.Env, everything)
	wantViolation(s.t, send(), rule)
	s.wantSame(everything, before)
}

func wantViolation(t *testing.T, answer *response, rule string) {
	t.Helper()
	if !strings.Contains(answer.Want(409, "rule_violation").Str("detail"), rule) {
		t.Errorf("the detail does not say %q: %v", rule, answer)
	}
}

// forbidden breaks each of the rules below, by its note or by its lines.
var forbidden = M{"note": "bad", "lines": []M{line("BAD"), line("BAD")}}

func TestAnOwnersConstraintRefusesAWrite(t *testing.T) {
	s := open(t)
	s.Exec("CREATE TABLE products (sku text PRIMARY KEY); INSERT INTO products VALUES ('A-1'), ('A-2')")
	const dropFromLines = "ALTER TABLE order_lines DROP CONSTRAINT house_rule"
	for name, c := range map[string]struct{ add, drop string }{
		"CHECK on the root": {"ALTER TABLE orders ADD CONSTRAINT house_rule CHECK (note <> 'bad')", "ALTER TABLE orders DROP CONSTRAINT house_rule"},
		"CHECK on a line":   {"ALTER TABLE order_lines ADD CONSTRAINT house_rule CHECK (sku <> 'BAD')", dropFromLines},
		"UNIQUE on the root": {
			"CREATE UNIQUE INDEX house_rule ON orders (note) WHERE note = 'bad'; INSERT INTO orders (currency, note) VALUES ('USD', 'bad')",
			"DROP INDEX house_rule; DELETE FROM orders WHERE note = 'bad'",
		},
		"UNIQUE on a line":     {"ALTER TABLE order_lines ADD CONSTRAINT house_rule UNIQUE (order_id, sku)", dropFromLines},
		"deferred UNIQUE":      {"ALTER TABLE order_lines ADD CONSTRAINT house_rule UNIQUE (order_id, sku) INITIALLY DEFERRED", dropFromLines},
		"foreign key":          {"ALTER TABLE order_lines ADD CONSTRAINT house_rule FOREIGN KEY (sku) REFERENCES products", dropFromLines},
		"deferred foreign key": {"ALTER TABLE order_lines ADD CONSTRAINT house_rule FOREIGN KEY (sku) REFERENCES products INITIALLY DEFERRED", dropFromLines},
		"NOT NULL": {
			"ALTER TABLE orders ADD house_rule text NOT NULL GENERATED ALWAYS AS (nullif(note, 'bad')) STORED",
			"ALTER TABLE orders DROP house_rule",
		},
	} {
		s.run(name, func(s *shop) {
			s.Exec(c.add)
			defer s.Exec(c.drop)
			s.wantOnlyForbiddenRefused("house_rule")
		})
	}
}

func TestAnOwnersTriggerRefusesAWrite(t *testing.T) {
	s := open(t)
	const (
		message = "the warehouse says no"
		raise   = "RAISE '" + message + "'"
		badNote = " FOR EACH ROW WHEN (NEW.note = 'bad')"
		badLine = " FOR EACH ROW WHEN (NEW.sku = 'BAD')"
	)
	for name, c := range map[string]struct{ when, body, detail string }{
		"raises before the root":   {"BEFORE INSERT OR UPDATE ON orders" + badNote, raise, message},
		"raises after a line":      {"AFTER INSERT OR UPDATE ON order_lines" + badLine, raise, message},
		"raises at commit":         {"AFTER INSERT OR UPDATE ON orders INITIALLY DEFERRED" + badNote, raise, message},
		"raises a check_violation": {"BEFORE INSERT OR UPDATE ON orders" + badNote, raise + " USING ERRCODE = 'check_violation'", message},
		"raises its own SQLSTATE":  {"BEFORE INSERT OR UPDATE ON orders" + badNote, raise + " USING ERRCODE = 'WH001'", message},
		"skips the root":           {"BEFORE INSERT OR UPDATE ON orders" + badNote, "RETURN NULL", "trigger"},
		"skips a line":             {"BEFORE INSERT OR UPDATE ON order_lines" + badLine, "RETURN NULL", "trigger"},
	} {
		s.run(name, func(s *shop) {
			s.trigger("guard", c.when, c.body)
			s.wantOnlyForbiddenRefused(c.detail)
		})
	}
}

// wantOnlyForbiddenRefused sends the forbidden members by each route, and then among other people's writes.
func (s *shop) wantOnlyForbiddenRefused(rule string) {
	customer := s.customer()
	orders := apitest.Together(s.t, 9, func(int) *response { return s.order(M{"customer_id": customer.Int("id")}) })
	both := writes(patchEntry(orders[1], M{"note": "good"}), patchEntry(orders[0], forbidden))
	s.wantRefused(rule, func() *response { return s.first.Post("/orders", apitest.Order(0, forbidden)) })
	s.wantRefused(rule, func() *response { return s.patch(orders[0], forbidden, apitest.Key(s.t.Name())) })
	s.wantRefused(rule, func() *response { return s.first.Post("/transactions", both) })
	s.wantRefused(rule, func() *response { return s.first.Post(pathOf(customer)+"/order-batches", both) })

	// The writes that gather behind the lock go on to share a transaction.
	held := s.Hold("LOCK orders IN SHARE MODE")
	pending := apitest.Go(s.t, func() []*response {
		return apitest.Together(s.t, len(orders), func(i int) *response {
			return s.patch(orders[i], []M{forbidden, {"note": "good"}, sevenMugs(orders[i])}[i%3])
		})
	})
	s.WaitBlocked(1)
	held.Rollback()
	for i, answer := range pending.Wait() {
		want := orders[i]
		if i%3 == 0 {
			wantViolation(s.t, answer, rule)
		} else {
			want = answer.Want(200).Has("version", 2)
		}
		s.first.Get(pathOf(want)).Want(200).Has("", want.Get(""))
	}
}

func TestAnOwnersRuleRefusesOtherKindsOfWrite(t *testing.T) {
	s := open(t)
	s.run("a foreign key keeps a line, its order and a customer", func(s *shop) {
		order, customer := s.order(), s.customer()
		s.Exec(`CREATE TABLE picks (order_id bigint, line_id uuid, CONSTRAINT picked FOREIGN KEY (order_id, line_id) REFERENCES order_lines);
			CREATE TABLE contracts (customer_id bigint CONSTRAINT signed REFERENCES customers);
			INSERT INTO picks SELECT order_id, id FROM order_lines; INSERT INTO contracts SELECT id FROM customers`)
		defer s.Exec("DROP TABLE picks, contracts")
		s.wantRefused("picked", func() *response { return s.first.Delete(order.Line(0), at(order)) })
		s.wantRefused("picked", func() *response { return s.first.Delete(pathOf(order), at(order)) })
		s.wantRefused("signed", func() *response { return s.first.Delete(pathOf(customer), at(customer)) })
	})
	s.run("a required column has no default", func(s *shop) {
		order := s.order()
		s.Exec("ALTER TABLE payments ADD ledger text NOT NULL")
		defer s.Exec("ALTER TABLE payments DROP ledger")
		s.wantRefused("ledger", func() *response {
			return s.first.Post(pathOf(order)+"/payments", M{"kind": "charge", "amount": 1}, at(order))
		})
	})
	for event, send := range map[string]func(s *shop, order *response) *response{
		"DELETE ON orders":      func(s *shop, order *response) *response { return s.first.Delete(pathOf(order), at(order)) },
		"DELETE ON order_lines": func(s *shop, order *response) *response { return s.first.Delete(order.Line(0), at(order)) },
		"UPDATE ON order_lines": func(s *shop, order *response) *response { return s.patch(order, sevenMugs(order)) },
	} {
		s.run("a trigger skips "+event, func(s *shop) {
			order := s.order()
			s.trigger("skip", "BEFORE "+event+" FOR EACH ROW", "RETURN NULL")
			s.wantRefused("trigger", func() *response { return send(s, order) })
			s.wantCurrent(order)
		})
	}
}

func TestIDsImportedWithoutSetval(t *testing.T) {
	s := open(t)
	s.Exec("INSERT INTO orders (id, currency) SELECT n, 'USD' FROM generate_series(1, 500) n")
	s.wantRefused("orders_pkey", func() *response { return s.first.Post("/orders", apitest.Order(1)) })
	s.Exec("SELECT setval(pg_get_serial_sequence('orders', 'id'), 500)")
	s.order().Has("id", 501)
}
