package signin

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestALoopOfRedirectsEnds(t *testing.T) {
	var requests atomic.Int64
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) < 100 {
			http.Redirect(w, r, "/again", http.StatusFound)
		}
	}))
	defer provider.Close()

	_, err := New(Config{Issuer: provider.URL}, slog.New(slog.DiscardHandler)).fetch(t.Context())
	if err == nil || !strings.Contains(err.Error(), "redirects") || requests.Load() != maxRedirects {
		t.Errorf("after %d requests: %v", requests.Load(), err)
	}
}
