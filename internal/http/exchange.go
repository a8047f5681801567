package http

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/url"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/problem"
)

// exchange is one request and its response, and what is learnt along the way.
type exchange struct {
	http.ResponseWriter
	request *http.Request
	id      string
	route   string
	// resource is the id in the path, if it has one.
	resource int64
	query    url.Values
	key      *auth.Key
	caller   orders.Caller

	status int
	code   problem.Code
	cause  error // of a 5xx: for the log, never for the caller
}

func (x *exchange) WriteHeader(status int) {
	x.status = status
	x.ResponseWriter.WriteHeader(status)
}

// Unwrap serves http.ResponseController.
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

func (x *exchange) ctx() context.Context { return x.request.Context() }

func (x *exchange) param(name string) string { return chi.URLParam(x.request, name) }

// ServeHTTP gives every request an id and a line in the log.
func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	x := &exchange{ResponseWriter: w, request: r, id: requestID(r)}
	w.Header()["X-Request-Id"] = []string{x.id}
	w.Header()["X-Content-Type-Options"] = nosniff
	defer func() {
		if cause := recover(); cause != nil {
			x.refuse(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
		a.record(x, time.Since(began))
	}()
	a.router.ServeHTTP(x, r)
}

var nosniff = []string{"nosniff"}

// requestID keeps the id that a proxy or client gave, if it is plain.
func requestID(r *http.Request) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	if id := r.Header.Get("X-Request-Id"); id != "" && len(id) <= 64 && strings.Trim(id, plain) == "" {
		return id
	}
	return strconv.FormatUint(rand.Uint64()|1<<63, 16)
}

// record logs the route's pattern and ids, and not the path or query as sent:
// those could hold anything, even a token pasted in the wrong place.
func (a *API) record(x *exchange, took time.Duration) {
	level := slog.LevelInfo
	switch {
	case x.code == problem.Internal:
		level = slog.LevelError
	case x.code == problem.Unavailable:
		level = slog.LevelWarn
	case x.route == "/healthz" || x.route == "/readyz":
		level = slog.LevelDebug
	}
	logs := a.Log.Handler()
	if !logs.Enabled(context.Background(), level) {
		return
	}
	line := slog.NewRecord(time.Now(), level, "request", 0)
	line.AddAttrs(
		slog.String("request_id", x.id), slog.String("method", x.request.Method), slog.String("route", x.route),
		slog.Int("status", cmp.Or(x.status, http.StatusOK)), slog.Int64("duration_us", took.Microseconds()))
	if x.resource != 0 {
		line.AddAttrs(slog.Int64("id", x.resource))
	}
	if x.caller.Actor != "" {
		line.AddAttrs(slog.String("actor", x.caller.Actor))
	}
	if x.code != "" {
		line.AddAttrs(slog.String("code", string(x.code)))
	}
	if x.cause != nil {
		line.AddAttrs(slog.String("error", x.cause.Error()))
	}
	_ = logs.Handle(context.Background(), line) // there is nowhere to report a failure to log
}
