package http

import (
	"net/http"
	"strconv"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/feed"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/webhook"
)

const maxURL = 2000

type webhookRoutes struct{ registry webhook.Registry }

func (a *API) routeWebhooks() {
	w := webhookRoutes{webhook.Registry{Engine: a.Engine}}
	a.route("POST", "/webhooks", managingWebhooks(w.create))
	a.route("GET", "/webhooks", managingWebhooks(w.list), pageParameters()...)
	a.route("GET", "/webhooks/{id}", managingWebhooks(w.get))
	a.route("DELETE", "/webhooks/{id}", managingWebhooks(w.delete))
}

func managingWebhooks(h handler) handler {
	return func(x *request) error {
		if !x.caller.Admin {
			return problem.New(problem.Forbidden, "Only an admin may see or manage webhooks.")
		}
		return unconditional(h)(x)
	}
}

func (w webhookRoutes) create(x *request) error {
	var target string
	var after *feed.Cursor
	if err := x.envelope(maxBody, func(r *jsonbody.Reader, name string) {
		switch name {
		case "url":
			if r.RequiredText(&target, maxURL) && webhook.URLFault(target) != "" {
				r.Fail("%s", webhook.URLFault(target))
			}
		case "after":
			after = readCursor(r)
		default:
			r.Unknown()
		}
	}, "url"); err != nil {
		return err
	}
	created, err := w.registry.Create(x.ctx(), x.caller, target, after)
	if err != nil {
		return err
	}
	x.Header().Set("Location", "/webhooks/"+strconv.FormatInt(created.ID, 10))
	return x.sendJSON(http.StatusCreated, created)
}

// readCursor returns nil for the present end of the feed.
func readCursor(r *jsonbody.Reader) *feed.Cursor {
	var text string
	if r.Null() || !r.Text(&text, aggregate.MaxText) || text == "now" {
		return nil
	}
	cursor, ok := feed.ParseCursor(text)
	if !ok {
		r.Fail("must be now, start, or a next_cursor of the feed")
	}
	return &cursor
}

func (w webhookRoutes) list(x *request) error {
	return sendList(x, func(page paging.Page) (paging.List[webhook.Webhook], error) { return w.registry.List(x.ctx(), page) })
}

func (w webhookRoutes) get(x *request) error {
	id, err := parseID("webhook", x.param("id"))
	if err != nil {
		return err
	}
	found, err := w.registry.Get(x.ctx(), id)
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, found)
}

func (w webhookRoutes) delete(x *request) error {
	id, err := parseID("webhook", x.param("id"))
	if err != nil {
		return err
	}
	if err := x.envelope(maxBody, noMembers); err != nil {
		return err
	}
	return x.sendDone(w.registry.Delete(x.ctx(), x.caller, id))
}
