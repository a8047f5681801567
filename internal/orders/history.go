package orders

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

// Revision says who made one version of an aggregate, and what it changed.
type Revision struct {
	Version int64  `json:"version"`
	ETag    string `json:"etag"`
	Action  string `json:"action"`
	problem.Modifier
	// Paths is a JSON array, which most readers only pass on.
	Paths jsontext.Value `json:"paths"`
}

// Revisions lists an aggregate's history, which outlives it.
func (s *Service) Revisions(ctx context.Context, key aggregate.Key, page Page) (List[Revision], error) {
	if err := s.checkExisted(ctx, key); err != nil {
		return List[Revision]{}, err
	}
	revisions, short, err := s.revisions(ctx, key, page.window(page.Limit+1))
	return pageOf(page, revisions, short, func(r Revision) int64 { return r.Version }), err
}

// Revision returns an aggregate as it was at one version.
func (s *Service) Revision(ctx context.Context, key aggregate.Key, number int64) (*Snapshot, error) {
	if err := s.checkExisted(ctx, key); err != nil {
		return nil, err
	}
	found, err := s.fetch(ctx, version{key, number}, asJSON)
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, problem.New(problem.NotFound, "%s has no version %d.", subject(key), number)
	case found.Deleted:
		return nil, explained(ctx, s.absent(key))
	}
	return found, nil
}

// checkExisted refuses an aggregate that never was. No lease hides history.
func (s *Service) checkExisted(ctx context.Context, key aggregate.Key) error {
	_, err := s.current(key)
	if err = explained(ctx, err); problem.Is(err, problem.Deleted) {
		return nil
	}
	return err
}

// revisions returns those in the window, and whether it stopped early to bound their bytes.
func (s *Service) revisions(ctx context.Context, key aggregate.Key, w window) (_ []Revision, short bool, err error) {
	rows, err := s.db.Searches.ListRevisions(ctx, dbsqlc.ListRevisionsParams{
		Kind: string(key.Kind), ID: key.ID, Above: w.above, Below: w.below, Descending: w.descending, RowLimit: w.limit,
		ByteLimit: maxPageBytes,
	})
	if err != nil {
		return nil, false, err
	}
	return s.revisionsThatFit(ctx, rows)
}

// revisionsThatFit reads rows until their paths fill a page. The queries have
// stopped there too, but cannot measure the paths of a script's revision.
func (s *Service) revisionsThatFit(ctx context.Context, rows []dbsqlc.ListRevisionsRow) (revisions []Revision, full bool, err error) {
	size := 0
	for _, row := range rows {
		r, err := s.revision(ctx, row)
		if err != nil {
			return nil, false, err
		}
		revisions = append(revisions, r)
		if size += len(r.Paths); size >= maxPageBytes {
			return revisions, true, nil
		}
	}
	return revisions, false, nil
}

func (s *Service) revision(ctx context.Context, row dbsqlc.ListRevisionsRow) (r Revision, err error) {
	r = Revision{
		Version: row.Version, ETag: etag.Tag{Version: row.Version, Nonce: row.Tag}.String(), Action: row.Action,
		Modifier: problem.Modifier{ModifiedBy: row.ModifiedBy, ModifiedVia: row.ModifiedVia, ModifiedAt: row.ModifiedAt.UTC()},
	}
	if row.Paths != nil {
		r.Paths = jsontext.Value(*row.Paths)
		return r, nil
	}
	paths, err := s.scriptPaths(ctx, version{aggregate.Key{Kind: aggregate.Kind(row.Kind), ID: row.ID}, row.Version})
	r.Paths = jsontext.Value(toJSON(paths))
	return r, err
}

// scriptPaths works out what a script's revision changed.
func (s *Service) scriptPaths(ctx context.Context, v version) ([]string, error) {
	var pair []aggregate.Aggregate
	err := eachVersion(ctx, s.db.Lookups, []version{{v.key, v.number - 1}, v}, whole, func(found *Snapshot) {
		pair = append(pair, found.Value)
	})
	if len(pair) < 2 {
		return nil, err
	}
	return aggregate.Paths(aggregate.Diff(pair[0], pair[1])), err
}

// describeScripts stores the paths of scripts' revisions, so that readers need
// not work them out. It reports whether there may be more.
func (s *Service) describeScripts(ctx context.Context) (more bool, err error) {
	const limit = 200
	rows, err := s.db.Lookups.ListUndescribedRevisions(ctx, limit)
	described := make([]dbsqlc.DescribeRevisionParams, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		var r Revision
		r, err = s.revision(ctx, dbsqlc.ListRevisionsRow(rows[i]))
		described[i] = dbsqlc.DescribeRevisionParams{Kind: rows[i].Kind, ID: rows[i].ID, Version: r.Version, Paths: string(r.Paths)}
	}
	if err != nil || len(rows) == 0 {
		return false, err
	}
	return len(rows) == limit, s.db.InTx(ctx, postgres.TxOptions{}, func(q *dbsqlc.Queries) (err error) {
		for _, d := range described {
			err = errors.Join(err, q.DescribeRevision(ctx, d))
		}
		return err
	})
}
