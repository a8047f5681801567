package http

import (
	"cmp"
	"math"
	"net/http"
	"slices"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/form"
	"github.com/orderlock/orderlock/internal/orders"
)

func (a *API) get(x *exchange, key aggregate.Key) error {
	leaseToken, err := x.leaseToken()
	if err != nil {
		return err
	}
	return x.read(func() (*orders.Snapshot, error) { return a.Service.Get(x.ctx(), x.caller, key, leaseToken) })
}

func (a *API) getRevision(x *exchange, key aggregate.Key) error {
	version, err := parseID("version", x.param("version"))
	if err != nil {
		return err
	}
	return x.read(func() (*orders.Snapshot, error) {
		return search(x, func() (*orders.Snapshot, error) { return a.Service.Revision(x.ctx(), key, version) })
	})
}

// ifCurrent adapts a handler for one of an aggregate's lists, so that If-Match holds it to a version.
func (a *API) ifCurrent(list func(*exchange, aggregate.Key) error) func(*exchange, aggregate.Key) error {
	return func(x *exchange, key aggregate.Key) error {
		ifMatch, err := x.tags("If-Match")
		if err = cmp.Or(err, x.refuseIfNoneMatch()); err != nil {
			return err
		}
		if err := a.Service.MatchCurrent(x.ctx(), ifMatch, key); err != nil {
			return err
		}
		return list(x, key)
	}
}

// read answers with one version, or with 304 if the caller has it.
func (x *exchange) read(fetch func() (*orders.Snapshot, error)) error {
	conditions, err := x.conditions()
	if err != nil {
		return err
	}
	found, err := fetch()
	if err != nil {
		return err
	}
	if err := x.api.Service.Match(x.ctx(), conditions.IfMatch, found); err != nil {
		return err
	}
	// Only the whole tag will do: after a restore, a bare version may be other content.
	if held := conditions.IfNoneMatch; held.Any || slices.Contains(held.Tags, found.Tag) {
		x.setETag(found)
		return x.sendNothing(http.StatusNotModified)
	}
	return x.sendSnapshot(http.StatusOK, found)
}

func (a *API) listOrders(x *exchange) error {
	filter := orders.OrderFilter{Status: aggregate.Status(x.query.Get("status")), Reference: x.query.Get("reference")}
	if filter.Status != "" && !slices.Contains(aggregate.Statuses, filter.Status) {
		return badParameter("status", "must be "+form.OneOf(aggregate.Statuses))
	}
	if err := x.number("customer_id", &filter.CustomerID, 1, math.MaxInt64); err != nil {
		return err
	}
	return sendList(x, func(page orders.Page) (orders.List[any], error) { return a.Service.ListOrders(x.ctx(), filter, page) })
}

func (a *API) listCustomers(x *exchange) error {
	return sendList(x, func(page orders.Page) (orders.List[any], error) { return a.Service.ListCustomers(x.ctx(), page) })
}

func (a *API) listRevisions(x *exchange, key aggregate.Key) error {
	return sendList(x, func(page orders.Page) (orders.List[orders.Revision], error) {
		return a.Service.Revisions(x.ctx(), key, page)
	})
}
