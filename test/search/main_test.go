// Package search_test checks finding and exporting from outside. docs/search.md has the rules.
package search_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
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

// office is a server with clerk-a's client.
type office struct {
	*apitest.Server
	t     *testing.T
	clerk *apitest.Client
}

// open makes the test parallel, and gives it a server of its own.
func open(t *testing.T) *office {
	t.Helper()
	t.Parallel()
	s := apitest.Start(t)
	return &office{Server: s, t: t, clerk: s.As("clerk-a")}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// order creates a draft whose one line comes to 1000.
func (o *office) order(more ...M) *response {
	o.t.Helper()
	return o.clerk.Post("/orders", apitest.Order(1, more...)).Want(201)
}

// write sends a request below an order's path, on the version in that answer.
func (o *office) write(order *response, method, below string, body any) *response {
	o.t.Helper()
	return o.clerk.Do(method, fmt.Sprint("/orders/", order.Int("id"), below), body, apitest.IfMatch(order.ETag()))
}

// query encodes names and values.
func query(pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values.Encode()
}

// wantFound fails unless a list holds just these aggregates, in this order.
func (o *office) wantFound(path string, want ...*response) {
	o.t.Helper()
	var ids []int64
	for _, each := range want {
		ids = append(ids, each.Int("id"))
	}
	if got := o.listIDs(path); !slices.Equal(got, ids) {
		o.t.Errorf("%s lists %v, want %v", path, got, ids)
	}
}

// stream sends a GET and leaves its body unread. Unlike apitest.Client it does not hold
// the answer to the OpenAPI document, which is too slow for thousands of orders.
func (o *office) stream(client *http.Client, path string) *http.Response {
	o.t.Helper()
	request, err := http.NewRequestWithContext(o.t.Context(), http.MethodGet, o.URL+path, nil)
	must(o.t, err)
	request.Header.Set("Authorization", "Bearer "+o.Token("clerk-a", "writer"))
	answer, err := client.Do(request)
	must(o.t, err)
	return answer
}

// fetch returns the body of a GET, which must succeed.
func (o *office) fetch(path string) []byte {
	o.t.Helper()
	answer := o.stream(http.DefaultClient, path)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if err != nil || answer.StatusCode != http.StatusOK {
		o.t.Fatalf("GET %s answered %d %.500s, with the error %v", path, answer.StatusCode, body, err)
	}
	return body
}

func decode[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	must(t, json.Unmarshal(text, &value))
	return value
}

// listIDs follows a list's cursor to its end. The path must have a query.
func (o *office) listIDs(path string) (ids []int64) {
	o.t.Helper()
	type page struct {
		Items      []struct{ ID int64 }
		NextCursor *string `json:"next_cursor"`
	}
	for next, pages := path, 0; pages < 1000; pages++ {
		p := decode[page](o.t, o.fetch(next))
		for _, item := range p.Items {
			ids = append(ids, item.ID)
		}
		if p.NextCursor == nil {
			return ids
		}
		next = path + "&" + query("cursor", *p.NextCursor)
	}
	o.t.Fatalf("%s has no end", path)
	return nil
}

// records decodes each line of an NDJSON text.
func records[T any](t *testing.T, text []byte) (all []T) {
	t.Helper()
	for line := range bytes.Lines(text) {
		all = append(all, decode[T](t, line))
	}
	return all
}

func TestSearchPage(t *testing.T) { open(t).RunPage("docs/search.md") }
