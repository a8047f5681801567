// Package database_test runs the server on databases that fail in awkward ways,
// or that their owners have configured.
package database_test

import (
	"os"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/apitest"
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
