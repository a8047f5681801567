package http

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/commit"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/problem"
)

const (
	maxBulkEntries = 1000
	// How long an entry waits for a lock. The whole answer waits with it.
	entryWait = 250 * time.Millisecond
)

// bulkEntry is one request of a bulk.
type bulkEntry struct {
	method, target string
	body           jsonbody.Body
	waived         []string
	// These stand for headers, and are nil where they were left out.
	ifMatch, ifNoneMatch, idempotencyKey, leaseToken *string

	// prepare fills these in. key has the id 0 for a create, and unit is nil for a read.
	key        aggregate.Key
	conditions etag.Conditions
	lease      string
	unit       *commit.Unit
	status     int

	// The entry has one of these once it has run, or could not be prepared.
	version *aggregate.Snapshot
	err     error
}

// readBulk refuses only what has the wrong shape. Any other fault is that of one entry.
func (er entryRouter) readBulk(body jsonbody.Body) (entries []*bulkEntry, err error) {
	seen := false
	err = readEnvelope(body, func(r *jsonbody.Reader, name string) {
		switch {
		case name != "requests":
			r.Unknown()
		case seen:
			r.Refuse("must be given once")
		default:
			seen = true
			r.Array(maxBulkEntries, func(int) {
				e := &bulkEntry{}
				e.err = r.Part(func(r *jsonbody.Reader) {
					r.Object(func(name string) { er.readMember(r, name, e) }, "method", "path")
				})
				entries = append(entries, e)
			})
		}
	}, "requests")
	return entries, err
}

func (er entryRouter) readMember(r *jsonbody.Reader, name string, e *bulkEntry) {
	switch name {
	case "method":
		r.String(&e.method)
	case "path":
		r.String(&e.target)
	case "body":
		e.body = r.Raw()
	case "if_match":
		e.ifMatch = r.OptionalString()
	case "if_none_match":
		e.ifNoneMatch = r.OptionalString()
	case "idempotency_key":
		e.idempotencyKey = r.OptionalString()
	case "lease_token":
		e.leaseToken = r.OptionalString()
	default:
		er.readWaiver(r, name, &e.waived)
	}
}

// asHeader returns the lines of the header that a member stands for, trimmed as HTTP trims them.
func asHeader(member *string) []string {
	if member == nil {
		return nil
	}
	return []string{strings.Trim(*member, " \t")}
}

// prepare routes an entry and checks it, as its route would before it touches the database.
func (x *request) prepare(e *bulkEntry, route *chi.Context, minimal bool) error {
	target, err := url.ParseRequestURI(e.target)
	if err != nil || target.Scheme != "" {
		return errNoRoute(e.target, nil)
	}
	isRead := e.method == http.MethodGet
	var op *operation
	var param func(string) string
	if isRead {
		op, param = x.api.entries.findRoot(route, target.EscapedPath())
	} else {
		op, param = x.api.entries.find(route, e.method, target.EscapedPath())
	}
	if op == nil {
		return x.api.errNoEntry(e.method, target.EscapedPath())
	}
	var ifMatchErr, ifNoneMatchErr, leaseErr error
	e.conditions.IfMatch, ifMatchErr = parseTags("if_match", asHeader(e.ifMatch)...)
	e.conditions.IfNoneMatch, ifNoneMatchErr = parseTags("if_none_match", asHeader(e.ifNoneMatch)...)
	e.lease, leaseErr = headerText("lease_token", asHeader(e.leaseToken))
	if isRead {
		_, queryErr := parseQuery(target.RawQuery, nil)
		e.key.Kind, e.status = op.kind, http.StatusOK
		e.key.ID, err = parseID(op.kind.Name, param("id"))
		err = cmp.Or(queryErr, err)
	} else {
		err = x.prepareWrite(e, op, param, target, minimal)
	}
	return cmp.Or(err, ifMatchErr, ifNoneMatchErr, leaseErr)
}

func (a *API) errNoEntry(method, path string) error {
	if allowed := a.methodsAt(path); !slices.Contains(allowed, method) {
		return errNoRoute(path, allowed)
	}
	return problem.New(problem.NotFound, "%s %.200q cannot be an entry of a bulk; send it alone.", method, path)
}

func (x *request) prepareWrite(e *bulkEntry, op *operation, param func(string) string, target *url.URL, minimal bool) error {
	// With its waivers in the query, the entry is the very request that could be sent alone.
	for _, name := range e.waived {
		if query := target.Query(); !query.Has(name) {
			query.Set(name, "true")
			target.RawQuery = query.Encode()
		}
	}
	query, err := parseQuery(target.RawQuery, op.waivers)
	if err = cmp.Or(x.mayWrite(), err); err != nil {
		return err
	}
	if len(e.body) > maxBody {
		return tooLarge(maxBody)
	}
	caller := x.caller
	if e.idempotencyKey != nil {
		r := idempotency.Request{Method: e.method, Target: target.RequestURI(), Body: e.body, Wait: entryWait}
		if caller.IdempotencyKey, err = x.idempotencyKey("idempotency_key", asHeader(e.idempotencyKey), r); err != nil {
			return err
		}
	}
	w, err := op.build(target.Path, param, e.body)
	if err != nil {
		return err
	}
	w.Conditions, w.LeaseToken = e.conditions, e.lease
	w.Waived, err = waivedIn(query)
	e.key, e.status = w.Key, op.status
	e.unit = &commit.Unit{Caller: caller, Writes: []commit.Write{w}, BodySize: len(e.body), TagsOnly: minimal && !isPreview(w), Wait: entryWait}
	return err
}
