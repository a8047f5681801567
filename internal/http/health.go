package http

import (
	"context"
	"net/http"
	"time"

	"github.com/orderlock/orderlock/internal/problem"
)

func (a *API) health(x *request) error { return x.send(http.StatusOK, []byte(`{"status":"ok"}`)) }

func (a *API) ready(x *request) error {
	if a.stopping() {
		return problem.New(problem.Unavailable, "The server is shutting down.")
	}
	ctx, cancel := context.WithTimeout(x.ctx(), 2*time.Second)
	defer cancel()
	if x.cause = a.Engine.DB.Ready(ctx); x.cause != nil {
		return problem.New(problem.Unavailable, "The server is not ready. Its log has the cause, under this request_id.")
	}
	return a.health(x)
}

func (a *API) stopping() bool {
	select {
	case <-a.Stopping:
		return true
	default:
		return false
	}
}
