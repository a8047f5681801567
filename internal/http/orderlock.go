package http

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/commit"
	"github.com/orderlock/orderlock/internal/customers"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/orders"
)

// New returns Orderlock's API: the general routes for orders and customers, and those below.
func New(config Config) *API {
	a := NewGeneral(config, customers.Kind, orders.Kind)
	a.routeDocs()
	a.routeConsole()
	a.routeWebhooks()
	a.addOperation(&operation{
		method: "POST", pattern: "/orders/{id}/lines/{line}/adjustments", kind: orders.Kind, row: "line",
		status: http.StatusOK, edit: orders.AdjustLine, addsTo: "lines",
	})
	a.route("GET", "/orders", unconditional(a.listOrders), pageParameters(orderFilters("include")...)...)
	for _, method := range []string{"GET", "HEAD"} { // or HEAD would take export for an id
		a.route(method, "/orders/export", unconditional(a.exportOrders), orderFilters("sort", "format")...)
	}
	a.route("POST", "/orders/preview", unconditional(previewOrder), orders.Kind.New().Waivers()...)
	a.route("GET", "/customers", unconditional(a.listCustomers), pageParameters("email", "q", "include")...)
	a.route("POST", "/customers/{id}/order-batches", on(customers.Kind, a.orderBatch), "wait_seconds")
	a.route("POST", "/customers/{id}/statements", on(customers.Kind, a.requestStatement))
	a.route("GET", "/statements/{id}", unconditional(a.getStatement))
	return a
}

func previewOrder(x *request) error {
	waived, err := waivedIn(x.query)
	if err != nil {
		return err
	}
	body, err := x.body(maxBody)
	if err != nil {
		return err
	}
	if body == nil {
		return jsonbody.Missing()
	}
	preview, err := orders.Preview(body, aggregate.Author{Actor: x.caller.Actor, At: time.Now()}, waived)
	if err != nil {
		return err
	}
	return x.send(http.StatusOK, preview)
}

const maxBatchWrites = 10_000

func (a *API) orderBatch(x *request, customer aggregate.Key) error {
	var writes []entry
	wait := maxWaitSeconds
	if err := x.number("wait_seconds", &wait, 0, maxWaitSeconds); err != nil {
		return err
	}
	if err := x.envelope(maxUnitBody, func(r *jsonbody.Reader, name string) {
		switch name {
		case "writes":
			writes = a.entries.readEntries(r, maxBatchWrites, true)
		case "wait_seconds":
			r.OptionalInt(&wait, 0, maxWaitSeconds)
		default:
			r.Unknown()
		}
	}, "writes"); err != nil {
		return err
	}
	batch := &commit.Unit{Range: orders.OfCustomer(customer.ID, time.Duration(wait)*time.Second), TagsOnly: true}
	return a.commitEntries(x, batch, nil, writes)
}

func (a *API) requestStatement(x *request, customer aggregate.Key) error {
	conditions, err := x.conditions()
	if err = cmp.Or(err, x.envelope(maxBody, noMembers)); err != nil {
		return err
	}
	statement, err := orders.RequestStatement(x.ctx(), a.Engine, x.caller, customer, conditions)
	if err != nil {
		return err
	}
	x.Header().Set("Location", "/statements/"+strconv.FormatInt(statement.ID, 10))
	return x.sendJSON(http.StatusAccepted, statement)
}

func (a *API) getStatement(x *request) error {
	id, err := parseID("statement", x.param("id"))
	if err != nil {
		return err
	}
	statement, err := orders.GetStatement(x.ctx(), a.Engine, id)
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, statement)
}
