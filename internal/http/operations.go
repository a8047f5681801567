package http

import (
	"math"
	"net/http"

	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/commit"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/problem"
)

// operation is a way to change an aggregate, as a route of its own and as an entry
// of a transaction or a bulk. It supplies only an edit: the write path checks the
// lease and the precondition, so a new operation cannot forget them.
type operation struct {
	method, pattern string
	kind            *aggregate.Kind
	// waivers are the kind's, and the route's only query parameters.
	waivers []string
	// row names the parameter of the pattern that holds a row's id, if there is one.
	row    string
	status int
	// edit is nil for deleting the aggregate.
	edit func(row uuid.UUID, body jsonbody.Body) aggregate.Edit
	// whole says that the body is the aggregate, and may state its own version.
	whole bool
	// addsTo names the list of an edit that commutes with others, so that If-Match may be left out.
	addsTo string
	// merge, if set, makes the write in place of edit. A transaction cannot hold it.
	merge func(key aggregate.Key, param func(string) string, body jsonbody.Body) (commit.Write, error)
}

// operationsOf returns the operations that follow from a kind's declaration.
func operationsOf(kind *aggregate.Kind) []*operation {
	root := kind.Path() + "/{id}"
	ops := []*operation{
		{method: "POST", pattern: kind.Path(), status: http.StatusCreated, edit: ofBody(aggregate.Create)},
		{method: "PUT", pattern: root, status: http.StatusOK, edit: ofBody(aggregate.Replace), whole: true},
		{method: "PATCH", pattern: root, status: http.StatusOK, edit: ofBody(aggregate.Patch), whole: true},
		{method: "DELETE", pattern: root, status: http.StatusNoContent},
		{method: "POST", pattern: root + "/merge", status: http.StatusOK, merge: mergeWrite},
		{method: "POST", pattern: root + "/revisions/{version}/revert", status: http.StatusOK, merge: revertWrite},
	}
	for _, list := range kind.Lists {
		d, row := list.Declared(), list.RowName()
		if !d.Has(aggregate.Routed) {
			continue
		}
		rows, one := root+"/"+d.Name, root+"/"+d.Name+"/{"+row+"}"
		add := &operation{method: "POST", pattern: rows, status: http.StatusOK, edit: ofBody(list.Add)}
		if ops = append(ops, add); d.Has(aggregate.Additive) {
			add.addsTo = d.Name
		}
		if !d.Has(aggregate.ByRouteOnly) {
			ops = append(ops, &operation{method: "PATCH", pattern: one, row: row, status: http.StatusOK, edit: list.Patch})
		}
		if !d.Has(aggregate.AppendOnly) {
			ops = append(ops, &operation{method: "DELETE", pattern: one, row: row, status: http.StatusOK, edit: ofRow(list.Remove)})
		}
	}
	for _, op := range ops {
		op.kind = kind
	}
	return ops
}

func ofBody(edit func(jsonbody.Body) aggregate.Edit) func(uuid.UUID, jsonbody.Body) aggregate.Edit {
	return func(_ uuid.UUID, body jsonbody.Body) aggregate.Edit { return edit(body) }
}

func ofRow(edit func(uuid.UUID) aggregate.Edit) func(uuid.UUID, jsonbody.Body) aggregate.Edit {
	return func(row uuid.UUID, _ jsonbody.Body) aggregate.Edit { return edit(row) }
}

// addOperation serves an operation as a route, and as an entry.
// Every route that edits an aggregate comes from here.
func (a *API) addOperation(op *operation) {
	op.waivers = op.kind.New().Waivers()
	a.route(op.method, op.pattern, a.write(op), op.waivers...)
	a.entries.add(op)
}

// build makes the write for one use of the operation, less its guards.
func (op *operation) build(path string, param func(string) string, body jsonbody.Body) (w commit.Write, err error) {
	w = commit.Write{Key: aggregate.Key{Kind: op.kind}, Path: path, AddsTo: op.addsTo}
	if op.status != http.StatusCreated {
		if w.Key.ID, err = parseID(op.kind.Name, param("id")); err != nil {
			return w, err
		}
	}
	if op.merge != nil {
		return op.merge(w.Key, param, body)
	}
	var row uuid.UUID
	if op.row != "" {
		if row, err = uuid.Parse(param(op.row)); err != nil {
			return w, problem.New(problem.NotFound, "There is no %[1]s %.100[2]q; the path needs a %[1]s's id there.", op.row, param(op.row))
		}
	}
	if body == nil && op.method != http.MethodDelete {
		return w, jsonbody.Missing()
	}
	if op.edit != nil {
		w.Edit = op.edit(row, body)
	}
	if op.whole {
		w.Stated, w.Whole, w.Replaces = statedVersions(body), true, op.method == http.MethodPut
	}
	return w, nil
}

// statedVersions returns the versions that a body says it is. Whatever is wrong
// with the body, its edit reports, once the precondition has been checked.
func statedVersions(body jsonbody.Body) (stated []etag.Tag) {
	_ = jsonbody.Read(body, func(r *jsonbody.Reader) {
		r.Object(func(name string) {
			var tag etag.Tag
			switch {
			case name != "etag" && name != "version":
				r.Skip()
			case name == "etag" && r.Tag(&tag), name == "version" && r.Int(&tag.Version, 0, math.MaxInt64):
				stated = append(stated, tag)
			}
		})
	})
	return stated
}

// write serves an operation as a route: a unit of one write.
func (a *API) write(op *operation) handler {
	return func(x *request) error {
		body, err := x.body(maxBody)
		if err != nil {
			return err
		}
		w, err := op.build(x.Request.URL.Path, x.param, body)
		if err != nil {
			return err
		}
		return a.commitOne(x, w, op.status)
	}
}

// commitOne guards a write with the request's headers, commits it and answers.
func (a *API) commitOne(x *request, w commit.Write, status int) (err error) {
	if w.Conditions, err = x.conditions(); err != nil {
		return err
	}
	if w.LeaseToken, err = x.leaseToken(); err != nil {
		return err
	}
	if w.Waived, err = waivedIn(x.query); err != nil {
		return err
	}
	minimal := x.prefersMinimal() && !isPreview(w)
	results, err := a.Engine.Commits.Commit(x.ctx(), &commit.Unit{Caller: x.caller, Writes: []commit.Write{w}, BodySize: x.bodySize, TagsOnly: minimal})
	if err != nil {
		return err
	}
	result := results[0]
	switch {
	case result.Deleted || status == http.StatusNoContent:
		return x.sendNothing(http.StatusNoContent)
	case status == http.StatusCreated:
		x.Header().Set("Location", result.Key.Path())
	case minimal:
		status = http.StatusNoContent
	}
	if !minimal {
		return x.sendSnapshot(status, result)
	}
	x.setETag(result)
	x.Header()["Preference-Applied"] = returnMinimal
	return x.sendNothing(status)
}

// isPreview reports whether a write is a dry run, which is sent for its body alone.
func isPreview(w commit.Write) bool { return w.Merge != nil && w.Merge.DryRun }
