package http

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/lease"
	"github.com/orderlock/orderlock/internal/paging"
)

func (a *API) get(x *request, key aggregate.Key) error {
	leaseToken, err := x.leaseToken()
	if err != nil {
		return err
	}
	return x.read(func() (*aggregate.Snapshot, error) {
		current, err := a.Engine.Current(key)
		if err != nil {
			return nil, err
		}
		return current.Snapshot, lease.Check(current, x.caller, leaseToken, lease.Reading)
	})
}

func (a *API) getRevision(x *request, key aggregate.Key) error {
	version, err := parseID("version", x.param("version"))
	if err != nil {
		return err
	}
	return x.read(func() (*aggregate.Snapshot, error) {
		return search(x, func() (*aggregate.Snapshot, error) { return a.Engine.History.Get(x.ctx(), key, version) })
	})
}

// ifCurrent adapts a handler for one of an aggregate's lists, so that If-Match holds it to a version.
func (a *API) ifCurrent(list func(*request, aggregate.Key) error) func(*request, aggregate.Key) error {
	return func(x *request, key aggregate.Key) error {
		ifMatch, err := x.tags("If-Match")
		if err = cmp.Or(err, x.refuseIfNoneMatch()); err != nil {
			return err
		}
		if ifMatch.Given() {
			current, err := a.Engine.Current(key)
			if err == nil {
				err = a.Engine.History.CheckConditions(etag.Conditions{IfMatch: ifMatch}, current.Snapshot)
			}
			if err != nil {
				return err
			}
		}
		return list(x, key)
	}
}

// read answers with one version, or with 304 if the caller has it.
func (x *request) read(fetch func() (*aggregate.Snapshot, error)) error {
	conditions, err := x.conditions()
	if err != nil {
		return err
	}
	found, err := fetch()
	if err != nil {
		return err
	}
	switch held, err := x.api.alreadyHeld(conditions, found); {
	case err != nil:
		return err
	case held:
		x.setETag(found)
		return x.sendNothing(http.StatusNotModified)
	}
	return x.sendSnapshot(http.StatusOK, found)
}

// alreadyHeld checks the conditions of a read, and reports whether the caller has this version.
func (a *API) alreadyHeld(c etag.Conditions, found *aggregate.Snapshot) (bool, error) {
	// Only the whole tag will do: after a restore, a bare version may be other content.
	held := c.IfNoneMatch.Any || slices.Contains(c.IfNoneMatch.Tags, found.Tag)
	return held, a.Engine.History.CheckConditions(etag.Conditions{IfMatch: c.IfMatch}, found)
}

func (a *API) list(kind *aggregate.Kind) handler {
	return func(x *request) error {
		return sendAggregates(x, func(page paging.Page) (paging.List[jsontext.Value], error) { return a.Engine.List(x.ctx(), kind, page) })
	}
}

// sendAggregates is sendList for summaries, or with include=full for whole aggregates.
func sendAggregates(x *request, fetch func(paging.Page) (paging.List[jsontext.Value], error)) error {
	var full bool
	if err := x.include("full", &full); err != nil {
		return err
	}
	return sendList(x, func(page paging.Page) (paging.List[jsontext.Value], error) {
		page.Full = full
		return fetch(page)
	})
}
