package api_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	api "github.com/orderlock/orderlock/internal/http"
	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// routes returns each "METHOD /pattern" that the router serves.
func routes(t *testing.T) map[string]bool {
	t.Helper()
	found := map[string]bool{}
	if err := chi.Walk(api.New(api.Config{}).Routes(), func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if !strings.HasSuffix(pattern, "*") { // static files
			found[method+" "+pattern] = true
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return found
}

func TestRouterAndSpecAgree(t *testing.T) {
	served := routes(t)
	for path, item := range apitest.Spec().Paths.Map() {
		for method := range item.Operations() {
			if !served[method+" "+path] {
				t.Errorf("%s %s is in the spec, but is not served", method, path)
			}
			delete(served, method+" "+path)
		}
		if item.Get != nil {
			delete(served, "HEAD "+path) // every GET answers HEAD
		}
	}
	for route := range served {
		t.Errorf("%s is served, but is not in the spec", route)
	}
}

// A new route fails this test until it is listed here, with a body that lacks only a precondition.
var withoutPrecondition = map[string]struct {
	body   string
	status int // 0 for any
}{
	"PUT /orders/{id}":                                {`{"currency":"EUR","lines":[]}`, 428},
	"PATCH /orders/{id}":                              {`{"note":"x"}`, 428},
	"DELETE /orders/{id}":                             {"", 428},
	"POST /orders/{id}/lines":                         {`{"sku":"B","quantity":1,"unit_price":1}`, 428},
	"PATCH /orders/{id}/lines/{line}":                 {`{"quantity":9}`, 428},
	"DELETE /orders/{id}/lines/{line}":                {"", 428},
	"POST /orders/{id}/lines/{line}/adjustments":      {`{"delta":1}`, 428},
	"POST /orders/{id}/payments":                      {`{"kind":"charge","amount":1}`, 428},
	"POST /orders/{id}/shipments":                     {`{"items":[]}`, 428},
	"DELETE /orders/{id}/shipments/{shipment}":        {"", 428},
	"POST /orders/{id}/revisions/{version}/revert":    {"", 428},
	"POST /customers/{id}/revisions/{version}/revert": {"", 428},
	"POST /orders/{id}/erasure":                       {"", 403},
	"POST /customers/{id}/erasure":                    {"", 403},
	"POST /orders/{id}/merge":                         {`{"patch":{"note":"x"}}`, 422},
	"PUT /customers/{id}":                             {`{"name":"x","addresses":[]}`, 428},
	"PATCH /customers/{id}":                           {`{"name":"x"}`, 428},
	"DELETE /customers/{id}":                          {"", 428},
	"POST /customers/{id}/merge":                      {`{"patch":{"name":"x"}}`, 422},
	"POST /customers/{id}/order-batches":              {`{"writes":[{"method":"PATCH","path":"/orders/1","body":{"note":"x"}}]}`, 428},
	"POST /transactions":                              {`{"writes":[{"method":"PATCH","path":"/orders/1","body":{"note":"x"}}]}`, 428},
	"POST /bulk":                                      {`{"requests":[{"method":"PATCH","path":"/orders/1","body":{"note":"x"}}]}`, 200},

	// These change no existing aggregate.
	"POST /orders":                    {`{"currency":"USD"}`, 201},
	"POST /orders/preview":            {`{"currency":"USD"}`, 200},
	"POST /customers":                 {`{"name":"x"}`, 201},
	"POST /customers/{id}/statements": {"", 202},
	"POST /orders/{id}/leases":        {`{"mode":"shared"}`, 201},
	"POST /customers/{id}/leases":     {`{"mode":"shared"}`, 201},
	"POST /leases/{id}/renew":         {"", 0},
	"DELETE /leases/{id}":             {"", 0},
	"POST /webhooks":                  {`{"url":"http://127.0.0.1/"}`, 403},
	"DELETE /webhooks/{id}":           {"", 403},
	"DELETE /leases":                  {"", 0},
}

func TestNoRouteChangesAnAggregateWithoutAPrecondition(t *testing.T) {
	s, a := start(t)
	customer := a.Post("/customers", M{"name": "Acme"}).Want(201)
	order := create(a, M{"customer_id": 1})
	fill := strings.NewReplacer("{id}", "1", "{version}", "1", "{line}", order.Str("lines.0.id"), "{shipment}", order.Str("lines.0.id"))
	for route := range routes(t) {
		method, pattern, _ := strings.Cut(route, " ")
		if method == "GET" || method == "HEAD" {
			continue
		}
		write, listed := withoutPrecondition[route]
		if !listed {
			t.Fatalf("%s is not in withoutPrecondition", route)
		}
		if r := a.Do(method, fill.Replace(pattern), write.body); write.status != 0 && r.Status != write.status {
			t.Errorf("want %d: %v", write.status, r)
		}
		a.Do(method, fill.Replace(pattern), write.body, apitest.IfMatch("*"))
		unchanged(a, order)
		unchanged(a, customer)
		s.Exec("DELETE FROM leases") // a lease would hide a missing check behind its 423
	}
}

func TestEveryRouteChecksTheCaller(t *testing.T) {
	s, _ := start(t)
	public := regexp.MustCompile(`^GET /(healthz|readyz|openapi.yaml|docs|sign-in)?$`)
	for route := range routes(t) {
		if public.MatchString(route) {
			continue
		}
		method, path, _ := strings.Cut(regexp.MustCompile(`\{\w+\}`).ReplaceAllString(route, "1"), " ")
		s.Anonymous().Do(method, path, nil).Want(401)
		s.Bearer("olk_unknown").Do(method, path, nil).Want(401)
		if method != "GET" && method != "HEAD" && path != "/bulk" { // there each entry is refused
			s.Reader().Do(method, path, nil).Want(403, "forbidden")
		}
	}
}

func TestDocsNeedNoOtherHost(t *testing.T) {
	s, _ := start(t)
	browser := s.Anonymous()
	browser.Get("/openapi.yaml").Want(200)
	assets := regexp.MustCompile(`(?:src|href)="([^"]+)"`).FindAllStringSubmatch(string(browser.Get("/docs").Want(200).Body), -1)
	if len(assets) == 0 {
		t.Fatal("the page loads no viewer")
	}
	for _, asset := range assets {
		if !strings.HasPrefix(asset[1], "/docs/") {
			t.Fatalf("the page loads %s", asset[1])
		}
		browser.Get(asset[1]).Want(200)
	}
}

func TestEveryGetAnswersHead(t *testing.T) {
	s, _ := start(t)
	a := s.Admin()
	a.Post("/customers", M{"name": "Acme"}).Want(201)
	a.Post("/customers/1/statements", nil).Want(202)
	create(a)
	a.Post("/webhooks", M{"url": s.URL}).Want(201)
	for route := range routes(t) {
		if path, ok := strings.CutPrefix(regexp.MustCompile(`\{\w+\}`).ReplaceAllString(route, "1"), "GET "); ok {
			got, head := a.Get(path).Want(200), a.Do("HEAD", path, nil).Want(200)
			if len(head.Body) > 0 || head.ETag() != got.ETag() || head.Header.Get("Content-Type") != got.Header.Get("Content-Type") {
				t.Errorf("%v, with the headers %v and not %v", head, head.Header, got.Header)
			}
		}
	}
	if allowed := a.Delete("/orders").Want(405).Header.Get("Allow"); allowed != "GET, HEAD, POST" {
		t.Errorf("Allow is %q", allowed)
	}
}
