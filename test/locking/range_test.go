package locking

import (
	"fmt"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestRangeLock(t *testing.T) {
	t.Parallel()
	scenarios{
		"a statement includes the batch in progress": statementWaitsForBatch,
		"a batch waits for a statement":              batchWaitsForStatement,
		"a statement sums each currency":             statementSums,
		"a batch keeps to its customer":              batchKeepsToCustomer,
		"a batch is replayed":                        batchReplay,
	}.run(t)
}

func batch(c *apitest.Client, customer *response, wait int, writes ...M) *response {
	return c.Post(customer.Location()+"/order-batches", M{"writes": writes, "wait_seconds": wait})
}

func confirmed(n int) []M {
	return slices.Repeat([]M{create(apitest.Order(1, M{"status": "confirmed"}))}, n)
}

func requestStatement(c *apitest.Client, customer *response) *response {
	return c.Post(customer.Location()+"/statements", nil).Want(202)
}

func finished(t *testing.T, c *apitest.Client, statement *response) (now *response) {
	t.Helper()
	apitest.Eventually(t, "the statement", func() bool {
		now = c.Get(statement.Location()).Want(200)
		return now.Str("state") == "done"
	})
	return now
}

// stallStatement returns a statement whose worker has the range lock, and cannot
// finish until held ends. The range lock keeps it back until the trap is set.
func (p *pair) stallStatement(customer *response) (statement *response, held *apitest.Held) {
	gate := p.hold("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", fmt.Sprint("orderlock/customer-orders/", customer.Int("id")))
	statement = requestStatement(p.a, customer)
	held = p.hold("SELECT FROM statements WHERE id = $1 FOR UPDATE", statement.Int("id"))
	gate.Rollback()
	apitest.Eventually(p.t, "the worker to stall", func() bool {
		return apitest.Scalar[bool](p.Env, "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE $1 = ANY (pg_blocking_pids(pid)))",
			held.Tx.Conn().PgConn().PID())
	})
	return statement, held
}

func statementWaitsForBatch(p *pair) {
	customer, other := p.customer(), p.customer()
	draft := p.order(M{"customer_id": customer.Int("id")})
	// A lease rewrites the row like this, with no new version. A batch that
	// started again because of it would let the statement in first.
	held := p.hold("UPDATE orders SET note = note WHERE id = $1", draft.Int("id"))
	writes := append(confirmed(20), patch(draft, M{"status": "confirmed"}))
	pending := apitest.Go(p.t, func() *response { return batch(p.a, customer, 10, writes...) })
	p.WaitBlocked(1)
	statement := requestStatement(p.b, customer)
	p.WaitBlocked(2)

	batch(p.a, other, 0, confirmed(1)...).Want(200)
	finished(p.t, p.a, requestStatement(p.b, other)).Has("order_count", 1)
	p.a.Get(statement.Location()).Has("state", "pending")

	held.Commit()
	pending.Wait().Want(200)
	finished(p.t, p.a, statement).Has("order_count", 21).Has("totals.0.total", 21_000)
}

func batchWaitsForStatement(p *pair) {
	customer := p.customer()
	statement, held := p.stallStatement(customer)
	batch(p.a, customer, 0, confirmed(1)...).Want(423, "busy")
	pending := apitest.Go(p.t, func() *response { return batch(p.b, customer, 10, confirmed(2)...) })
	batch(p.b, customer, 1, confirmed(1)...).Want(423, "busy")
	batch(p.a, p.customer(), 0, confirmed(1)...).Want(200)
	if pending.Done() {
		p.t.Errorf("the batch did not wait: %v", pending.Wait())
	}
	held.Rollback()
	pending.Wait().Want(200)
	finished(p.t, p.b, statement).Has("order_count", 0)
	finished(p.t, p.b, requestStatement(p.a, customer)).Has("order_count", 2)
}

func statementSums(p *pair) {
	customer := p.customer()
	paid := func(amount int) []M { return []M{{"kind": "charge", "amount": amount}} }
	var writes []M
	for _, order := range []M{
		{"status": "draft"}, {"status": "cancelled"}, {"status": "confirmed", "payments": paid(300)},
		{"status": "completed", "payments": paid(1000)}, {"status": "shipped", "currency": "EUR"},
	} {
		writes = append(writes, create(apitest.Order(1, order)))
	}
	batch(p.a, customer, 10, writes...).Want(200)
	finished(p.t, p.b, requestStatement(p.a, customer)).Has("order_count", 3).Has("totals", []M{
		{"currency": "EUR", "total": 1000, "paid": 0, "balance": 1000},
		{"currency": "USD", "total": 2000, "paid": 1300, "balance": 700},
	})
	p.a.Post("/customers/999999/statements", nil).Want(404)
}

func batchKeepsToCustomer(p *pair) {
	customer, other := p.customer(), M{"customer_id": p.customer().Int("id")}
	own, foreign := p.order(M{"customer_id": customer.Int("id")}), p.order(other)
	for _, bad := range []M{
		create(apitest.Order(1, other)), patch(foreign, mark("x")), patch(own, other), patch(customer, mark("x")),
		write("DELETE", foreign.Location(), foreign.ETag(), nil),
	} {
		batch(p.a, customer, 10, append(confirmed(1), bad)...).Want(422, "invalid").Has("index", 1).Has("path", bad["path"])
	}
	batch(p.a, customer, 10, write("PATCH", own.Location(), `"9"`, mark("x"))).Want(412, "version_conflict")
	batch(p.a, customer, 10, slices.Repeat([]M{create(M{"currency": "USD"})}, 10_001)...).Want(422, "invalid")
	p.b.Get(fmt.Sprint("/orders?customer_id=", customer.Int("id"))).Has("items.*.etag", []string{own.ETag()})
	p.unchanged(foreign, customer)
}

func batchReplay(p *pair) {
	customer := p.customer()
	first := batch(p.a.With(apitest.Key("batch")), customer, 10, confirmed(3)...).Want(200)
	batch(p.two.As("clerk-a").For(p.t).With(apitest.Key("batch")), customer, 10, confirmed(3)...).Want(200).Has("", first.Get(""))
	p.b.Get(fmt.Sprint("/orders/", first.Int("results.2.id"))).Has("etag", first.Get("results.2.etag")).Has("customer_id", customer.Int("id"))
	finished(p.t, p.b, requestStatement(p.b, customer)).Has("order_count", 3)
}

func TestStatementOutlivesItsServer(t *testing.T) {
	t.Parallel()
	apitest.EachIsolation(t, func(t *testing.T, level string) {
		t.Helper()
		// The second server starts late, so the stalled worker is the first one's.
		doomed := apitest.Start(t, apitest.Isolation(level))
		p := &pair{Env: doomed.Env, t: t, a: doomed.As("clerk-a")}
		customer := p.customer()
		batch(p.a, customer, 10, confirmed(3)...).Want(200)
		statement, held := p.stallStatement(customer)
		doomed.Kill()
		held.Rollback()

		heir := doomed.Serve(apitest.Isolation(level)).As("clerk-b")
		finished(t, heir, statement).Has("order_count", 3).Has("totals.0.balance", 3000)
	})
}
