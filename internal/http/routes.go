// Package http is the API: routes, preconditions, problems and middleware. It
// turns requests into units of work for internal/orders, and knows no SQL.
package http

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/metrics"
	"github.com/orderlock/orderlock/internal/orders"
)

// Config is what the API is made from.
type Config struct {
	Service *orders.Service
	Auth    *auth.Authenticator
	// Ready fails while the server should get no traffic.
	Ready func(context.Context) error
	// Stopping is closed when the server begins to shut down.
	Stopping <-chan struct{}
	Metrics  *metrics.Metrics
	Log      *slog.Logger
	// Origins may call the API from a browser. By default, none but its own may.
	Origins []string
}

// API is the handler for every route.
type API struct {
	Config
	router *chi.Mux
	// entries finds the operation that an entry of a transaction names.
	entries   entryRouter
	admission *admission
}

// New returns the API. This function lists all its routes.
func New(config Config) *API {
	a := &API{Config: config, router: chi.NewRouter(), entries: newEntryRouter(), admission: newAdmission()}
	if len(config.Origins) > 0 {
		a.router.Use(allowOrigins(config.Origins))
	}
	a.router.Use(middleware.GetHead)
	a.router.NotFound(a.handle(noRoute))
	a.router.MethodNotAllowed(a.handle(a.wrongMethod))

	a.router.Get("/healthz", a.handle(a.health))
	a.router.Get("/readyz", a.handle(a.ready))
	a.routeDocs()
	a.routeConsole()

	// Every route that edits an aggregate comes from this one table.
	for _, op := range operations {
		a.route(op.method, op.pattern, a.write(op))
	}
	a.route("GET", "/me", unconditional(me))
	a.route("GET", "/orders", unconditional(a.listOrders), paging("status", "customer_id", "reference")...)
	a.route("GET", "/customers", unconditional(a.listCustomers), paging()...)
	for _, kind := range aggregate.Kinds {
		root := collection(kind) + "/{id}"
		a.route("GET", root, on(kind, a.get))
		a.route("HEAD", root, on(kind, a.get))
		a.route("GET", root+"/revisions", on(kind, a.ifCurrent(a.listRevisions)), paging()...)
		a.route("GET", root+"/revisions/{version}", on(kind, a.getRevision))
		a.route("POST", root+"/merge", on(kind, a.merge))
		a.route("POST", root+"/leases", on(kind, a.acquireLease))
		a.route("GET", root+"/leases", on(kind, a.ifCurrent(a.listLeasesOn)), paging()...)
		a.route("GET", root+"/lease-events", on(kind, a.ifCurrent(a.listLeaseEvents)), paging()...)
	}
	a.route("GET", "/leases", unconditional(a.listLeases), paging("holder", "group")...)
	a.route("DELETE", "/leases", unconditional(a.releaseGroup), "group")
	a.route("DELETE", "/leases/{id}", unconditional(a.releaseLease))
	a.route("POST", "/leases/{id}/renew", unconditional(a.renewLease))

	a.route("POST", "/transactions", a.transaction)
	a.route("POST", "/customers/{id}/order-batches", on(aggregate.Customers, a.orderBatch), "wait_seconds")
	a.route("POST", "/customers/{id}/statements", on(aggregate.Customers, a.requestStatement))
	a.route("GET", "/statements/{id}", unconditional(a.getStatement))
	a.route("GET", "/changes", unconditional(a.listChanges), "after", "order_id", "limit", "wait_seconds")
	return a
}

// Routes returns the router, for walking.
func (a *API) Routes() chi.Routes { return a.router }

// handler serves a request, or returns why not.
type handler func(*exchange) error

// route adds a route that needs a token, and takes only these query parameters.
func (a *API) route(method, pattern string, h handler, parameters ...string) {
	a.router.Method(method, pattern, a.handle(func(x *exchange) error {
		if err := x.take(a.admission.requests, 1); err != nil {
			return err
		}
		if err := a.authenticate(x); err != nil {
			return err
		}
		if err := x.parseQuery(parameters); err != nil {
			return err
		}
		return h(x)
	}))
}

func (a *API) handle(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		x := w.(*exchange)
		x.request, x.route = r, chi.RouteContext(r.Context()).RoutePattern()
		x.resource, _ = strconv.ParseInt(x.param("id"), 10, 64)
		if err := h(x); err != nil {
			x.refuse(err)
		}
	}
}

// on adapts a handler for the aggregate that the path names.
func on(kind aggregate.Kind, h func(*exchange, aggregate.Key) error) handler {
	return func(x *exchange) error {
		id, err := parseID(string(kind), x.param("id"))
		if err != nil {
			return err
		}
		return h(x, aggregate.Key{Kind: kind, ID: id})
	}
}

func collection(kind aggregate.Kind) string { return "/" + string(kind) + "s" }
