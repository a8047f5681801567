// Package extended tests Orderlock on tables that their owner has extended with
// columns, triggers and constraints, or has written to in unusual ways.
package extended

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

type (
	M        = apitest.M
	response = apitest.Response
)

// shop is one database with two servers. Tests write through the first, and
// use the second to see what a server that took no part makes of the result.
type shop struct {
	*apitest.Env
	t             *testing.T
	first, second *apitest.Client
	token         string
	// cursor is where the feed stood when the test or subtest began.
	cursor string
}

// open makes the test parallel, and gives it a shop of its own.
func open(t *testing.T, options ...apitest.ServeOption) *shop {
	t.Helper()
	t.Parallel()
	return openOn(t, apitest.New(t), options...)
}

func openOn(t *testing.T, env *apitest.Env, options ...apitest.ServeOption) *shop {
	t.Helper()
	s := &shop{Env: env, t: t, token: env.Token("clerk-a", "writer")}
	s.first, s.second = s.newServer(options...), s.newServer(options...)
	s.cursor = s.feedEnd()
	return s
}

// newServer returns a client of a server that has just started, and so has nothing cached.
func (s *shop) newServer(options ...apitest.ServeOption) *apitest.Client {
	return s.Serve(options...).Bearer(s.token)
}

// run plays a subtest on the same servers, and then drops the triggers that it made.
func (s *shop) run(name string, scenario func(s *shop)) {
	s.t.Run(name, func(t *testing.T) {
		sub := &shop{Env: apitest.On(t, s.DatabaseURL), t: t, first: s.first.For(t), second: s.second.For(t), token: s.token}
		sub.cursor = sub.feedEnd()
		defer sub.dropTriggers()
		scenario(sub)
	})
}

// trigger creates an owner's trigger. When is the part of CREATE TRIGGER between
// the name and EXECUTE, and body is PL/pgSQL.
func (s *shop) trigger(name, when, body string) {
	s.t.Helper()
	kind := "TRIGGER"
	if strings.Contains(when, "DEFERRED") {
		kind = "CONSTRAINT TRIGGER"
	}
	s.Exec(fmt.Sprintf(`CREATE SCHEMA IF NOT EXISTS extra;
		CREATE FUNCTION extra.%[1]s() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %[4]s; RETURN coalesce(NEW, OLD); END $$;
		CREATE %[2]s %[1]s %[3]s EXECUTE FUNCTION extra.%[1]s()`, name, kind, when, body))
}

func (s *shop) dropTriggers() { s.Exec("DROP SCHEMA IF EXISTS extra CASCADE") }

// script runs SQL in one transaction, with the aggregate's id in place of :id.
func (s *shop) script(of *response, sql string) {
	s.t.Helper()
	s.Exec(withID(of, sql))
}

func withID(of *response, sql string) string {
	return strings.ReplaceAll(sql, ":id", fmt.Sprint(of.Int("id")))
}

// order creates a draft with the lines.
func (s *shop) order(more ...M) *response {
	s.t.Helper()
	return s.first.Post("/orders", apitest.Order(2, more...)).Want(201)
}

// customer creates a customer with one address.
func (s *shop) customer() *response {
	s.t.Helper()
	return s.first.Post("/customers", M{"name": "Shop", "addresses": []M{{"city": "Oslo"}}}).Want(201)
}

func (s *shop) lease(of *response) *response {
	s.t.Helper()
	return s.first.Post(pathOf(of)+"/leases", M{"mode": "write"}).Want(201)
}

// patch edits the version that an earlier answer showed.
func (s *shop) patch(of *response, body any, options ...apitest.Option) *response {
	s.t.Helper()
	return s.first.With(options...).Patch(pathOf(of), body, at(of))
}

func at(of *response) apitest.Option { return apitest.IfMatch(of.ETag()) }

func holding(lease *response) apitest.Option { return apitest.LeaseToken(lease.Str("token")) }

// pathOf returns the path of the order or customer in an answer.
func pathOf(of *response) string {
	if _, isOrder := of.Lookup("currency"); isOrder {
		return fmt.Sprint("/orders/", of.Int("id"))
	}
	return fmt.Sprint("/customers/", of.Int("id"))
}

// patchEntry is a PATCH as an entry of a transaction or a batch.
func patchEntry(of *response, body any) M {
	return M{"method": "PATCH", "path": pathOf(of), "if_match": of.ETag(), "body": body}
}

func writes(entries ...M) M { return M{"writes": entries} }

func line(sku string) M { return M{"sku": sku, "quantity": 1, "unit_price": 100} }

func linesOf(order *response) []M { return apitest.At[[]M](order, "lines") }
