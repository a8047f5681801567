package http

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/tracing"
)

// request is one request and its response, and what is learnt along the way.
type request struct {
	// The writer and the request are those that the router's middleware has passed on.
	http.ResponseWriter
	Request *http.Request

	api   *API
	id    string
	route string
	// resource is the id in the path, if it has one.
	resource int64
	query    url.Values
	key      *auth.Key
	caller   auth.Caller

	claims   []claim
	bodySize int
	// entries and refused count those of a bulk.
	entries, refused int

	status int
	code   problem.Code
	cause  error // of a 5xx: for the log, never for the caller
	// abandoned says that the caller hung up before the answer.
	abandoned bool
}

// requestKey finds the request in its context.
type requestKey struct{}

// requestContext carries the request and the router's state. Given the second, the
// router does not copy the http.Request again to add it.
type requestContext struct {
	context.Context
	request request
	routing *chi.Context
}

func (c *requestContext) Value(key any) any {
	switch key {
	case requestKey{}:
		return &c.request
	case chi.RouteCtxKey:
		return c.routing
	default:
		return c.Context.Value(key)
	}
}

var routingStates = sync.Pool{New: func() any { return chi.NewRouteContext() }}

func (x *request) WriteHeader(status int) {
	x.status = status
	if x.api.stopping() {
		x.Header().Set("Connection", "close") // so that the caller's next request goes elsewhere
	}
	x.ResponseWriter.WriteHeader(status)
}

// Unwrap serves http.ResponseController.
func (x *request) Unwrap() http.ResponseWriter { return x.ResponseWriter }

func (x *request) ctx() context.Context { return x.Request.Context() }

func (x *request) param(name string) string { return chi.URLParam(x.Request, name) }

// ServeHTTP gives every request an id and a line in the log.
func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	ctx := &requestContext{
		Context: r.Context(), routing: routingStates.Get().(*chi.Context),
		request: request{ResponseWriter: w, api: a, Request: r, id: requestID(r), status: http.StatusOK},
	}
	if a.Traces != nil && !isProbe(r.URL.Path) {
		ctx.Context = tracing.StartRequest(a.Traces, r)
	}
	ctx.routing.Reset()
	ctx.routing.Routes = a.router
	defer routingStates.Put(ctx.routing)
	x := &ctx.request
	w.Header()["X-Request-Id"] = []string{x.id}
	w.Header()["X-Content-Type-Options"] = nosniff
	defer func() {
		cause := recover()
		aborted := cause == http.ErrAbortHandler //nolint:errorlint // net/http compares it so too.
		if cause != nil && !aborted {
			x.refuse(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
		x.release(nil)
		if x.abandoned { // no fault of the server's, so it is recorded as nginx does
			x.status, x.code, x.cause = 499, "", nil
		}
		took := time.Since(began)
		a.count(x, took)
		a.trace(ctx, x)
		if a.log(ctx, x, took); aborted {
			panic(cause)
		}
	}()
	a.router.ServeHTTP(w, r.WithContext(ctx))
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
