// Package history keeps one revision for every version of every aggregate, and uses
// them to explain a conflict: who changed what since the caller's version.
//
// It is never the source of an aggregate's current state. That is in the tables.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/singleflight"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

// History reads the revisions in one database.
type History struct {
	db    *postgres.DB
	kinds aggregate.Kinds
	log   *slog.Logger
	// shared serves all who lost one race with one reading.
	shared singleflight.Group
}

// New returns the history of the given kinds.
func New(db *postgres.DB, kinds aggregate.Kinds, log *slog.Logger) *History {
	return &History{db: db, kinds: kinds, log: log}
}

// Revision says who made one version of an aggregate, and what it changed.
type Revision struct {
	Version int64  `json:"version"`
	ETag    string `json:"etag"`
	Action  string `json:"action"`
	problem.Modifier
	// Paths is a JSON array, which most readers only pass on.
	Paths jsontext.Value `json:"paths"`
	// Changes is nil unless it was asked for.
	Changes []ValueChange `json:"changes,omitzero"`
}

// Get returns an aggregate as it was at one version.
func (h *History) Get(ctx context.Context, key aggregate.Key, version int64) (*aggregate.Snapshot, error) {
	found, err := Read(ctx, h.db.Lookups, key, version)
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, cmp.Or(h.CheckExisted(ctx, key), error(problem.New(problem.NotFound, "%s has no version %d.", key.Title(), version)))
	case found.Deleted:
		return nil, h.Absent(key)
	}
	return found, nil
}

// CheckExisted refuses an aggregate that never was.
func (h *History) CheckExisted(ctx context.Context, key aggregate.Key) error {
	last, err := h.last(ctx, key)
	if err == nil && last.Version == 0 {
		return notFound(key)
	}
	return err
}

// Absent is the refusal for an aggregate that is not there: 410 if it once was.
func (h *History) Absent(key aggregate.Key) error {
	p := notFound(key)
	return problem.WithLaterDetails(p, func(ctx context.Context) error {
		last, err := h.last(ctx, key)
		if last.Action == Deleted {
			p.Code, p.Modifier = problem.Deleted, last.Modifier
			p.Detail = fmt.Sprintf("%s was deleted by %s at %s.", key.Title(), p.ModifiedBy, p.ModifiedAt.Format(time.RFC3339))
		}
		return err
	})
}

func notFound(key aggregate.Key) *problem.Problem {
	return problem.New(problem.NotFound, "There is no %s.", key)
}

// last returns an aggregate's newest revision, which is empty if it has none.
func (h *History) last(ctx context.Context, key aggregate.Key) (Revision, error) {
	revisions, _, err := h.revisions(ctx, key, paging.Window{Through: math.MaxInt64, Limit: 1, Descending: true})
	if len(revisions) == 0 {
		return Revision{}, err
	}
	return revisions[0], err
}

// revisions returns those in the window, and whether it stopped early to bound their bytes.
func (h *History) revisions(ctx context.Context, key aggregate.Key, w paging.Window) (_ []Revision, short bool, err error) {
	rows, err := h.db.Searches.ListRevisions(ctx, dbsqlc.ListRevisionsParams{
		Kind: key.Kind.Name, ID: key.ID, Above: w.Above, Through: w.Through, Descending: w.Descending, RowLimit: w.Limit,
		ByteLimit: paging.MaxBytes,
	})
	if err != nil {
		return nil, false, err
	}
	return h.FillPage(ctx, rows)
}

// FillPage reads rows until their paths fill a page. The queries have stopped
// there too, but cannot measure the paths of a script's revision.
func (h *History) FillPage(ctx context.Context, rows []dbsqlc.ListRevisionsRow) (revisions []Revision, full bool, err error) {
	size := 0
	for _, row := range rows {
		paths, err := h.pathsOf(ctx, row)
		if err != nil {
			return nil, false, err
		}
		revisions = append(revisions, Revision{
			Version: row.Version, ETag: etag.Tag{Version: row.Version, Nonce: row.Tag}.String(), Action: row.Action,
			Modifier: problem.Modifier{ModifiedBy: row.ModifiedBy, ModifiedVia: row.ModifiedVia, ModifiedAt: row.ModifiedAt.UTC()},
			Paths:    jsontext.Value(paths),
		})
		if size += len(paths); size >= paging.MaxBytes {
			return revisions, true, nil
		}
	}
	return revisions, false, nil
}

// pathsOf returns what a revision changed. For a script's, that may have yet to be
// worked out. A damaged one gets no paths, so that it stops no list and no feed.
func (h *History) pathsOf(ctx context.Context, row dbsqlc.ListRevisionsRow) (string, error) {
	if row.Paths != nil {
		return *row.Paths, nil
	}
	var versions []aggregate.Aggregate
	var err error
	if kind := h.kinds.Named(row.Kind); kind != nil {
		err = Walk(ctx, h.db.Lookups, aggregate.Key{Kind: kind, ID: row.ID}, row.Version-1, row.Version,
			func(_ etag.Tag, value aggregate.Aggregate) { versions = append(versions, value) })
	}
	if errors.Is(err, ErrUnreadable) {
		h.log.ErrorContext(ctx, "a revision is listed without its paths", "error", err)
		return "[]", nil
	}
	if len(versions) < 2 || slices.Contains(versions, nil) {
		return "[]", err
	}
	return encodePaths(aggregate.Diff(versions[0], versions[1])), err
}

// DescribeScripts stores the paths of scripts' revisions, so that readers need
// not work them out. It reports whether there may be more.
func (h *History) DescribeScripts(ctx context.Context) (more bool, err error) {
	const limit = 200
	rows, err := h.db.Lookups.ListUndescribedRevisions(ctx, limit)
	described := make([]dbsqlc.DescribeRevisionParams, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		described[i] = dbsqlc.DescribeRevisionParams{Kind: rows[i].Kind, ID: rows[i].ID, Version: rows[i].Version}
		described[i].Paths, err = h.pathsOf(ctx, dbsqlc.ListRevisionsRow(rows[i]))
	}
	if err != nil || len(rows) == 0 {
		return false, err
	}
	return len(rows) == limit, h.db.InTx(ctx, postgres.TxOptions{}, func(tx *postgres.Tx) (err error) {
		for _, d := range described {
			err = errors.Join(err, tx.Later.DescribeRevision(ctx, d))
		}
		return err
	})
}
