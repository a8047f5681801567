package api_test

import (
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestOnBehalfOf(t *testing.T) {
	s, a := start(t)
	shop := s.Delegate("shop")
	create(shop).Has("created_by", "shop")
	create(shop.With(apitest.OnBehalfOf("clerk-b"))).Has("modified_by", "clerk-b").Has("modified_via", "shop")
	for _, c := range []*apitest.Client{a, s.Admin(), s.Reader()} {
		c.Get("/orders", apitest.OnBehalfOf("clerk-b")).Want(403, "forbidden")
	}
	for _, name := range []string{"", "\xff", "a\tb", "sql:postgres", "SQL:postgres", "ｓｑｌ:x", "\u200bSql :x", strings.Repeat("x", 101)} {
		shop.Post("/orders", apitest.Order(0), apitest.OnBehalfOf(name)).Want(400, "malformed_request")
	}
	s.Reader().Get("/orders").Want(200).Has("items.*.id", []int{1, 2})
}

func TestRevokedKeyStopsOnEveryServer(t *testing.T) {
	s, a := start(t)
	clients := []*apitest.Client{a, s.Serve().As("clerk-a")}
	for _, c := range clients {
		c.Get("/me").Want(200).Has("actor", "clerk-a")
	}
	s.Run("keys", "revoke", "clerk-a")
	for _, c := range clients {
		apitest.Eventually(t, "the key to be refused", func() bool { return c.Get("/me").Status == 401 })
	}
	s.As("clerk-b").Get("/me").Want(200)
	if list := s.Run("keys", "list"); strings.Count(list, "revoked") != 1 || strings.Count(list, "active") != 1 {
		t.Errorf("keys list printed:\n%s", list)
	}
}

func TestTokensAreShownOnce(t *testing.T) {
	s, a := start(t)
	if list := s.Run("keys", "list"); strings.Contains(list, "admin") {
		t.Errorf("an external database got default keys:\n%s", list)
	}
	token := s.Token("clerk-a", "writer")
	a.Get("/orders/"+token, apitest.Header("X-Request-Id", "trace-1")).Want(404)
	s.WaitLog("request", "request_id", "trace-1", "actor", "clerk-a")
	stored := apitest.Scalar[string](s.Env, "SELECT k::text || encode(token_hash, 'escape') FROM api_keys k")
	if seen := s.Log.String() + s.Run("keys", "list") + stored; strings.Contains(seen, token) {
		t.Errorf("the token is in:\n%s", seen)
	}
}

func TestKeyCommandsNameTheirMistakes(t *testing.T) {
	t.Parallel()
	e := apitest.New(t)
	for args, cause := range map[string]string{
		"keys create --name x --role owner": "--role", "keys create --role admin": "--name",
		"keys create --name sql:x --role admin": "sql:", "keys revoke nobody": "nobody",
	} {
		out, err := apitest.Command(t, append(strings.Fields(args), "--database-url", e.DatabaseURL)...).CombinedOutput()
		if err == nil || !strings.Contains(string(out), cause) {
			t.Errorf("%s ended with %v:\n%s", args, err, out)
		}
	}
}
