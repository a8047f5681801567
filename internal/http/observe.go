package http

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/tracing"
)

func isProbe(path string) bool { return path == "/healthz" || path == "/readyz" }

// methodLabel keeps a caller from making up names of metrics' series and of spans.
func (x *request) methodLabel() string {
	if !slices.Contains(methods, x.Request.Method) {
		return "other"
	}
	return x.Request.Method
}

func (a *API) trace(ctx context.Context, x *request) {
	if a.Traces != nil {
		tracing.EndRequest(ctx, tracing.Request{Method: x.methodLabel(), Route: x.route, ID: x.id, Code: string(x.code), Status: x.status, Resource: x.resource})
	}
}

func (a *API) count(x *request, took time.Duration) {
	a.Engine.Metrics.Requests.WithLabelValues(x.methodLabel(), x.route, strconv.Itoa(x.status)).Observe(took.Seconds())
	if x.code != "" {
		a.Engine.Metrics.Problems.WithLabelValues(string(x.code)).Inc()
	}
}

// log writes the route's pattern and ids, and not the path or query as sent:
// those could hold anything, even a token pasted in the wrong place.
func (a *API) log(ctx context.Context, x *request, took time.Duration) {
	level := slog.LevelInfo
	switch {
	case x.code == problem.Internal:
		level = slog.LevelError
	case x.code == problem.Unavailable || x.cause != nil:
		level = slog.LevelWarn
	case isProbe(x.route):
		level = slog.LevelDebug
	}
	logs := a.Engine.Log.Handler()
	if !logs.Enabled(ctx, level) {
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
	_ = logs.Handle(ctx, line) // there is nowhere to report a failure to log
}
