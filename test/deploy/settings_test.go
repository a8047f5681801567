//go:build deploy

package deploy

import (
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/pgcluster"
)

func TestOddDefaultsChangeNothingBehindPgBouncer(t *testing.T) {
	t.Parallel()
	c := pgcluster.New(t)
	e := apitest.On(t, c.URL())
	e.SetDefaults(apitest.OddDefaults...)
	pooled := apitest.DatabaseURL(pgbouncer(t, c))
	servers := apitest.Together(t, 2, func(int) *apitest.Server { return e.Serve(pooled) })
	servers[0].RunPage("docs/patterns.md")
	wantOneWinner(t, servers[0].As("clerk-a"), servers[1].As("clerk-a"))
	order := servers[0].As("clerk-a").Post("/orders", apitest.Order(1, M{"note": `Café 東京 \n '`})).Want(201)

	c.Primary().Crash()
	c.Primary().Start()
	awaitReady(t, servers...)
	servers[1].As("clerk-a").Get(order.Location()).Want(200).Has("", order.Get(""))
}

func TestTheSameTablesAreUsedBehindPgBouncer(t *testing.T) {
	t.Parallel()
	c := pgcluster.New(t)
	pooled := apitest.DatabaseURL(pgbouncer(t, c))
	e := apitest.On(t, c.URL())
	running := e.Serve(pooled)
	order := running.As("clerk-a").Post("/orders", apitest.Order(1)).Want(201)
	running.As("clerk-a").Get("/orders").Want(200)

	e.Exec("CREATE SCHEMA postgres CREATE TABLE orders (LIKE public.orders INCLUDING ALL) CREATE TABLE api_keys (id int)")
	running.As("clerk-a").Post("/orders", apitest.Order(1)).Want(201)
	running.As("clerk-a").Get("/orders").Want(200).Has("items.*.version", []int{1, 1})

	e.Exec("ALTER TABLE postgres.orders DROP note")
	later := e.Serve(pooled)
	note(later.As("clerk-b"), order.Location(), order.ETag(), "found").Want(200)
	wantOneWinner(t, later.As("clerk-a"))
	if n := apitest.Scalar[int](e, "SELECT count(*) FROM public.orders"); n != 3 {
		t.Errorf("public.orders has %d rows, want all 3", n)
	}
}

func TestATransactionTimeoutSaysThatNothingWasWritten(t *testing.T) {
	t.Setenv("ORDERLOCK_PG_HOME", pg18Home(t))
	e := apitest.On(t, pgcluster.New(t).URL())
	holder := e.Conn() // made first, so that the timeout spares it
	e.SetDefaults("transaction_timeout = '1s'", "statement_timeout = '1min'")
	a := e.Serve().As("clerk-a")
	order := a.Post("/orders", apitest.Order(1)).Want(201)
	a.Post(order.Location()+"/leases", M{"group": "desk", "ttl_seconds": 600}).Want(201)
	exec := func(sql string) {
		if _, err := holder.Exec(t.Context(), sql); err != nil {
			t.Fatal(err)
		}
	}

	exec("BEGIN; SELECT FROM orders FOR UPDATE")
	// The release sends its COMMIT along with the statement that waits.
	answers := []*apitest.Response{
		a.Delete(order.Location(), apitest.IfMatch(order.ETag())).Want(423, "busy"),
		a.Delete("/leases?group=desk").Want(423, "busy"),
	}
	exec("LOCK orders")
	for _, answer := range append(answers, a.Get(order.Location()).Want(503, "unavailable")) {
		if detail := answer.Str("detail"); !strings.Contains(detail, "time limit") || !strings.Contains(detail, "Nothing was written") {
			t.Errorf("the detail is %q", detail)
		}
	}
	exec("ROLLBACK")
	a.Delete("/leases?group=desk").Want(204)
}
