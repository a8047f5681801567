package http

import (
	"cmp"
	"math"
	"net/http"
	"time"

	"github.com/orderlock/orderlock/internal/orders"
)

const maxPollSeconds = 30

func (a *API) listChanges(x *exchange) error {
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
	page, err := a.Service.Changes(x.ctx(), query)
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, struct {
		Items []orders.FeedItem `json:"items"`
		Next  string            `json:"next_cursor"`
	}{page.Items, page.Next.String()})
}

func (x *exchange) feedQuery() (query orders.FeedQuery, err error) {
	after := x.query.Get("after")
	if query.FromNow = after == "now"; !query.FromNow && after != "" {
		var ok bool
		if query.After, ok = orders.ParseCursor(after); !ok {
			return query, badParameter("after", "must be now, or the next_cursor of an earlier answer")
		}
	}
	var wait int64
	query.Limit, err = x.limit()
	err = cmp.Or(err, x.number("order_id", &query.OrderID, 1, math.MaxInt64), x.number("wait_seconds", &wait, 0, maxPollSeconds))
	query.Wait = time.Duration(wait) * time.Second
	return query, err
}
