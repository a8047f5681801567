package http

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/orderlock/orderlock/internal/problem"
)

func (a *API) count(x *request, took time.Duration) {
	method := x.Request.Method
	if !slices.Contains(methods, method) {
		method = "other"
	}
	a.Engine.Metrics.Requests.WithLabelValues(method, x.route, strconv.Itoa(x.status)).Observe(took.Seconds())
	if x.code != "" {
		a.Engine.Metrics.Problems.WithLabelValues(string(x.code)).Inc()
	}
}

// log writes the route's pattern and ids, and not the path or query as sent:
// those could hold anything, even a token pasted in the wrong place.
func (a *API) log(x *request, took time.Duration) {
	level := slog.LevelInfo
	switch {
	case x.code == problem.Internal:
		level = slog.LevelError
	case x.code == problem.Unavailable || x.cause != nil:
		level = slog.LevelWarn
	case x.route == "/healthz" || x.route == "/readyz":
		level = slog.LevelDebug
	}
	logs := a.Engine.Log.Handler()
	if !logs.Enabled(context.Background(), level) {
		return
	}
	line := slog.NewRecord(time.Now(), level, "request", 0)
	line.AddAttrs(
		slog.String("request_id", x.id), slog.String("method", x.Request.Method), slog.String("route", x.route),
		slog.Int("status", x.status), slog.Int64("duration_us", took.Microseconds()))
	if x.resource != 0 {
		line.AddAttrs(slog.Int64("id", x.resource))
	}
	if x.entries > 0 {
		line.AddAttrs(slog.Int("entries", x.entries), slog.Int("refused", x.refused))
	}
	if x.caller.Actor != "" {
		line.AddAttrs(slog.String("actor", x.caller.Actor))
	}
	if x.code != "" {
		line.AddAttrs(slog.String("code", string(x.code)))
	}
	if x.cause != nil {
		line.AddAttrs(slog.String("error", x.cause.Error()))
	}
	_ = logs.Handle(context.Background(), line) // there is nowhere to report a failure to log
}
