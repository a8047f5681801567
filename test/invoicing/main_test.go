// Package invoicing_test checks an order's money and shipments from outside. docs/money.md has the rules.
package invoicing_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/exact"
)

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

type (
	M        = apitest.M
	client   = apitest.Client
	response = apitest.Response
)

const (
	// Line ids need only be unique within an order.
	lineA = "00000000-0000-4000-8000-00000000000a"
	lineB = "00000000-0000-4000-8000-00000000000b"

	refundDue = "?allow_refund_due=true"
)

// start gives a parallel test a server of its own, and clerk-a's client.
func start(t *testing.T, options ...apitest.ServeOption) (*apitest.Server, *client) {
	t.Helper()
	t.Parallel()
	s := apitest.Start(t, options...)
	return s, s.As("clerk-a")
}

// with returns a copy of base that has the members of more as well.
func with(base M, more ...M) M {
	result := maps.Clone(base)
	for _, members := range more {
		maps.Copy(result, members)
	}
	return result
}

// line returns the body of lineA, which comes to 4 × 1500 unless more says otherwise.
func line(more ...M) M {
	return with(M{"id": lineA, "sku": "A", "quantity": 4, "unit_price": 1500}, more...)
}

// lines returns the member that lists these lines.
func lines(each ...M) M { return M{"lines": each} }

// order returns the body of a draft in EUR with that one line.
func order(more ...M) M { return with(M{"currency": "EUR", "lines": []M{line()}}, more...) }

func create(c *client, more ...M) *response { return c.Post("/orders", order(more...)).Want(201) }

var confirmed = M{"status": "confirmed"}

func payment(kind string, amount int64) M { return M{"kind": kind, "amount": amount} }

func payments(each ...M) M { return M{"payments": each} }

func shipment(lineID string, quantity any) M {
	return M{"items": []M{{"line_id": lineID, "quantity": quantity}}}
}

func pathOf(o *response) string { return fmt.Sprint("/orders/", o.Int("id")) }

func at(loaded *response) apitest.Option { return apitest.IfMatch(loaded.ETag()) }

// write sends a request below an order's path, on the version in that answer.
func write(c *client, o *response, method, below string, body any) *response {
	return c.Do(method, pathOf(o)+below, body, at(o))
}

// entry returns that request as an entry of a transaction or batch.
func entry(o *response, method, below string, body any) M {
	e := M{"method": method, "path": pathOf(o) + below, "if_match": o.ETag()}
	if body != nil {
		e["body"] = body
	}
	return e
}

func writes(entries ...M) M { return M{"writes": entries} }

// merge merges a patch that was made on base.
func merge(c *client, base *response, patch M, more ...M) *response {
	return c.Post(pathOf(base)+"/merge", with(M{"base_etag": base.ETag(), "patch": patch}, more...))
}

func reload(c *client, o *response) *response { return c.Get(pathOf(o)).Want(200) }

// unchanged fails unless the order still reads as it did in that answer.
func unchanged(c *client, o *response) { reload(c, o).Has("", o.Get("")) }

// wantInvalid fails unless the answer is a 422 with an error at this path.
func wantInvalid(t *testing.T, r *response, path string) {
	t.Helper()
	if r.Status != 422 || !slices.Contains(apitest.At[[]string](r, "errors.*.path"), path) {
		t.Errorf("want a 422 about %s, but %v", path, r)
	}
}

// wantExact fails unless the order's derived members agree with exact arithmetic.
func wantExact(t *testing.T, o *response) *response {
	t.Helper()
	if err := exact.Check(o.Body); err != nil {
		t.Errorf("%v\n%v", err, o)
	}
	return o
}

func TestMoneyPage(t *testing.T) {
	s, _ := start(t)
	s.RunPage("docs/money.md")
}
