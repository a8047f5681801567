// Package bulk_test checks POST /bulk, minimal answers, and writes that share a
// commit: each request must get what it would have got alone.
package bulk_test

import (
	"fmt"
	"maps"
	"os"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

type M = apitest.M

// Every order starts with this line, of two mugs that come to 1000.
const (
	mugID = "00000000-0000-4000-8000-000000000001"
	mug   = "/lines/" + mugID
	first = `"1"`
)

func draft(more ...M) M {
	return apitest.Order(0, append([]M{{"lines": []M{{"id": mugID, "sku": "A-1", "quantity": 2, "unit_price": 500}}}}, more...)...)
}

// shop is a server and a clerk who calls it.
type shop struct {
	*apitest.Server
	t     *testing.T
	clerk *apitest.Client
}

// open makes the test parallel, and gives it a shop of its own.
func open(t *testing.T, options ...apitest.ServeOption) *shop {
	t.Helper()
	t.Parallel()
	return shopOn(t, apitest.Start(t, options...))
}

func shopOn(t *testing.T, server *apitest.Server) *shop {
	t.Helper()
	return &shop{Server: server, t: t, clerk: server.As("clerk-a")}
}

// as returns the shop with another caller.
func (s *shop) as(caller *apitest.Client) *shop {
	return &shop{Server: s.Server, t: s.t, clerk: caller.For(s.t)}
}

// unchecked returns the shop with a clerk whose answers are not held to the OpenAPI document, which is slow for large ones.
func (s *shop) unchecked() *shop {
	return s.as(s.Foreign(s.URL).As("clerk-a"))
}

func (s *shop) run(name string, scenario func(s *shop)) {
	s.t.Run(name, func(t *testing.T) { scenario(&shop{Server: s.Server, t: t, clerk: s.clerk.For(t)}) })
}

// runEach runs scenarios one after another, under their own names. Starting a server would take longer than most of them.
func (s *shop) runEach(scenarios ...func(s *shop)) {
	for _, scenario := range scenarios {
		s.run(strings.TrimPrefix(path.Ext(runtime.FuncForPC(reflect.ValueOf(scenario).Pointer()).Name()), "."), scenario)
	}
}

// order creates a draft, and returns its path.
func (s *shop) order(more ...M) string {
	s.t.Helper()
	return s.clerk.Post("/orders", draft(more...)).Want(201).Location()
}

func (s *shop) customer() string {
	s.t.Helper()
	return s.clerk.Post("/customers", M{"name": "Shop"}).Want(201).Location()
}

func idOf(location string) string { return path.Base(location) }

// trigger creates an owner's trigger. When is the part of CREATE TRIGGER between
// the name and EXECUTE, and body is PL/pgSQL. It returns a function that drops it.
func (s *shop) trigger(when, body string) (drop func()) {
	s.t.Helper()
	kind := "TRIGGER"
	if strings.Contains(when, "DEFERRED") {
		kind = "CONSTRAINT TRIGGER"
	}
	s.Exec(fmt.Sprintf(`CREATE FUNCTION house_rule() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN coalesce(NEW, OLD); END $$;
		CREATE %s house_rule %s EXECUTE FUNCTION house_rule()`, body, kind, when))
	return func() { s.Exec("DROP FUNCTION house_rule CASCADE") }
}

// forbidders are ways for an owner to refuse the note "bad". The server learns of each only from the database.
var forbidders = map[string]func(s *shop) (undo func()){
	"a CHECK": func(s *shop) func() {
		s.Exec("ALTER TABLE orders ADD CONSTRAINT house_rule CHECK (note <> 'bad')")
		return func() { s.Exec("ALTER TABLE orders DROP CONSTRAINT house_rule") }
	},
	"an index on an expression": func(s *shop) func() {
		s.Exec("CREATE INDEX house_rule ON orders ((1 / (note <> 'bad')::int))")
		return func() { s.Exec("DROP INDEX house_rule") }
	},
	"a trigger that raises": func(s *shop) func() {
		return s.trigger("BEFORE INSERT OR UPDATE ON orders FOR EACH ROW WHEN (NEW.note = 'bad')", "RAISE 'no'")
	},
	"a trigger that raises at commit": func(s *shop) func() {
		return s.trigger("AFTER INSERT OR UPDATE ON orders INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.note = 'bad')", "RAISE 'no'")
	},
	"a trigger that skips the row": func(s *shop) func() {
		return s.trigger("BEFORE INSERT OR UPDATE ON orders FOR EACH ROW WHEN (NEW.note = 'bad')", "RETURN NULL")
	},
}

// underEachForbidder runs a scenario once for each way to refuse the note "bad".
func (s *shop) underEachForbidder(scenario func(s *shop)) {
	for _, name := range slices.Sorted(maps.Keys(forbidders)) {
		s.run(name, func(s *shop) {
			defer forbidders[name](s)()
			scenario(s)
		})
	}
}

// writesNothing fails the test if act leaves a revision or a receipt.
func (s *shop) writesNothing(act func()) {
	s.t.Helper()
	const written = "SELECT (SELECT count(*) FROM revisions) + (SELECT count(*) FROM idempotency_keys)"
	before := apitest.Scalar[int](s.Env, written)
	act()
	if after := apitest.Scalar[int](s.Env, written); after != before {
		s.t.Errorf("%d revisions and receipts were written", after-before)
	}
}

func TestManual(t *testing.T) { open(t).RunPage("docs/bulk.md") }
