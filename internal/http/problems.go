package http

import (
	"bytes"
	"cmp"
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

// refuse answers with an RFC 9457 problem.
func (x *request) refuse(err error) {
	p := problem.From(err)
	if p == nil {
		x.abandoned = errors.Is(err, context.Canceled) && x.ctx().Err() != nil
		p, x.cause = serverProblem(err), err
	}
	x.code = p.Code
	answer := x.refusal(p)

	h := x.Header()
	h.Set("Content-Type", "application/problem+json")
	h.Set("Cache-Control", "no-store")
	if answer.status == http.StatusUnauthorized {
		h.Set("WWW-Authenticate", `Bearer realm="orderlock"`)
	}
	if answer.retryAfter > 0 {
		h.Set("Retry-After", strconv.Itoa(answer.retryAfter))
	}
	if answer.etag != "" {
		h["ETag"] = []string{answer.etag}
	}
	x.setLength(answer.body)
	x.WriteHeader(answer.status)
	x.putLine(answer.body)
}

// refusal is the one place where problems become statuses.
func (x *request) refusal(p *problem.Problem) result {
	answer := result{status: problemKinds[p.Code].status, body: [][]byte{encodeProblem(p, x.id)}}
	if answer.status == http.StatusLocked || answer.status == http.StatusServiceUnavailable {
		answer.retryAfter = retryAfter(p)
	}
	if p.Collision != nil {
		root, lists := p.Current()
		answer.etag = p.CurrentETag
		answer.body = [][]byte{bytes.TrimSuffix(answer.body[0], []byte("}")), []byte(`,"current":`), root, lists, []byte("}")}
	}
	return answer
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
func retryAfter(p *problem.Problem) (seconds int) {
	if p.ExpiresAt.IsZero() {
		return 1
	}
	return min(max(int(time.Until(p.ExpiresAt).Seconds())+1, 1), 30)
}

var methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}

// noRoute answers a request that the router has no handler for.
func (a *API) noRoute(x *request) error {
	allowed := a.methodsAt(cmp.Or(x.Request.URL.RawPath, x.Request.URL.Path)) // as the router reads it
	if len(allowed) > 0 {
		x.Header().Set("Allow", strings.Join(allowed, ", "))
	}
	return errNoRoute(x.Request.URL.Path, allowed)
}

func errNoRoute(path string, allowed []string) error {
	if len(allowed) == 0 {
		return problem.New(problem.NotFound, "There is no route at the path %.200q.", path)
	}
	return problem.New(problem.MethodNotAllowed, "This route takes %s.", strings.Join(allowed, ", "))
}

func (a *API) methodsAt(path string) (allowed []string) {
	for _, method := range methods {
		if a.router.Match(chi.NewRouteContext(), method, path) || method == http.MethodHead && slices.Contains(allowed, http.MethodGet) {
			allowed = append(allowed, method)
		}
	}
	return allowed
}
