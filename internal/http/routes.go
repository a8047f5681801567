// Package http is the API: routes, preconditions, problems and middleware. It
// turns requests into units of work for internal/commit, and knows no SQL.
//
// The routes in this file serve every kind of aggregate. The orderlock files add the others.
package http

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"go.opentelemetry.io/otel/trace"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/engine"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/signin"
)

// Config is what the API is made from.
type Config struct {
	Engine *engine.Engine
	Auth   *auth.Authenticator
	// Issuer, if set, is where people sign in. Its tokens are accepted beside API keys.
	Issuer *signin.Issuer
	// Traces, if set, gives each request a span.
	Traces trace.TracerProvider
	// Stopping is closed when the server begins to shut down.
	Stopping <-chan struct{}
	// Origins may call the API from a browser. By default, none but its own may.
	Origins []string
	// Middleware runs before the routes, and may wrap the ResponseWriter.
	Middleware []func(http.Handler) http.Handler
}

// API is the handler for every route.
type API struct {
	Config
	kinds  aggregate.Kinds
	router *chi.Mux
	// entries finds the operation that an entry of a transaction or a bulk names.
	entries   entryRouter
	admission *admission
}

// NewGeneral returns an API with the routes that every kind of aggregate gets.
func NewGeneral(config Config, kinds ...*aggregate.Kind) *API {
	a := &API{Config: config, kinds: kinds, router: chi.NewRouter(), entries: newEntryRouter(), admission: newAdmission()}
	if len(config.Origins) > 0 {
		a.router.Use(allowOrigins(config.Origins))
	}
	a.router.Use(middleware.GetHead)
	a.router.Use(config.Middleware...)
	a.router.NotFound(a.handle(a.noRoute))
	a.router.MethodNotAllowed(a.handle(a.noRoute))

	a.router.Get("/healthz", a.handle(a.health))
	a.router.Get("/readyz", a.handle(a.ready))
	a.route("GET", "/me", unconditional(me))

	feedParameters := []string{"after", "since", "include", "limit", "wait_seconds"}
	for _, kind := range kinds {
		for _, op := range operationsOf(kind) {
			a.addOperation(op)
		}
		root := kind.Path() + "/{id}"
		a.route("GET", kind.Path(), unconditional(a.list(kind)), pageParameters("include")...)
		a.route("GET", root, on(kind, a.get))
		a.route("HEAD", root, on(kind, a.get))
		a.route("GET", root+"/revisions", on(kind, a.ifCurrent(a.listRevisions)), pageParameters("include", "path")...)
		a.route("GET", root+"/revisions/{version}", on(kind, a.getRevision))
		a.route("POST", root+"/erasure", on(kind, a.erase))
		a.route("POST", root+"/leases", on(kind, a.acquireLease))
		a.route("GET", root+"/leases", on(kind, a.ifCurrent(a.listLeasesOn)), pageParameters()...)
		a.route("GET", root+"/lease-events", on(kind, a.ifCurrent(a.listLeaseEvents)), pageParameters()...)
		feedParameters = append(feedParameters, idParameter(kind))
	}
	a.route("GET", "/leases", unconditional(a.listLeases), pageParameters("holder", "group")...)
	a.route("DELETE", "/leases", unconditional(a.releaseGroup), "group")
	a.route("DELETE", "/leases/{id}", unconditional(a.releaseLease))
	a.route("POST", "/leases/{id}/renew", unconditional(a.renewLease))
	a.route("POST", "/transactions", a.transaction)
	a.route("POST", bulkPath, a.bulk)
	a.route("GET", "/changes", unconditional(a.listChanges), feedParameters...)
	return a
}

// Routes returns the router, for walking.
func (a *API) Routes() chi.Routes { return a.router }

// handler serves a request, or returns why not.
type handler func(*request) error

// route adds a route that needs a token, and takes only these query parameters.
// It replaces any earlier one with the same method and pattern.
func (a *API) route(method, pattern string, h handler, parameters ...string) {
	a.router.Method(method, pattern, a.handle(func(x *request) error {
		if err := cmp.Or(a.Engine.CheckSchema(), x.take(a.admission.requests, 1)); err != nil {
			return err
		}
		if err := a.authenticate(x); err != nil {
			return err
		}
		var err error
		if x.query, err = parseQuery(x.Request.URL.RawQuery, parameters); err != nil {
			return err
		}
		return h(x)
	}))
}

func (a *API) handle(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		x := r.Context().Value(requestKey{}).(*request)
		x.ResponseWriter, x.Request, x.route = w, r, chi.RouteContext(r.Context()).RoutePattern()
		if id := x.param("id"); id != "" {
			x.resource, _ = strconv.ParseInt(id, 10, 64)
		}
		if err := h(x); err != nil {
			x.refuse(problem.Complete(x.ctx(), err))
		}
	}
}

// on adapts a handler for the aggregate that the path names.
func on(kind *aggregate.Kind, h func(*request, aggregate.Key) error) handler {
	return func(x *request) error {
		id, err := parseID(kind.Name, x.param("id"))
		if err != nil {
			return err
		}
		return h(x, aggregate.Key{Kind: kind, ID: id})
	}
}
