package http

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5/middleware"

	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/engine"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

func TestMiddlewareCanWrapTheResponseWriter(t *testing.T) {
	db, err := postgres.Open(testdb.Migrated(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, c := range []struct {
		method, path string
		status       int
	}{
		{"GET", "/healthz", 200},
		{"GET", "/readyz", 200},
		{"GET", "/me", 401},
		{"GET", "/nowhere", 404},
		{"POST", "/healthz", 405},
	} {
		t.Run(c.method+" "+c.path, func(t *testing.T) {
			var wrapped middleware.WrapResponseWriter
			var copied, logged bytes.Buffer
			wrap := func(next http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					wrapped = middleware.NewWrapResponseWriter(w, r.ProtoMajor)
					wrapped.Tee(&copied)
					next.ServeHTTP(wrapped, r)
				})
			}
			log := slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
			api := NewGeneral(Config{
				Engine: engine.New(db, postgres.ReadCommitted, log), Auth: auth.NewAuthenticator(db),
				Middleware: []func(http.Handler) http.Handler{wrap},
			})
			answer := httptest.NewRecorder()
			api.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), c.method, c.path, nil))

			if answer.Code != c.status || wrapped.Status() != c.status {
				t.Errorf("the caller got %d and the middleware saw %d, want %d", answer.Code, wrapped.Status(), c.status)
			}
			if copied.Len() == 0 || copied.String() != answer.Body.String() {
				t.Errorf("the caller got %q and the middleware saw %q", answer.Body, &copied)
			}
			if !strings.Contains(logged.String(), fmt.Sprint("status=", c.status)) {
				t.Errorf("the log lacks the status: %s", &logged)
			}
		})
	}
}
