package http

import (
	"cmp"
	"math"
	"net/http"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/feed"
)

const maxPollSeconds = 30

func (a *API) listChanges(x *request) error {
	query, err := x.feedQuery()
	if err != nil {
		return err
	}
	if query.Wait > 0 {
		x.release(a.admission.requests)
		if err := x.take(a.admission.polls, 1); err != nil {
			return err
		}
	}
	page, err := a.Engine.Feed.Changes(x.ctx(), query)
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, page)
}

func (x *request) feedQuery() (query feed.Query, err error) {
	after := x.query.Get("after")
	if query.FromNow = after == "now"; !query.FromNow && after != "" {
		var ok bool
		if query.After, ok = feed.ParseCursor(after); !ok {
			return query, badParameter("after", "must be now, or the next_cursor of an earlier answer")
		}
	}
	if x.query.Has("since") {
		if query.Since = new(time.Time); after != "" {
			return query, badParameter("since", "cannot be given together with after")
		}
	}
	var wait int64
	query.Limit, err = x.limit()
	err = cmp.Or(err, x.number("wait_seconds", &wait, 0, maxPollSeconds), x.time("since", query.Since), x.include("document", &query.WithDocuments))
	query.Wait = time.Duration(wait) * time.Second
	for _, kind := range x.api.kinds {
		if name := idParameter(kind); x.query.Has(name) {
			if query.Only.Kind != nil {
				return query, badParameter(name, "cannot be given together with "+idParameter(query.Only.Kind))
			}
			query.Only.Kind, err = kind, cmp.Or(err, x.number(name, &query.Only.ID, 1, math.MaxInt64))
		}
	}
	return query, err
}

// idParameter names the parameter that narrows the feed to one aggregate of a kind.
func idParameter(kind *aggregate.Kind) string { return kind.Name + "_id" }
