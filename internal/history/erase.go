package history

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/postgres"
)

// Erasure says which of an aggregate's revisions lose their personal members.
type Erasure struct {
	Key aggregate.Key
	// Made is the version that the erasure itself has made, or 0.
	Made int64
	// Only, unless its id is 0, spares the versions that have another subject.
	Only aggregate.Key
}

// Erase is the one way in which history is rewritten. Versions, tags, actors and times stay.
//
// It works from the last revision to the first, a few at a time, because a
// body may rest on earlier ones, and so they must still be as they were.
func Erase(ctx context.Context, tx *postgres.Tx, e Erasure) (err error) {
	const step = 32
	last := e.Made
	if last == 0 {
		last, err = tx.GetLastVersion(ctx, e.Key.Kind.Name, e.Key.ID)
	}
	for last > 0 && err == nil {
		last, err = e.rewrite(ctx, tx, last-step+1, last)
	}
	return err
}

// rewrite rewrites some revisions, and returns the version before them, or 0.
func (e Erasure) rewrite(ctx context.Context, tx *postgres.Tx, first, last int64) (earlier int64, err error) {
	kind := e.Key.Kind
	rows, err := tx.ListRevisionBodies(ctx, dbsqlc.ListRevisionBodiesParams{Kind: kind.Name, ID: e.Key.ID, First: first - 1, Last: last, WithPaths: true})
	if err != nil {
		return 0, err
	}
	for _, row := range rows {
		if row.Version < first {
			earlier = row.Version
		}
	}
	out := dbsqlc.RewriteRevisionsParams{Kind: kind.Name, ID: e.Key.ID}
	var before, beforeErased aggregate.Aggregate
	err = replay(e.Key, rows, earlier, func(row *dbsqlc.ListRevisionBodiesRow, value aggregate.Aggregate) {
		erased := value
		if e.covers(value) {
			erased = aggregate.Erase(value)
		}
		if value != nil && row.Version >= first {
			var delta *aggregate.Delta
			paths := row.Paths
			if before != nil {
				delta = new(aggregate.DeltaOf(beforeErased, erased))
				if paths == "" { // a script's, which has yet to be described
					paths = encodePaths(aggregate.Diff(before, value))
				}
			}
			if e.covers(value) || e.covers(before) {
				paths = erasePaths(kind, paths)
			}
			format, body := encodeBody(erased, delta)
			out.Versions, out.Formats, out.Bodies = append(out.Versions, row.Version), append(out.Formats, format), append(out.Bodies, string(body))
			out.Paths, out.Erased = append(out.Paths, cmp.Or(paths, "[]")), append(out.Erased, row.Erased || e.covers(value) && row.Version != e.Made)
		}
		before, beforeErased = value, erased
	})
	return earlier, cmp.Or(err, tx.Later.RewriteRevisions(ctx, out))
}

func (e Erasure) covers(version aggregate.Aggregate) bool {
	return version != nil && (e.Only.ID == 0 || aggregate.SubjectOf(version) == e.Only)
}

func erasePaths(kind *aggregate.Kind, encoded string) string {
	var paths []string
	_ = json.Unmarshal([]byte(encoded), &paths) // damaged paths are dropped
	return string(aggregate.AppendArray(nil, slices.Compact(lists.Map(paths, kind.ErasePath)), aggregate.AppendText))
}

// LastLiving returns a deleted aggregate as it last was, or nil if it never was.
func LastLiving(ctx context.Context, conn postgres.Conn, key aggregate.Key) (found aggregate.Aggregate, err error) {
	last, err := conn.GetLastVersion(ctx, key.Kind.Name, key.ID)
	if err != nil {
		return nil, err
	}
	err = Walk(ctx, conn, key, last-1, last, func(_ etag.Tag, value aggregate.Aggregate) { found = cmp.Or(value, found) })
	return found, err
}
