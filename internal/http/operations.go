package http

import (
	"math"
	"net/http"

	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/form"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/problem"
)

// operation is a way to change an aggregate, as a route of its own and as an
// entry of a transaction. It supplies only an edit: the write path checks the
// lease and the precondition, so a new operation cannot forget them.
type operation struct {
	method, pattern string
	kind            aggregate.Kind
	status          int
	// edit is nil for deleting the aggregate.
	edit   func(line uuid.UUID, body form.Body) aggregate.Edit
	nature nature
}

var operations = []*operation{
	{"POST", "/orders", aggregate.Orders, 201, ofBody(aggregate.Create), guarded},
	{"PUT", "/orders/{id}", aggregate.Orders, 200, ofBody(aggregate.Replace), whole},
	{"PATCH", "/orders/{id}", aggregate.Orders, 200, ofBody(aggregate.Patch), whole},
	{"DELETE", "/orders/{id}", aggregate.Orders, 204, nil, guarded},
	{"POST", "/orders/{id}/lines", aggregate.Orders, 200, ofBody(aggregate.AddLine), additive},
	{"PATCH", "/orders/{id}/lines/{line}", aggregate.Orders, 200, aggregate.PatchLine, guarded},
	{"DELETE", "/orders/{id}/lines/{line}", aggregate.Orders, 200, ofLine(aggregate.RemoveLine), guarded},
	{"POST", "/orders/{id}/lines/{line}/adjustments", aggregate.Orders, 200, aggregate.AdjustLine, additive},
	{"POST", "/orders/{id}/payments", aggregate.Orders, 200, ofBody(aggregate.AddPayment), guarded},

	{"POST", "/customers", aggregate.Customers, 201, ofBody(aggregate.Create), guarded},
	{"PUT", "/customers/{id}", aggregate.Customers, 200, ofBody(aggregate.Replace), whole},
	{"PATCH", "/customers/{id}", aggregate.Customers, 200, ofBody(aggregate.Patch), whole},
	{"DELETE", "/customers/{id}", aggregate.Customers, 204, nil, guarded},
}

// nature is what the precondition check must know about an operation.
type nature int

const (
	guarded  nature = iota
	whole           // the body is the aggregate, and may state its own version
	additive        // it commutes with others, so If-Match may be left out
)

func ofBody(edit func(form.Body) aggregate.Edit) func(uuid.UUID, form.Body) aggregate.Edit {
	return func(_ uuid.UUID, body form.Body) aggregate.Edit { return edit(body) }
}

func ofLine(edit func(uuid.UUID) aggregate.Edit) func(uuid.UUID, form.Body) aggregate.Edit {
	return func(line uuid.UUID, _ form.Body) aggregate.Edit { return edit(line) }
}

// build makes the write for one use of the operation, less its guards.
func (op *operation) build(path string, param func(string) string, body form.Body) (w orders.Write, err error) {
	w = orders.Write{Key: aggregate.Key{Kind: op.kind}, Path: path, Additive: op.nature == additive, Bulky: len(body) > bulkyBody}
	if op.status != http.StatusCreated {
		if w.Key.ID, err = parseID(string(op.kind), param("id")); err != nil {
			return w, err
		}
	}
	var line uuid.UUID
	if text := param("line"); text != "" {
		if line, err = uuid.Parse(text); err != nil {
			return w, problem.New(problem.NotFound, "There is no line %.100q; the path needs a line's id there.", text)
		}
	}
	if body == nil && op.method != http.MethodDelete {
		return w, form.Missing()
	}
	if op.edit != nil {
		w.Edit = op.edit(line, body)
	}
	if op.nature == whole {
		w.Stated, w.Whole, w.Replaces = statedVersions(body), true, op.method == http.MethodPut
	}
	return w, nil
}

// statedVersions returns the versions that a body says it is. Whatever is wrong
// with the body, its edit reports, once the precondition has been checked.
func statedVersions(body form.Body) (stated []etag.Tag) {
	_ = form.Read(body, func(r *form.Reader) {
		r.Object(func(name string) {
			var tag etag.Tag
			switch {
			case name != "etag" && name != "version":
				r.Skip()
			case name == "etag" && r.Tag(&tag), name == "version" && r.Int(&tag.Version, 0, math.MaxInt64):
				stated = append(stated, tag)
			}
		})
	})
	return stated
}

// write serves an operation as a route: a unit of one write.
func (a *API) write(op *operation) handler {
	return func(x *exchange) error {
		body, err := x.body(maxBody)
		if err != nil {
			return err
		}
		w, err := op.build(x.request.URL.Path, x.param, body)
		if err != nil {
			return err
		}
		return a.commitOne(x, w, op.status, false)
	}
}

// commitOne guards a write with the request's headers, commits it and answers.
func (a *API) commitOne(x *exchange, w orders.Write, status int, dryRun bool) (err error) {
	if w.Conditions, err = x.conditions(); err != nil {
		return err
	}
	if w.LeaseToken, err = x.leaseToken(); err != nil {
		return err
	}
	receipt, err := x.settled(a.Service.Commit(x.ctx(), &orders.Unit{Caller: x.caller, Writes: []orders.Write{w}, DryRun: dryRun}))
	if err != nil {
		return err
	}
	result := receipt.Results[0]
	switch status {
	case http.StatusNoContent:
		return x.sendNothing(status)
	case http.StatusCreated:
		x.Header().Set("Location", result.Key.Path())
	}
	return x.sendSnapshot(status, result)
}
