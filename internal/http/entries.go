package http

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/commit"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/problem"
)

// entry is a read or a write of a transaction, as its body gave it.
type entry struct {
	method, path, leaseToken string
	tags                     []string // as header lines: none, or one
	body                     jsonbody.Body
	waived                   []string
}

func (er entryRouter) readEntries(r *jsonbody.Reader, limit int, writes bool) (entries []entry) {
	required, tagName := []string{"path"}, "etag"
	if writes {
		required, tagName = []string{"path", "method"}, "if_match"
	}
	r.Array(limit, func(int) {
		var e entry
		r.Object(func(name string) {
			switch {
			case name == "path":
				r.RequiredText(&e.path, aggregate.MaxText)
			case name == "lease_token":
				r.Text(&e.leaseToken, maxHeaderText)
			case name == tagName:
				if !r.Null() {
					e.tags = make([]string, 1)
					r.Text(&e.tags[0], maxHeaderText)
				}
			case name == "method" && writes:
				jsonbody.Choice(r, &e.method, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete)
			case name == "body" && writes:
				e.body = r.Raw()
			case writes:
				er.readWaiver(r, name, &e.waived)
			default:
				r.Unknown()
			}
		}, required...)
		entries = append(entries, e)
	})
	return entries
}

// readWaiver reads a member of an entry that can be nothing else.
func (er entryRouter) readWaiver(r *jsonbody.Reader, name string, waived *[]string) {
	if !er.waivers[name] {
		r.Unknown()
		return
	}
	var on bool
	if r.Bool(&on); on {
		*waived = append(*waived, name)
	}
}

// entryRouter matches entries as the router matches requests.
type entryRouter struct {
	mux       *chi.Mux
	byPattern map[[2]string]*operation
	// waivers are those of any kind, which are members of an entry.
	waivers map[string]bool
}

func newEntryRouter() entryRouter {
	return entryRouter{mux: chi.NewRouter(), byPattern: map[[2]string]*operation{}, waivers: map[string]bool{}}
}

func (er entryRouter) add(op *operation) {
	er.mux.Method(op.method, op.pattern, http.NotFoundHandler()) // only matched, never served
	er.byPattern[[2]string{op.method, op.pattern}] = op
	for _, name := range op.waivers {
		er.waivers[name] = true
	}
}

// find returns the operation, or nil, and the parameters in the path. Those last until route is used again.
func (er entryRouter) find(route *chi.Context, method, path string) (*operation, func(string) string) {
	route.Reset()
	return er.byPattern[[2]string{method, er.mux.Find(route, method, path)}], route.URLParam
}

// findRoot matches the path of an aggregate, which is what can be replaced whole.
func (er entryRouter) findRoot(route *chi.Context, path string) (*operation, func(string) string) {
	return er.find(route, http.MethodPut, path)
}

func (er entryRouter) write(e entry) (w commit.Write, status int, err error) {
	op, param := er.find(chi.NewRouteContext(), e.method, e.path)
	switch {
	case op == nil || op.merge != nil:
		return w, 0, problem.New(problem.NotFound, "%s %q is not a write that an entry can make.", e.method, e.path)
	case len(e.body) > maxBody:
		return w, 0, tooLarge(maxBody)
	}
	if w, err = op.build(e.path, param, e.body); err != nil {
		return w, 0, err
	}
	w.LeaseToken, w.Waived = e.leaseToken, e.waived
	w.IfMatch, err = parseTags("if_match", e.tags...)
	return w, op.status, err
}

func (er entryRouter) read(e entry) (commit.Read, error) {
	op, param := er.findRoot(chi.NewRouteContext(), e.path)
	if op == nil {
		return commit.Read{}, problem.New(problem.NotFound, "%q is not the path of something that has a version.", e.path)
	}
	id, err := parseID(op.kind.Name, param("id"))
	var tags etag.List
	if err == nil {
		tags, err = parseTags("etag", e.tags...)
	}
	return commit.Read{Key: aggregate.Key{Kind: op.kind, ID: id}, IfMatch: tags, LeaseToken: e.leaseToken}, err
}
