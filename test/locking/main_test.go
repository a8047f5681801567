// Package locking tests leases, read sets and range locks, across two server
// processes and at each isolation level.
package locking

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

type (
	M        = apitest.M
	response = apitest.Response
)

// pair is two servers on one database. clerk-a talks to one, clerk-b to the other.
type pair struct {
	*apitest.Env
	t        *testing.T
	one, two *apitest.Server
	a, b     *apitest.Client
}

type scenarios map[string]func(*pair)

// run plays the scenarios in turn on one pair of servers for each level.
func (all scenarios) run(t *testing.T) {
	t.Helper()
	apitest.EachIsolation(t, func(t *testing.T, level string) {
		t.Helper()
		t.Parallel()
		one := apitest.Start(t, apitest.Isolation(level))
		two := one.Serve(apitest.Isolation(level))
		for _, name := range slices.Sorted(maps.Keys(all)) {
			t.Run(name, func(t *testing.T) {
				all[name](&pair{one.Env, t, one, two, one.As("clerk-a").For(t), two.As("clerk-b").For(t)})
			})
		}
	})
}

// onBothKinds adapts a scenario that must go alike for an order and a customer.
func onBothKinds(scenario func(p *pair, create func() *response)) func(*pair) {
	return func(p *pair) {
		scenario(p, func() *response { return p.order() })
		scenario(p, p.customer)
	}
}

func (p *pair) order(more ...M) *response {
	return p.a.Post("/orders", apitest.Order(1, more...)).Want(201)
}

func (p *pair) customer() *response { return p.a.Post("/customers", M{"name": "Shop"}).Want(201) }

// clerk alternates between the two clerks, and so between the two servers.
func (p *pair) clerk(i int) *apitest.Client { return []*apitest.Client{p.a, p.b}[i%2] }

// hold opens a transaction that ends with the scenario at the latest.
func (p *pair) hold(sql string, args ...any) *apitest.Held {
	held := p.Hold(sql, args...)
	p.t.Cleanup(func() { _ = held.Tx.Conn().Close(context.Background()) })
	return held
}

func (p *pair) lockRows(orders ...*response) *apitest.Held {
	var ids []int64
	for _, order := range orders {
		ids = append(ids, order.Int("id"))
	}
	return p.hold("SELECT FROM orders WHERE id = ANY ($1) FOR UPDATE", ids)
}

// expire moves a lease's end into the past.
func (p *pair) expire(lease *response) {
	p.Exec(fmt.Sprintf(`SET LOCAL orderlock.writer = 'server';
		UPDATE %ss SET leased_until = now() - interval '1 s' WHERE id = %d;
		UPDATE leases SET expires_at = now() - interval '1 s' WHERE id = %d`,
		lease.Str("kind"), lease.Int("resource_id"), lease.Int("id")))
}

// unchanged fails the test unless each aggregate is still at the version given.
func (p *pair) unchanged(aggregates ...*response) {
	p.t.Helper()
	for _, was := range aggregates {
		p.b.Get(was.Location()).Want(200).Has("", was.Get(""))
	}
}

// mark is an edit that suits both kinds of aggregate.
func mark(text string) M { return M{"metadata": M{"mark": text}} }

func edit(c *apitest.Client, of *response, options ...apitest.Option) *response {
	return c.With(apitest.IfMatch(of.ETag())).Patch(of.Location(), mark("edited"), options...)
}

func acquire(c *apitest.Client, of *response, mode string) *response {
	return c.Post(of.Location()+"/leases", M{"mode": mode})
}

func token(lease *response) apitest.Option { return apitest.LeaseToken(lease.Str("token")) }

func read(of *response) M { return M{"path": of.Location(), "etag": of.ETag()} }

func write(method, path, tag string, body any) M {
	return M{"method": method, "path": path, "if_match": tag, "body": body}
}

func patch(of *response, body any) M { return write("PATCH", of.Location(), of.ETag(), body) }

func create(order M) M { return M{"method": "POST", "path": "/orders", "body": order} }

func transact(c *apitest.Client, reads []M, writes ...M) *response {
	return c.Post("/transactions", M{"reads": append([]M{}, reads...), "writes": writes})
}

func wantTally(t *testing.T, answers []*response, want map[int]int) {
	t.Helper()
	if got := apitest.Tally(answers); !maps.Equal(got, want) {
		t.Fatalf("the statuses are %v, want %v", got, want)
	}
}
