// Package database_test runs the server on databases that fail in awkward ways,
// or that their owners have configured.
package database_test

import (
	"os"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

type M = apitest.M

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

// wantDetail fails unless a problem's detail holds the phrase.
func wantDetail(t *testing.T, r *apitest.Response, phrase string) {
	t.Helper()
	if detail := r.Str("detail"); !strings.Contains(detail, phrase) {
		t.Errorf("the detail is %q, want it to say %q", detail, phrase)
	}
}

func wantCount(t *testing.T, e *apitest.Env, want int, from string) {
	t.Helper()
	if got := apitest.Scalar[int](e, "SELECT count(*) FROM "+from); got != want {
		t.Errorf("%s has %d rows, want %d", from, got, want)
	}
}

// withQuery adds parameters to a URL.
func withQuery(url, query string) string {
	if strings.Contains(url, "?") {
		return url + "&" + query
	}
	return url + "?" + query
}

// wantNoStart fails unless the program stops with a message that holds the phrase,
// and returns that message.
func wantNoStart(t *testing.T, url, phrase string) string {
	t.Helper()
	output, err := apitest.Command(t, "migrate", "--database-url", url).CombinedOutput()
	if err == nil || !strings.Contains(string(output), phrase) {
		t.Errorf("the program ended with %v and %q, want a refusal that says %q", err, output, phrase)
	}
	return string(output)
}

// dropConnections makes the servers on a database connect again, and waits until s has.
func dropConnections(t *testing.T, s *apitest.Server) {
	t.Helper()
	s.Exec(`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
		WHERE datname = current_database() AND application_name = 'orderlock'`)
	apitest.Eventually(t, "new connections", func() bool { return s.As("clerk-a").Get("/orders").Status == 200 })
}

// note patches an order as it was in an earlier answer.
func note(c *apitest.Client, path string, seen *apitest.Response, text string) *apitest.Response {
	return c.Patch(path, M{"note": text}, apitest.IfMatch(seen.ETag()))
}
