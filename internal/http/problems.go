package http

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/coalesce"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

var problemKinds = map[problem.Code]struct {
	status int
	title  string
}{
	problem.Malformed:            {http.StatusBadRequest, "Malformed request"},
	problem.Unauthenticated:      {http.StatusUnauthorized, "Unauthenticated"},
	problem.Forbidden:            {http.StatusForbidden, "Forbidden"},
	problem.NotFound:             {http.StatusNotFound, "Not found"},
	problem.MethodNotAllowed:     {http.StatusMethodNotAllowed, "Method not allowed"},
	problem.RequestTimeout:       {http.StatusRequestTimeout, "Request timeout"},
	problem.RuleViolation:        {http.StatusConflict, "Rule violation"},
	problem.Duplicate:            {http.StatusConflict, "Duplicate"},
	problem.MergeConflict:        {http.StatusConflict, "Merge conflict"},
	problem.LeaseLost:            {http.StatusConflict, "Lease lost"},
	problem.Deleted:              {http.StatusGone, "Deleted"},
	problem.CursorExpired:        {http.StatusGone, "Cursor expired"},
	problem.VersionConflict:      {http.StatusPreconditionFailed, "Version conflict"},
	problem.SerializationFailure: {http.StatusPreconditionFailed, "Serialization failure"},
	problem.TooLarge:             {http.StatusRequestEntityTooLarge, "Too large"},
	problem.UnsupportedMediaType: {http.StatusUnsupportedMediaType, "Unsupported media type"},
	problem.Invalid:              {http.StatusUnprocessableEntity, "Invalid"},
	problem.IdempotencyKeyReused: {http.StatusUnprocessableEntity, "Idempotency key reused"},
	problem.Locked:               {http.StatusLocked, "Locked"},
	problem.Busy:                 {http.StatusLocked, "Busy"},
	problem.PreconditionRequired: {http.StatusPreconditionRequired, "Precondition required"},
	problem.Internal:             {http.StatusInternalServerError, "Internal error"},
	problem.Unavailable:          {http.StatusServiceUnavailable, "Unavailable"},
}

// refuse answers with an RFC 9457 problem. It is the one place where errors become statuses.
func (x *request) refuse(err error) {
	p := problem.From(err)
	if p == nil {
		x.abandoned = errors.Is(err, context.Canceled) && x.ctx().Err() != nil
		p, x.cause = serverProblem(err), err
	}
	x.code = p.Code
	kind := problemKinds[p.Code]

	h := x.Header()
	h.Set("Content-Type", "application/problem+json")
	h.Set("Cache-Control", "no-store")
	switch kind.status {
	case http.StatusUnauthorized:
		h.Set("WWW-Authenticate", `Bearer realm="orderlock"`)
	case http.StatusLocked, http.StatusServiceUnavailable:
		h.Set("Retry-After", retryAfter(p))
	}
	parts := [][]byte{encodeProblem(p, x.id)}
	if p.Collision != nil {
		h["ETag"] = []string{p.CurrentETag}
		open := bytes.TrimSuffix(parts[0], []byte("}"))
		parts = slices.Concat([][]byte{open, []byte(`,"current":`)}, p.Current, [][]byte{[]byte("}")})
	}
	x.setLength(parts)
	x.WriteHeader(kind.status)
	x.putLine(parts)
}

func encodeProblem(p *problem.Problem, requestID string) []byte {
	kind := problemKinds[p.Code]
	// Only invalid UTF-8 could make this fail, and a detail may quote some.
	body, _ := json.Marshal(struct {
		Type   string `json:"type"`
		Title  string `json:"title"`
		Status int    `json:"status"`
		*problem.Problem
		RequestID string `json:"request_id"`
	}{"urn:orderlock:problem:" + string(p.Code), kind.title, kind.status, p, requestID}, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	return body
}

func serverProblem(err error) *problem.Problem {
	switch {
	case errors.Is(err, coalesce.ErrShed):
		return problem.Overloaded()
	case postgres.OutcomeUnknown(err):
		return problem.New(problem.Unavailable, "The database is not answering. A write may or may not have been applied;"+
			" repeating it is safe with the same Idempotency-Key or If-Match.")
	case postgres.TimedOut(err), postgres.SQLState(err) == postgres.LockNotAvailable:
		return problem.New(problem.Unavailable, "The database cancelled this request at its own time limit. Nothing was written; try again.")
	case postgres.SQLState(err) == postgres.ReadOnlyTransaction:
		return problem.New(problem.Unavailable, "The database is read-only. Nothing was written; try again later.")
	case postgres.Unavailable(err):
		return problem.New(problem.Unavailable, "The database cannot take this request now. Nothing was written; try again.")
	}
	return problem.New(problem.Internal, "The server failed. Its log has the cause, under this request_id.")
}

// A lease is mostly released long before it expires, so callers are not sent away for long.
func retryAfter(p *problem.Problem) string {
	seconds := 1
	if !p.ExpiresAt.IsZero() {
		seconds = min(max(int(time.Until(p.ExpiresAt).Seconds())+1, 1), 30)
	}
	return strconv.Itoa(seconds)
}

func noRoute(x *request) error {
	return problem.New(problem.NotFound, "There is no route at the path %.200q.", x.Request.URL.Path)
}

var methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}

func (a *API) wrongMethod(x *request) error {
	var allowed []string
	for _, method := range methods {
		if a.router.Match(chi.NewRouteContext(), method, x.Request.URL.Path) || method == http.MethodHead && slices.Contains(allowed, http.MethodGet) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return noRoute(x)
	}
	x.Header().Set("Allow", strings.Join(allowed, ", "))
	return problem.New(problem.MethodNotAllowed, "This route takes %s.", x.Header().Get("Allow"))
}
