// Package history_test checks value history, revert and erasure from outside. docs/history.md has the rules.
package history_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

type (
	M        = apitest.M
	client   = apitest.Client
	response = apitest.Response
)

// Line ids need only be unique within an order.
const (
	lineA = "00000000-0000-4000-8000-00000000000a"
	lineB = "00000000-0000-4000-8000-00000000000b"
)

// start gives a parallel test a server of its own.
func start(t *testing.T) *apitest.Server {
	t.Helper()
	t.Parallel()
	return apitest.Start(t)
}

// record is an order or a customer, with the client that writes to it.
type record struct {
	client *client
	path   string
}

func create(c *client, collection string, body M) record {
	return record{c, c.Post(collection, body).Want(201).Location()}
}

// newOrder creates a draft whose lines, lineA and lineB, each come to 1000.
func newOrder(c *client, more ...M) record {
	return create(c, "/orders", apitest.Order(0, append([]M{{"lines": []M{line(lineA), line(lineB)}}}, more...)...))
}

func line(id string) M {
	return M{"id": id, "sku": "SKU-" + id[len(id)-3:], "quantity": 2, "unit_price": 500}
}

func (r record) as(c *client) record { return record{c, r.path} }

func (r record) get() *response { return r.client.Get(r.path).Want(200) }

func (r record) id() int64 { return r.get().Int("id") }

func (r record) version(n int) *response { return r.client.Get(fmt.Sprint(r.path, "/revisions/", n)) }

func (r record) revisions(query string) *response {
	return r.client.Get(r.path + "/revisions?" + query).Want(200)
}

// write sends a request below the record's path, on its current version.
func (r record) write(method, below string, body any) *response {
	return r.client.Do(method, r.path+below, body, apitest.IfMatch(r.get().ETag()))
}

func (r record) patch(body M) *response { return r.write("PATCH", "", body).Want(200) }

func (r record) revert(version int, body any) *response {
	return r.write("POST", fmt.Sprint("/revisions/", version, "/revert"), body)
}

func (r record) erase() *response { return r.write("POST", "/erasure", nil) }

// content returns an aggregate without the members that every write changes.
func content(r *response) M {
	object := r.Object()
	for _, name := range []string{"version", "etag", "modified_by", "modified_via", "modified_at"} {
		delete(object, name)
	}
	return object
}

// wantContent fails unless got has the content of want.
func wantContent(got, want *response) {
	for name := range content(want) {
		got.Has(name, want.Get(name))
	}
}

func TestHistoryPage(t *testing.T) { start(t).RunPage("docs/history.md") }
