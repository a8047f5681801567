package http

import (
	"net/http"
	"strings"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/commit"
	"github.com/orderlock/orderlock/internal/history"
	"github.com/orderlock/orderlock/internal/paging"
)

func (a *API) listRevisions(x *request, key aggregate.Key) error {
	query := history.Query{Path: strings.TrimSuffix(x.query.Get("path"), "/")}
	if x.query.Has("path") && !strings.HasPrefix(x.query.Get("path"), "/") {
		return badParameter("path", "must begin with /")
	}
	if err := x.include("changes", &query.WithChanges); err != nil {
		return err
	}
	return sendList(x, func(page paging.Page) (paging.List[history.Revision], error) {
		return a.Engine.History.List(x.ctx(), key, page, query)
	})
}

func (a *API) erase(x *request, key aggregate.Key) error {
	if err := x.envelope(maxBody, noMembers); err != nil {
		return err
	}
	_ = http.NewResponseController(x).SetWriteDeadline(time.Now().Add(commit.MaxErasureTime + time.Minute)) // net/http always supports it
	return a.commitOne(x, commit.Erasure(key), http.StatusOK)
}
