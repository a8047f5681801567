package apitest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestConformCatchesDepartures(t *testing.T) {
	const (
		plain, problem = "application/json", "application/problem+json"
		notFound       = `{"type":"urn:orderlock:problem:not_found","title":"t","status":404,"code":"not_found","detail":"d","request_id":"r"}`
	)
	for _, c := range []struct {
		name, method, path string
		status             int
		mediaType, body    string
		fault              string
	}{
		{"declared", "GET", "/me", 200, plain, `{"actor":"clerk-a","role":"writer"}`, ""},
		{"unknown member", "GET", "/me", 200, plain, `{"actor":"clerk-a","role":"writer","x":1}`, `"x"`},
		{"missing member", "GET", "/me", 200, plain, `{"actor":"clerk-a"}`, `"role"`},
		{"undeclared status", "GET", "/me", 404, problem, notFound, "declares no 404"},
		{"server error", "GET", "/me", 500, problem, notFound, "500"},
		{"wrong media type", "GET", "/orders/1", 404, "text/plain", "gone", "text/plain"},
		{"304 without a tag", "GET", "/orders/1", 304, "", "", "ETag"},
		{"HEAD without a tag", "HEAD", "/orders/1", 200, plain, "", "ETag"},
		{"no such route", "GET", "/nowhere", 404, problem, notFound, ""},
		{"undocumented route", "GET", "/nowhere", 200, plain, `{}`, "declares no 200"},
	} {
		t.Run(c.name, func(t *testing.T) {
			err := conform(&Response{
				Status:  c.status,
				Header:  http.Header{"Content-Type": {c.mediaType}, "X-Request-Id": {"r"}, "Cache-Control": {"no-store"}},
				Body:    []byte(c.body),
				request: httptest.NewRequestWithContext(t.Context(), c.method, c.path, nil),
			})
			if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
				t.Errorf("got %v, want the fault %q", err, c.fault)
			}
		})
	}
}

func TestConflictValuesMayBeAnyThatAPathHolds(t *testing.T) {
	conflict := Spec().Components.Schemas["Conflict"].Value
	for _, value := range []any{nil, "text", 7.0, M{"city": "Albany"}, []any{"id"}} {
		must(t, conflict.VisitJSON(M{"path": "/note", "base": value, "theirs": value, "yours": value}))
	}
}
