package locking

import (
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestLeasesBindScripts(t *testing.T) {
	t.Parallel()
	scenarios{
		"every table is covered":              scriptsAreRefused,
		"a script may present a live token":   scriptPresentsToken,
		"an old snapshot cannot miss a lease": oldSnapshot,
		"an acquisition waits for a script":   acquisitionWaitsForScript,
	}.run(t)
}

const (
	lockNotAvailable     = "55P03"
	leaseIsGone          = "55000"
	serializationFailure = "40001"
)

func wantSQLState(t *testing.T, script *apitest.Held, state, sql string, args ...any) {
	t.Helper()
	_, err := script.Tx.Exec(t.Context(), sql, args...)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != state {
		t.Errorf("%s: got %v, want SQLSTATE %s", sql, err, state)
	}
}

func scriptsAreRefused(p *pair) {
	script := p.hold("SAVEPOINT clean")
	for _, mode := range modes {
		order, customer := p.order(), p.customer()
		acquire(p.a, order, mode).Want(201)
		acquire(p.a, customer, mode).Want(201)
		for sql, root := range map[string]*response{
			"UPDATE orders SET note = 'script' WHERE id = $1":            order,
			"UPDATE orders SET leased_until = '-infinity' WHERE id = $1": order,
			"DELETE FROM orders WHERE id = $1":                           order,
			"UPDATE order_lines SET quantity = 9 WHERE order_id = $1":    order,
			"DELETE FROM order_lines WHERE order_id = $1":                order,
			"UPDATE customers SET name = 'script' WHERE id = $1":         customer,
			"DELETE FROM customers WHERE id = $1":                        customer,
		} {
			wantSQLState(p.t, script, lockNotAvailable, sql, root.Int("id"))
			script.Exec("ROLLBACK TO clean")
		}
	}
}

func presenting(lease *response) string {
	return fmt.Sprintf("SET LOCAL orderlock.lease_token = '%s'", lease.Str("token"))
}

const addOne = "UPDATE order_lines SET quantity = quantity + 1 WHERE order_id = $1"

func scriptPresentsToken(p *pair) {
	order := p.order()
	lease := acquire(p.a, order, "write").Want(201)
	script := p.hold(presenting(lease))
	script.Exec(addOne, order.Int("id"))
	script.Commit()
	p.b.Get(order.Location()).Has("version", 2).Has("lines.0.quantity", 3)
	p.expire(lease)
	wantSQLState(p.t, p.hold(presenting(lease)), leaseIsGone, addOne, order.Int("id"))
}

func oldSnapshot(p *pair) {
	const snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT FROM leases;"
	order := p.order()
	before := p.hold(snapshot)
	lease := acquire(p.a, order, "write").Want(201)
	wantSQLState(p.t, before, serializationFailure, addOne, order.Int("id"))

	during := p.hold(snapshot + presenting(lease))
	p.two.Admin().For(p.t).Delete(lease.Location()).Want(204)
	wantSQLState(p.t, during, serializationFailure, addOne, order.Int("id"))
	p.unchanged(order)
}

func acquisitionWaitsForScript(p *pair) {
	order := p.order()
	script := p.hold(addOne, order.Int("id"))
	lease := apitest.Go(p.t, func() *response { return acquire(p.a, order, "write") })
	p.WaitBlocked(1)
	script.Commit()
	lease.Wait().Want(201).Has("order.version", 2).Has("order.lines.0.quantity", 3)
}
