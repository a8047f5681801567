package orderlock

import (
	"context"
	"iter"
	"net/http"
	"strconv"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// RevisionFilter chooses among an aggregate's revisions.
type RevisionFilter struct {
	// Path keeps the revisions that changed it or something under it, such as "/lines".
	Path string
	// WithChanges gives each revision its Changes: the values before and after it.
	WithChanges bool
	Descending  bool
	// PageSize is the most revisions that one request fetches.
	PageSize int
}

// Revisions yields an aggregate's revisions by version, and fetches pages as
// they are needed. It ends after yielding an error.
func (c Collection[T, C, P]) Revisions(ctx context.Context, id int64, filter RevisionFilter, options ...Option) iter.Seq2[api.Revision, error] {
	query := pageQuery(filter.Descending, filter.PageSize)
	if filter.Path != "" {
		query.Set("path", filter.Path)
	}
	if filter.WithChanges {
		query.Set("include", "changes")
	}
	return list[api.Revision](ctx, c.route, call{id: &id, suffix: "/revisions", query: query}, options)
}

// Revert undoes one revision and keeps later edits, if this version is still
// current. If a later edit collides, it returns a [*ConflictError]. Choose with
// that error's Resolve, or with choices, which may be nil: yours undoes, and
// theirs keeps the later edit.
func (v Version[T, P]) Revert(ctx context.Context, revision int64, choices api.Resolutions, options ...Option) (*Loaded[T, P], error) {
	again := func(ctx context.Context, current Version[T, P], choices api.Resolutions, _ string, options []Option) (*Loaded[T, P], error) {
		return current.Revert(ctx, revision, choices, options...)
	}
	return v.write(ctx, v.revertCall(revision, revertBody{Resolutions: choices}), again, options)
}

// PreviewRevert returns what [Version.Revert] would make, and writes nothing.
// It is refused as that revert would be.
func (v Version[T, P]) PreviewRevert(ctx context.Context, revision int64, choices api.Resolutions, options ...Option) (T, error) {
	return v.preview(ctx, v.revertCall(revision, revertBody{Resolutions: choices, DryRun: true}), options)
}

type revertBody struct {
	Resolutions api.Resolutions `json:"resolutions,omitempty"`
	DryRun      bool            `json:"dry_run,omitempty"`
}

func (v Version[T, P]) revertCall(revision int64, body revertBody) call {
	return call{method: http.MethodPost, suffix: "/revisions/" + strconv.FormatInt(revision, 10) + "/revert", ifMatch: v.etag, body: body}
}

// Erase removes personal data from the aggregate and all its revisions for good,
// if this version is still current. A customer's erasure covers their orders. It
// needs an admin's key. If the aggregate has been deleted, its revisions are
// erased and the result is nil.
func (v Version[T, P]) Erase(ctx context.Context, options ...Option) (*Loaded[T, P], error) {
	response, err := v.route.send(ctx, call{method: http.MethodPost, id: &v.id, suffix: "/erasure", ifMatch: v.etag}, options)
	if err != nil {
		return nil, v.explain(err, nil)
	}
	if response.StatusCode == http.StatusNoContent {
		return nil, response.Body.Close()
	}
	value, err := Decode[T](response, nil)
	if err != nil {
		return nil, err
	}
	return loaded[T, P](v.route, value), nil
}

// EraseDeleted is [Version.Erase] for a deleted aggregate, which has no tag. One
// that still exists is refused with precondition_required.
func (c Collection[T, C, P]) EraseDeleted(ctx context.Context, id int64, options ...Option) error {
	_, err := c.At(id, "").Erase(ctx, options...)
	return err
}
