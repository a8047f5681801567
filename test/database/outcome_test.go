package database_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// Each write is made by an actor of its own, whose name marks its transaction
// for the proxy, and finds what it wrote.
func TestAnErrorAfterCommitIsAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	const revisions = "revisions WHERE kind = 'order' AND modified_by"
	paths := []struct {
		name, rows string
		write      func(c *apitest.Client, order, customer string) *apitest.Response
	}{
		{"shared create", revisions, func(c *apitest.Client, _, _ string) *apitest.Response {
			return c.Post("/orders", apitest.Order(1))
		}},
		{"shared update", revisions, func(c *apitest.Client, order, _ string) *apitest.Response {
			return c.Patch(order, M{"note": "changed"}, apitest.IfMatch(c.Get(order).ETag()))
		}},
		{"locked create", revisions, func(c *apitest.Client, _, _ string) *apitest.Response {
			return c.Post("/orders", apitest.Order(1000))
		}},
		{"transaction", revisions, func(c *apitest.Client, _, _ string) *apitest.Response {
			return c.Post("/transactions", M{"writes": []M{
				{"method": "POST", "path": "/orders", "body": apitest.Order(1)},
				{"method": "POST", "path": "/customers", "body": M{"name": "Café"}},
			}})
		}},
		{"batch", revisions, func(c *apitest.Client, _, customer string) *apitest.Response {
			return c.Post(customer+"/order-batches", M{"writes": []M{{"method": "POST", "path": "/orders", "body": apitest.Order(1)}}})
		}},
		{"statement", "statements WHERE requested_by", func(c *apitest.Client, _, customer string) *apitest.Response {
			return c.Post(customer+"/statements", nil)
		}},
		{"lease", "leases WHERE holder", func(c *apitest.Client, order, _ string) *apitest.Response {
			return c.Post(order+"/leases", M{"mode": "shared"})
		}},
	}
	e := apitest.New(t)
	proxy := e.Proxy()
	s := e.Serve(apitest.DatabaseURL(proxy.URL))
	app := s.Delegate("app").With(apitest.OnBehalfOf("clerk-a"))
	customer := app.Post("/customers", M{"name": "Café"}).Want(201).Location()

	for _, failure := range []string{
		"FATAL XX000", "FATAL 40001", "FATAL 40P01", "FATAL 23505", "FATAL 55P03", "FATAL 57014", "FATAL 25P04", "FATAL 25006",
		"PANIC XX000", "PANIC 40001", "ERROR XX000", "ERROR 40001",
	} {
		severity, sqlstate, _ := strings.Cut(failure, " ")
		order := app.Post("/orders", apitest.Order(1)).Want(201).Location()
		for _, path := range paths {
			actor := fmt.Sprint(path.name, " at ", failure)
			t.Run(actor, func(t *testing.T) {
				proxy.FailAtCommit(actor, severity, sqlstate)
				answer := path.write(app.For(t).With(apitest.OnBehalfOf(actor)), order, customer)
				wantDetail(t, answer.Want(503, "unavailable"), "may or may not have been applied")
				wantCount(t, e, 1, path.rows+" = '"+actor+"'")
			})
		}
	}
}

func TestAKeySettlesAFatalErrorAfterCommit(t *testing.T) {
	t.Parallel()
	e := apitest.New(t)
	proxy := e.Proxy()
	a := e.Serve(apitest.DatabaseURL(proxy.URL)).As("clerk-a").With(apitest.Key("once"))
	order := apitest.Order(1, M{"note": "unlucky"})
	proxy.FailAtCommit("unlucky", "FATAL", "XX000")
	a.Post("/orders", order).Want(503, "unavailable")
	a.Post("/orders", order).Want(201)
	wantCount(t, e, 1, "orders")
}
