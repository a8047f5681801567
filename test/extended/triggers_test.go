package extended

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestATriggerSetsShippingOnConfirming(t *testing.T) {
	s := open(t)
	order := s.order()
	s.trigger("charge_shipping", "BEFORE UPDATE ON orders FOR EACH ROW WHEN (OLD.status = 'draft' AND NEW.status = 'confirmed')",
		"NEW.shipping := 499")
	order = s.patch(order, M{"status": "confirmed"}).Want(200).Has("shipping", 499).Has("totals.total", 2499)
	s.wantPaths(pathOf(order), "/status", "/shipping")
	s.wantCurrent(s.patch(order, M{"note": "call first"}).Want(200)).Has("version", 3).Has("shipping", 499)
}

// effect checks what a trigger did to an order, and returns the path that it changed.
type effect func(order *response) string

func shippingIsSet(order *response) string {
	order.Has("shipping", 499)
	return "/shipping"
}

func lineIsNamed(order *response) string {
	order.Has("lines.0.name", "Checked")
	return linePath(order, 0) + "/name"
}

func giftIsAdded(order *response) string {
	return linePath(order, slices.Index(apitest.At[[]string](order, "lines.*.sku"), "GIFT"))
}

// setShipping names its order by reference, which a statement's trigger can do too.
// The condition ends the recursion.
const setShipping = `IF EXISTS (SELECT FROM orders WHERE reference = :reference AND shipping <> 499) THEN
	UPDATE orders SET shipping = 499 WHERE reference = :reference; END IF`

var ownersTriggers = []struct {
	name, when, body string
	effect           effect
}{
	{"before the root", "BEFORE INSERT OR UPDATE ON orders FOR EACH ROW", "NEW.shipping := 499", shippingIsSet},
	{"after the root", "AFTER INSERT OR UPDATE ON orders FOR EACH ROW", setShipping, shippingIsSet},
	{"after the root's statement", "AFTER INSERT OR UPDATE ON orders", setShipping, shippingIsSet},
	{"deferred on the root", "AFTER INSERT OR UPDATE ON orders INITIALLY DEFERRED FOR EACH ROW", setShipping, shippingIsSet},
	{"before a line", "BEFORE INSERT OR UPDATE ON order_lines FOR EACH ROW", "NEW.name := 'Checked'", lineIsNamed},
	{"before a line, on the root", "BEFORE INSERT OR UPDATE ON order_lines FOR EACH ROW", setShipping, shippingIsSet},
	{"after a line", "AFTER INSERT OR UPDATE ON order_lines FOR EACH ROW", setShipping, shippingIsSet},
	{"after the lines' statement", "AFTER INSERT OR UPDATE ON order_lines", setShipping, shippingIsSet},
	{"deferred on a line", "AFTER INSERT OR UPDATE ON order_lines INITIALLY DEFERRED FOR EACH ROW", setShipping, shippingIsSet},
	{
		"after the root, adding a line", "AFTER INSERT OR UPDATE ON orders FOR EACH ROW",
		`INSERT INTO order_lines (order_id, sku, quantity, unit_price) SELECT NEW.id, 'GIFT', 1, 0
			WHERE NOT EXISTS (SELECT FROM order_lines WHERE order_id = NEW.id AND sku = 'GIFT')`,
		giftIsAdded,
	},
}

// write is a request that is ready to be sent, and sent again.
type write struct {
	method, path string
	body         any
	// ifMatch is the tag to send as a header, if any, and lease presents a token.
	ifMatch string
	lease   []apitest.Option
	// result is the start of the path to this write's members in the answer.
	result string
}

func (w write) send(c *apitest.Client, key string) *response {
	if w.ifMatch != "" {
		c = c.With(apitest.IfMatch(w.ifMatch))
	}
	return c.With(w.lease...).Do(w.method, w.path, w.body, apitest.Key(key))
}

func lone(method, path string, body any, ifMatch string) write {
	return write{method: method, path: path, body: body, ifMatch: ifMatch}
}

// sevenMugs is a patch that sets the first line's quantity.
func sevenMugs(order *response) M {
	lines := linesOf(order)
	lines[0]["quantity"] = 7
	delete(lines[0], "total")
	return M{"lines": lines}
}

// routes prepare a write that creates an order, or sets the quantity of its first line.
var routes = map[string]func(s *shop, members M) write{
	"create": func(_ *shop, members M) write { return lone("POST", "/orders", apitest.Order(2, members), "") },
	"patch": func(s *shop, members M) write {
		order := s.order(members)
		return lone("PATCH", pathOf(order), sevenMugs(order), order.ETag())
	},
	"line edit": func(s *shop, members M) write {
		order := s.order(members)
		return lone("PATCH", order.Line(0), M{"quantity": 7}, order.ETag())
	},
	"under a lease": func(s *shop, members M) write {
		order := s.order(members)
		w := lone("PATCH", order.Line(0), M{"quantity": 7}, order.ETag())
		w.lease = []apitest.Option{holding(s.lease(order))}
		return w
	},
	"transaction": func(s *shop, members M) write {
		order := s.order(members)
		return write{
			method: "POST", path: "/transactions", body: writes(patchEntry(order, sevenMugs(order))),
			result: "results.0.",
		}
	},
	"batch": func(s *shop, members M) write {
		customer := s.customer()
		order := s.order(members, M{"customer_id": customer.Int("id")})
		return write{
			method: "POST", path: pathOf(customer) + "/order-batches", body: writes(patchEntry(order, sevenMugs(order))),
			result: "results.0.",
		}
	},
}

func TestATriggersChangeIsPartOfTheVersion(t *testing.T) {
	s := open(t)
	for _, trigger := range ownersTriggers {
		for route, prepare := range routes {
			s.run(trigger.name+"/"+route, func(s *shop) {
				reference := rand.Text()
				w := prepare(s, M{"reference": reference})
				s.trigger("adjust", trigger.when, strings.ReplaceAll(trigger.body, ":reference", "'"+reference+"'"))
				s.wantOneVersion(w, reference, trigger.effect)
			})
		}
	}
}

func (s *shop) wantOneVersion(w write, reference string, triggered effect) {
	status, version := 200, 2
	if w.path == "/orders" {
		status, version = 201, 1
	}
	answer := w.send(s.first, reference).Want(status)
	path := fmt.Sprint("/orders/", apitest.Scalar[int64](s.Env, "SELECT id FROM orders WHERE reference = $1", reference))
	order := s.current(path).Has("version", version).Has("modified_by", "clerk-a").Has("etag", answer.Str(w.result+"etag"))
	if w.result == "" {
		order.Has("", answer.Get("")).Has("etag", answer.ETag())
	} else if w.path == "/transactions" {
		order.Has("", answer.Get(w.result+"body"))
	}
	if changed := triggered(order); version > 1 {
		s.wantPaths(path, linePath(order, 0)+"/quantity", changed)
	}

	replay := w.send(s.second, reference).Want(status).Has("", answer.Get(""))
	if replay.Header.Get("Idempotent-Replayed") != "true" || replay.ETag() != answer.ETag() {
		s.t.Errorf("the replay has the headers %v, and the first answer had %v", replay.Header, answer.Header)
	}

	// With the trigger gone, nothing would put back a value that the server overwrote.
	s.dropTriggers()
	triggered(s.wantCurrent(s.patch(order, M{"note": "next"}, w.lease...).Want(200)))
}

func TestATriggerOnACustomersTables(t *testing.T) {
	s := open(t)
	s.trigger("lower_email", "BEFORE INSERT OR UPDATE ON customers FOR EACH ROW", "NEW.email := lower(NEW.email)")
	s.trigger("untaxed", "AFTER DELETE ON customer_addresses FOR EACH ROW", "UPDATE customers SET tax_rate_ppm = 0 WHERE id = OLD.customer_id")
	customer := s.first.Post("/customers", M{"name": "Shop", "email": "A@Shop.example", "tax_rate_ppm": 250000, "addresses": []M{{"city": "Oslo"}}})
	s.wantCurrent(customer.Want(201)).Has("version", 1).Has("email", "a@shop.example")
	s.wantCurrent(s.patch(customer, M{"addresses": []M{}}).Want(200)).Has("version", 2).Has("tax_rate_ppm", 0)
	s.wantPaths(pathOf(customer), "/addresses/"+customer.Str("addresses.0.id"), "/tax_rate_ppm")
}

func TestLeasesWorkWithATriggerOnEveryUpdate(t *testing.T) {
	s := open(t)
	const raise = "IF pg_trigger_depth() = 1 THEN UPDATE orders SET shipping = shipping + 1 WHERE id = NEW.id; END IF"
	for when, body := range map[string]string{
		"BEFORE UPDATE ON orders":                   "NEW.shipping := OLD.shipping + 1",
		"AFTER UPDATE ON orders":                    raise,
		"AFTER UPDATE ON orders INITIALLY DEFERRED": "UPDATE orders SET shipping = 499 WHERE id = NEW.id AND shipping <> 499",
	} {
		s.run(when, func(s *shop) {
			order := s.order()
			s.trigger("raise_shipping", when+" FOR EACH ROW", body)
			lease := s.lease(order)
			order = s.current(pathOf(order)).Has("", lease.Get("order"))
			s.patch(order, M{"note": "no token"}).Want(423, "locked")
			s.wantCurrent(s.patch(order, M{"note": "held"}, holding(lease)).Want(200))

			s.first.Post(lease.Location()+"/renew", M{}, holding(lease)).Want(200)
			s.current(pathOf(order))
			s.first.Delete(lease.Location()).Want(204)
			s.wantCurrent(s.patch(s.current(pathOf(order)), M{"note": "free"}).Want(200))
		})
	}
}

func TestConcurrentWritesWithTriggers(t *testing.T) {
	t.Parallel()
	const orders, rounds = 12, 4
	apitest.EachIsolation(t, func(t *testing.T, level string) {
		t.Helper()
		s := open(t, apitest.Isolation(level))
		customer := s.customer()
		drafts := apitest.Together(t, orders, func(int) *response { return s.order(M{"customer_id": customer.Int("id")}) })
		s.trigger("name_line", "BEFORE UPDATE ON order_lines FOR EACH ROW", "NEW.name := NEW.quantity || ' mugs'")
		s.trigger("set_shipping", "AFTER UPDATE ON order_lines FOR EACH ROW", "UPDATE orders SET shipping = NEW.quantity WHERE id = NEW.order_id")
		s.trigger("count_edits", "AFTER UPDATE ON order_lines INITIALLY DEFERRED FOR EACH ROW",
			"UPDATE customers SET tax_rate_ppm = tax_rate_ppm + 1")

		for _, last := range apitest.Together(t, orders, func(i int) *response {
			order := drafts[i]
			for round := range rounds {
				quantity, server := 100*i+round+3, []*apitest.Client{s.first, s.second}[(i+round)%2]
				order = resending(t, func() *response { return server.Patch(order.Line(0), M{"quantity": quantity}, at(order)) }).
					Want(200).Has("version", round+2).Has("shipping", quantity).Has("lines.0.name", fmt.Sprint(quantity, " mugs"))
			}
			return order
		}) {
			s.wantCurrent(last)
		}
		s.current(pathOf(customer)).Has("tax_rate_ppm", orders*rounds)
	})
}

// resending sends a request again for as long as the answer asks for that.
func resending(t *testing.T, send func() *response) (answer *response) {
	t.Helper()
	apitest.Eventually(t, "a write to pass without a serialization failure", func() bool {
		answer = send()
		return answer.Code() != "serialization_failure"
	})
	return answer
}
