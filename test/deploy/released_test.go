//go:build deploy

package deploy

import (
	"fmt"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/testdb"
	"github.com/orderlock/orderlock/test/upgrade/released"
)

// straggler is a server of the released build that nobody stopped for the upgrade.
type straggler struct {
	*released.Server
	token string
}

func TestAReleasedServerDoesNoHarmAfterTheMigration(t *testing.T) {
	t.Parallel()
	env := apitest.On(t, testdb.Empty(t))
	program := released.Build(t, env.DatabaseURL)
	old := straggler{token: program.CreateKey("clerk-a"), Server: program.Serve()}
	old.Succeed(old.request("POST", "/customers", `{"name":"Shop"}`))
	// Before the migration each write succeeds, so none is refused for a fault of its own.
	for _, write := range old.writes() {
		old.Succeed(write)
	}
	writes, read, leased := old.writes(), old.cachedOrder(), old.cachedOrder()

	env.Run("migrate")
	clerk := env.Serve().Bearer(old.token)

	t.Run("its writes are refused", func(t *testing.T) {
		for name, write := range writes {
			before := storedRows(env)
			if answer := old.Send(write); answer.Status < 400 {
				t.Errorf("%s: the answer is %d, want a refusal", name, answer.Status)
			}
			if storedRows(env) != before {
				t.Errorf("%s: the tables have changed", name)
			}
		}
	})
	t.Run("its reads are refused or right", func(t *testing.T) {
		clerk, order := clerk.For(t), read.Location()
		old.wantRefusedOrCurrent(t, clerk.Get(order).Want(200), order)
		old.wantRefusedOrCurrent(t, note(clerk, order, read.ETag(), "by the new server").Want(200), order)
		env.Exec("UPDATE order_lines SET quantity = 9 WHERE order_id = $1", int64(read.Body["id"].(float64)))
		old.wantRefusedOrCurrent(t, clerk.Get(order).Want(200), order)
	})
	t.Run("a lease that it grants is honoured", func(t *testing.T) {
		clerk, order := clerk.For(t), leased.Location()
		clerk.Get(order).Want(200) // The new server now has the order in memory, without a lease.
		lease := old.Send(old.request("POST", order+"/leases", ""))
		if lease.Status != 201 {
			t.Logf("the lease was refused with %d", lease.Status)
			clerk.Get(order+"/leases").Want(200).Has("items", []any{})
			return
		}
		note(clerk, order, leased.ETag(), "without the token").Want(423, "locked")
		note(clerk, order, leased.ETag(), "with the token", apitest.LeaseToken(fmt.Sprint(lease.Body["token"]))).Want(200)
	})
}

func (s straggler) request(method, path, body string) released.Request {
	return released.Request{Token: s.token, Method: method, Path: path, Body: body}
}

const releasedLine = "00000000-0000-4000-8000-000000000001"

// cachedOrder makes an order of customer 1, which the server then has in memory.
func (s straggler) cachedOrder() released.Answer {
	order := s.Succeed(s.request("POST", "/orders",
		`{"currency":"USD","customer_id":1,"lines":[{"id":"`+releasedLine+`","sku":"A-1","quantity":2,"unit_price":500}]}`))
	s.Succeed(s.request("GET", order.Location(), ""))
	return order
}

// writes returns a request for each kind of write, each to an order of its own.
func (s straggler) writes() map[string]released.Request {
	edit := func(method, below, body string) released.Request {
		order := s.cachedOrder()
		request := s.request(method, order.Location()+below, body)
		request.Headers = released.Headers{"If-Match": order.ETag()}
		return request
	}
	entries := func() string {
		order := s.cachedOrder()
		return fmt.Sprintf(`{"writes":[{"method":"PATCH","path":%q,"if_match":%q,"body":{"note":"late"}}]}`, order.Location(), order.ETag())
	}
	return map[string]released.Request{
		"create":      s.request("POST", "/orders", `{"currency":"USD"}`),
		"customer":    s.request("POST", "/customers", `{"name":"Stall"}`),
		"patch":       edit("PATCH", "", `{"note":"late"}`),
		"line":        edit("PATCH", "/lines/"+releasedLine, `{"quantity":3}`),
		"payment":     edit("POST", "/payments", `{"kind":"charge","amount":100}`),
		"delete":      edit("DELETE", "", ""),
		"merge":       edit("POST", "/merge", `{"base_etag":"1","patch":{"note":"late"}}`),
		"transaction": s.request("POST", "/transactions", entries()),
		"batch":       s.request("POST", "/customers/1/order-batches", entries()),
	}
}

// wantRefusedOrCurrent reads an order, which must fail or agree with the new server's answer.
func (s straggler) wantRefusedOrCurrent(t *testing.T, current *apitest.Response, path string) {
	t.Helper()
	answer := s.Send(s.request("GET", path, ""))
	if answer.Status >= 500 {
		return
	}
	if answer.Status != 200 || answer.ETag() != current.ETag() {
		t.Fatalf("the released server answered %v, but %v", answer, current)
	}
	for _, member := range []string{"version", "etag", "status", "currency", "note", "customer_id", "modified_by"} {
		current.Has(member, answer.Body[member])
	}
	totals, _ := answer.Body["totals"].(M)
	current.Has("totals.total", totals["total"]).Has("totals.balance", totals["balance"])
	if lines, _ := answer.Body["lines"].([]any); len(lines) != current.Len("lines") {
		t.Errorf("the released server's lines are %v, but %v", lines, current)
	}
}

// storedRows returns all that the aggregates' tables and the history hold.
func storedRows(env *apitest.Env) (rows string) {
	for _, table := range []string{"orders", "order_lines", "payments", "customers", "customer_addresses", "revisions"} {
		rows += apitest.Scalar[string](env, "SELECT coalesce(string_agg(r::text, ' ' ORDER BY r::text), '') FROM "+table+" r")
	}
	return rows
}
