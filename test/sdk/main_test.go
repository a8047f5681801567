// Package sdk_test runs the Go SDK against the real server.
package sdk_test

import (
	"errors"
	"log"
	"os"
	"reflect"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

func TestMain(m *testing.M) {
	// The harness builds the server of the module that it runs in.
	if err := os.Chdir("../.."); err != nil {
		log.Fatal(err)
	}
	os.Exit(apitest.Main(m))
}

// desk is a server with two clerks, and an order that clerk-a has loaded.
type desk struct {
	*apitest.Server
	a, b  *orderlock.Client
	wire  *wire // between clerk-a and the server
	order *orderlock.Order
}

func newDesk(t *testing.T) *desk {
	t.Helper()
	d := &desk{Server: apitest.Start(t), wire: &wire{}}
	d.a = must(orderlock.New(orderlock.Config{URL: d.URL, Token: d.Token("clerk-a", "writer"), Transport: d.wire, MaxDelay: 1}))
	d.b = must(orderlock.New(orderlock.Config{URL: d.URL, Token: d.Token("clerk-b", "writer")}))
	d.order = must(d.a.Orders.Create(t.Context(), draft(1)))
	d.wire.sent = nil
	return d
}

func (d *desk) current(t *testing.T) *orderlock.Order {
	t.Helper()
	return must(d.b.Orders.Get(t.Context(), d.order.Value.ID))
}

func draft(lines int) api.OrderCreate {
	list := make([]api.LineCreate, lines)
	for i := range list {
		list[i] = api.LineCreate{Sku: new("A-1"), Quantity: 2, UnitPrice: 1250}
	}
	return api.OrderCreate{Currency: "USD", Lines: &list}
}

func note(text string) api.OrderPatch { return api.OrderPatch{Note: orderlock.Set(text)} }

// must panics, which runs only its own test's cleanups, so these tests do not run in parallel.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func as[E error](t *testing.T, err error) E {
	t.Helper()
	typed, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("got the error %v, want a %T", err, typed)
	}
	return typed
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}
