package extended

import (
	"fmt"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// addColumns gives every table columns of awkward types, some named like members of the API.
func (s *shop) addColumns() {
	s.Exec("CREATE DOMAIN bin AS text NOT NULL DEFAULT 'none'")
	for table, total := range map[string]string{
		"orders": "shipping / 100.0", "order_lines": "quantity * unit_price / 100.0", "payments": "amount / 100.0",
		"customers": "tax_rate_ppm / 100.0", "customer_addresses": "length(city) / 100.0",
	} {
		s.Exec(fmt.Sprintf(`ALTER TABLE %s ADD bin bin, ADD details json, ADD etag integer, ADD totals point,
			ADD total numeric GENERATED ALWAYS AS (%s) STORED`, table, total))
	}
	s.Exec(`CREATE TABLE picks (order_id bigint, line_id uuid, FOREIGN KEY (order_id, line_id) REFERENCES order_lines ON DELETE CASCADE)`)
}

const fillColumns = `SET bin = 'B-7', details = '{"cold": true}', etag = 5, totals = '(1,2)'`

func TestOwnersColumnsAndRowsSurviveEdits(t *testing.T) {
	s := open(t)
	older := s.order()
	s.addColumns()
	s.wantCurrent(older)

	const ownersData = `SELECT concat_ws(' ',
		(SELECT (bin, details, etag, totals)::text FROM orders WHERE id = :id),
		ARRAY(SELECT (id, bin, details, etag, totals)::text FROM order_lines WHERE order_id = :id AND sku LIKE 'A-%' ORDER BY id),
		ARRAY(SELECT (id, bin, details, etag, totals)::text FROM payments WHERE order_id = :id ORDER BY id),
		ARRAY(SELECT line_id FROM picks WHERE order_id = :id ORDER BY line_id))`
	put := func(s *shop, order *response, lines []M) *response {
		body := order.Object()
		body["lines"] = lines
		return s.first.Put(pathOf(order), body, at(order))
	}
	for route, save := range map[string]func(s *shop, order *response, lines []M) *response{
		"PATCH": func(s *shop, order *response, lines []M) *response { return s.patch(order, M{"lines": lines}) },
		"PUT":   put,
		"merge": func(s *shop, order *response, lines []M) *response {
			s.patch(order, M{"note": "theirs"}).Want(200)
			return s.second.Post(pathOf(order)+"/merge", M{"base_etag": order.ETag(), "patch": M{"lines": lines}})
		},
	} {
		for _, skus := range [][]string{{"NEW", "A-1", "A-2"}, {"A-2", "A-1"}, {"A-2", "NEW", "A-1"}} {
			s.run(fmt.Sprint(route, skus), func(s *shop) {
				order := s.order(M{"payments": []M{{"kind": "charge", "amount": 100}}})
				s.script(order, "UPDATE orders "+fillColumns+" WHERE id = :id;"+
					"UPDATE order_lines "+fillColumns+" WHERE order_id = :id;"+
					"UPDATE payments "+fillColumns+" WHERE order_id = :id;"+
					"INSERT INTO picks SELECT order_id, id FROM order_lines WHERE order_id = :id")
				query := withID(order, ownersData)
				before := apitest.Scalar[string](s.Env, query)

				rows := map[string]M{"NEW": line("NEW"), "A-1": linesOf(order)[0], "A-2": linesOf(order)[1]}
				var lines []M
				for _, sku := range skus {
					lines = append(lines, rows[sku])
				}
				s.wantCurrent(save(s, s.first.Get(pathOf(order)).Want(200), lines).Want(200)).Has("lines.*.sku", skus)
				s.wantSame(query, before)
			})
		}
	}

	s.run("a new address in front", func(s *shop) {
		customer := s.customer()
		s.script(customer, "UPDATE customers "+fillColumns+" WHERE id = :id; UPDATE customer_addresses "+fillColumns+" WHERE customer_id = :id")
		query := withID(customer, `SELECT concat_ws(' ', c.bin, c.details, a.id, a.bin, a.details)
			FROM customers c JOIN customer_addresses a ON a.customer_id = c.id WHERE c.id = :id AND city = 'Oslo'`)
		before := apitest.Scalar[string](s.Env, query)
		addresses := []any{M{"city": "Bergen"}, customer.Get("addresses.0")}
		saved := s.patch(s.first.Get(pathOf(customer)), M{"name": "Moved", "addresses": addresses}).Want(200)
		s.wantCurrent(saved).Has("addresses.*.city", []string{"Bergen", "Oslo"})
		s.wantSame(query, before)
	})

	s.run("a script that changes them alone makes no version", func(s *shop) {
		order, customer := s.order(M{"payments": []M{{"kind": "charge", "amount": 100}}}), s.customer()
		for _, table := range []string{"orders", "order_lines", "payments", "customers", "customer_addresses"} {
			s.Exec("UPDATE " + table + " " + fillColumns)
		}
		s.wantCurrent(order)
		s.wantCurrent(customer)
	})

	s.run("a script's revision leaves them out", func(s *shop) {
		order := s.order()
		s.script(order, "UPDATE orders "+fillColumns+", shipping = 499 WHERE id = :id;"+
			"UPDATE order_lines SET quantity = 3, etag = 1 WHERE order_id = :id AND sku = 'A-1'")
		s.current(pathOf(order)).Has("version", 2).Has("lines.0.total", 1500).Has("totals.total", 2999)
		s.wantPaths(pathOf(order), "/shipping", linePath(order, 0)+"/quantity")
		s.second.Get("/orders?sort=desc").Want(200).Has("items.0.totals.total", 2999)
	})

	// PostgreSQL fires triggers in the order of their names.
	for _, name := range []string{"a_surcharge", "z_surcharge"} {
		s.run("the trigger "+name+" turns a change to them into a version", func(s *shop) {
			order := s.order()
			s.trigger(name, "BEFORE UPDATE ON orders FOR EACH ROW WHEN (NEW.bin = 'far')", "NEW.shipping := 499")
			s.script(order, "UPDATE orders SET bin = 'far' WHERE id = :id")
			s.current(pathOf(order)).Has("version", 2).Has("shipping", 499)
		})
	}
}

// linePath returns the path by which a revision names a line.
func linePath(order *response, index int) string {
	return "/lines/" + order.Str(fmt.Sprintf("lines.%d.id", index))
}

func TestAWriteLeavesUnchangedRowsAlone(t *testing.T) {
	s := open(t)
	order := s.order(M{"payments": []M{{"kind": "charge", "amount": 100}}})
	const rowVersions = `SELECT concat_ws(' ', (SELECT xmin FROM order_lines WHERE sku = 'A-2'), (SELECT xmin FROM payments))`
	before := apitest.Scalar[string](s.Env, rowVersions)

	order = s.patch(order, M{"note": "call first"}).Want(200)
	order = s.first.Patch(order.Line(0), M{"quantity": 3}, at(order)).Want(200)
	order = s.patch(order, M{"lines": append(linesOf(order), line("NEW"))}).Want(200)
	order = s.patch(order, M{"lines": linesOf(order)[1:]}).Want(200)
	s.wantCurrent(order).Has("lines.*.sku", []string{"A-2", "NEW"})
	s.wantSame(rowVersions, before)
}

func TestANewRowGoesLastAfterAScriptSetsPositions(t *testing.T) {
	s := open(t)
	for _, c := range []struct {
		table, parent, list, member string
		// insert is the columns and values that a script adds, and add does the same through the API.
		insert string
		add    func(s *shop, to *response, name string) *response
		create func(s *shop) *response
	}{
		{
			"order_lines", "order_id", "lines", "sku", "quantity, unit_price) VALUES (:id, %s, '%s', 1, 1)",
			func(s *shop, to *response, name string) *response {
				return s.first.Post(pathOf(to)+"/lines", line(name), at(to))
			},
			func(s *shop) *response { return s.order() },
		},
		{
			"payments", "order_id", "payments", "method", "kind, amount) VALUES (:id, %s, '%s', 'charge', 1)",
			func(s *shop, to *response, name string) *response {
				return s.first.Post(pathOf(to)+"/payments", M{"kind": "charge", "amount": 1, "method": name}, at(to))
			},
			func(s *shop) *response { return s.order(M{"payments": []M{{"kind": "charge", "amount": 1}}}) },
		},
		{
			"customer_addresses", "customer_id", "addresses", "city", "name) VALUES (:id, %s, '%s', '')",
			func(s *shop, to *response, name string) *response {
				return s.patch(to, M{"addresses": append(apitest.At[[]M](to, "addresses"), M{"city": name})})
			},
			(*shop).customer,
		},
	} {
		s.run(c.table, func(s *shop) {
			root, names := c.create(s), c.list+".*."+c.member
			insert := func(position, name string) {
				s.script(root, fmt.Sprintf("INSERT INTO %s (%s, position, %s, "+c.insert, c.table, c.parent, c.member, position, name))
			}
			add := func(name string) { c.add(s, s.first.Get(pathOf(root)), name).Want(200) }

			s.script(root, fmt.Sprintf("UPDATE %s SET position = position + 5e9 WHERE %s = :id", c.table, c.parent))
			add("api 1")
			insert("DEFAULT", "script 1")
			insert("7e12", "far")
			insert("DEFAULT", "script 2")
			add("api 2")

			want := slices.Concat(apitest.At[[]string](root, names), []string{"api 1", "script 1", "far", "script 2", "api 2"})
			s.newServer().Get(pathOf(root)).Want(200).Has(names, want)
			s.current(pathOf(root)).Has(names, want)
		})
	}
}
