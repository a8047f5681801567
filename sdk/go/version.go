package orderlock

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// Version names one version of an aggregate. It never moves on: each write
// returns the next one, so a tag cannot part from the content that it stands for.
type Version[T Aggregate, P any] struct {
	route route
	id    int64
	etag  string
}

// Loaded is a version with its content. Changing Value changes nothing on the server.
type Loaded[T Aggregate, P any] struct {
	Version[T, P]
	Value T
}

// ETag returns the tag that writes to this version quote.
func (v Version[T, P]) ETag() string { return v.etag }

// Save applies a patch if this version is still current, and otherwise returns a [*ConflictError].
func (v Version[T, P]) Save(ctx context.Context, patch P, options ...Option) (*Loaded[T, P], error) {
	// A later merge must send this edit, whatever becomes of the caller's maps and slices.
	edit, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	return v.write(ctx, call{method: http.MethodPatch, ifMatch: v.etag, body: json.RawMessage(edit)}, v.merger(edit), options)
}

// Merge carries a patch of this version over to the current one. If they
// collide, it returns a [*ConflictError].
func (v Version[T, P]) Merge(ctx context.Context, patch P, options ...Option) (*Loaded[T, P], error) {
	edit, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	return v.merge(ctx, edit, nil, "", options)
}

// Preview returns what [Version.Merge] would make of a patch, with the server's
// totals, and writes nothing. It is refused as that merge would be.
func (v Version[T, P]) Preview(ctx context.Context, patch P, options ...Option) (T, error) {
	body := mergeBody{Base: v.etag, Patch: patch, DryRun: true}
	return v.preview(ctx, call{method: http.MethodPost, suffix: "/merge", body: body}, options)
}

func (v Version[T, P]) preview(ctx context.Context, dryRun call, options []Option) (T, error) {
	dryRun.id = &v.id
	previewed, err := load[T, P](ctx, v.route, dryRun, options)
	if unknown, ok := errors.AsType[*UnknownOutcomeError](err); ok {
		err = unknown.Err // no attempt can have been applied
	}
	return orZero(previewed).Value, v.explain(err, nil)
}

// Delete removes the aggregate if this version is still current.
func (v Version[T, P]) Delete(ctx context.Context, options ...Option) error {
	_, err := v.route.share(ctx, call{method: http.MethodDelete, id: &v.id, ifMatch: v.etag}, options)
	return v.explain(err, nil)
}

type mergeBody struct {
	Base        string          `json:"base_etag"`
	Patch       any             `json:"patch"`
	Resolutions api.Resolutions `json:"resolutions,omitempty"`
	DryRun      bool            `json:"dry_run,omitempty"`
}

func (v Version[T, P]) merge(ctx context.Context, edit json.RawMessage, choices api.Resolutions, chosenOn string, options []Option) (*Loaded[T, P], error) {
	body := mergeBody{Base: v.etag, Patch: edit, Resolutions: choices}
	return v.write(ctx, call{method: http.MethodPost, suffix: "/merge", ifMatch: chosenOn, body: body}, v.merger(edit), options)
}

func (v Version[T, P]) merger(edit json.RawMessage) redo[T, P] {
	return func(ctx context.Context, _ Version[T, P], choices api.Resolutions, chosenOn string, options []Option) (*Loaded[T, P], error) {
		return v.merge(ctx, edit, choices, chosenOn, options)
	}
}

func (v Version[T, P]) write(ctx context.Context, c call, again redo[T, P], options []Option) (*Loaded[T, P], error) {
	c.id = &v.id
	next, err := load[T, P](ctx, v.route, c, options)
	return next, v.explain(err, again)
}
