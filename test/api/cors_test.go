package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

const shop = "https://shop.example"

func TestAnAllowedOriginCanReadAConflict(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Flags("--cors-origins", "https://other.example,"+shop))
	a := s.As("clerk-a")
	order := create(a)
	a.Patch(order.Location(), M{"note": "x"}, at(order)).Want(200)

	conflict := a.Patch(order.Location(), M{"note": "y"}, at(order), apitest.Header("Origin", shop)).Want(412)
	exposed := strings.ToLower(conflict.Header.Get("Access-Control-Expose-Headers"))
	for _, name := range []string{"etag", "location", "retry-after", "accept-patch"} {
		if !strings.Contains(exposed, name) || conflict.Header.Get("Access-Control-Allow-Origin") != shop {
			t.Errorf("a script cannot read %s: %v", name, conflict.Header)
		}
	}
	for origin, want := range map[string]string{shop: shop, "https://stranger.example": ""} {
		if got := preflight(t, s, origin); got != want {
			t.Errorf("a preflight from %s allows %q, want %q", origin, got, want)
		}
	}
}

func TestOriginsWorkAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Setenv("ORDERLOCK_CORS_ORIGINS", "https://shop.example/, HTTPS://Till.Example:443 ,http://localhost:3000/,"))
	for _, origin := range []string{shop, "https://till.example", "http://localhost:3000"} {
		if got := preflight(t, s, origin); got != origin {
			t.Errorf("a preflight from %s allows %q", origin, got)
		}
	}
	for _, origin := range []string{"http://shop.example", "https://till.example:8443", "http://localhost"} {
		if got := preflight(t, s, origin); got != "" {
			t.Errorf("the origin %q is allowed", got)
		}
	}
}

func TestAnOriginThatCannotMatchIsRefusedAtStart(t *testing.T) {
	t.Parallel()
	output, err := apitest.Command(t, "serve", "--addr", "127.0.0.1:0", "--database-url", apitest.New(t).DatabaseURL,
		"--cors-origins", shop+",https://till.example/app").CombinedOutput()
	if err == nil || !strings.Contains(string(output), `--cors-origins: "https://till.example/app"`) {
		t.Errorf("the server ended with %v: %s", err, output)
	}
}

func TestNoOriginIsAllowedByDefault(t *testing.T) {
	s, a := start(t)
	answer := a.Get("/me", apitest.Header("Origin", shop)).Want(200)
	if got := preflight(t, s, shop) + answer.Header.Get("Access-Control-Allow-Origin"); got != "" {
		t.Errorf("the origin %q is allowed", got)
	}
}

// preflight returns the origin that may send a guarded PATCH.
func preflight(t *testing.T, s *apitest.Server, origin string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodOptions, s.URL+"/orders/1", nil)
	must(t, err)
	request.Header.Set("Origin", origin)
	request.Header.Set("Access-Control-Request-Method", "PATCH")
	request.Header.Set("Access-Control-Request-Headers", "authorization,content-type,idempotency-key,if-match,lease-token")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	return response.Header.Get("Access-Control-Allow-Origin")
}
