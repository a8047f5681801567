package orders

import (
	"context"
	"slices"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/etag"
)

// version names one revision.
type version struct {
	key    aggregate.Key
	number int64
}

// extent is how much of a document to fetch.
type extent bool

const (
	whole extent = true
	// rootOnly has the totals, and may lack the children.
	rootOnly extent = false
)

// versionAt returns the version that tag names, or nil if the history does not
// hold it: the tag may be another aggregate's, or from before a restore.
func (s *Service) versionAt(ctx context.Context, key aggregate.Key, tag etag.Tag) (*Snapshot, error) {
	found, err := s.fetch(ctx, version{key, tag.Version})
	if found == nil || found.Deleted || !tag.Matches(found.Tag) {
		return nil, err
	}
	return found, err
}

func (s *Service) fetch(ctx context.Context, v version) (found *Snapshot, err error) {
	err = eachVersion(ctx, s.db.Lookups, []version{v}, whole, func(s *Snapshot) { found = s })
	return found, err
}

// eachVersion visits those of the versions that exist, in order. It holds only
// a few documents in memory at a time.
func eachVersion(ctx context.Context, q *dbsqlc.Queries, versions []version, how extent, visit func(*Snapshot)) error {
	for chunk := range slices.Chunk(versions, 128) {
		rows, err := q.GetDocuments(ctx, dbsqlc.GetDocumentsParams{
			IDs:          column(chunk, func(v version) int64 { return v.key.ID }),
			Kinds:        column(chunk, func(v version) string { return string(v.key.Kind) }),
			Versions:     column(chunk, func(v version) int64 { return v.number }),
			WithChildren: bool(how),
		})
		if err != nil {
			return err
		}
		for _, row := range rows {
			v := chunk[row.N-1]
			found, err := stored{row.Root, row.Children, row.ChildrenAt}.snapshot(v.key, etag.Tag{Version: v.number, Nonce: row.Tag})
			if err != nil {
				return err
			}
			visit(found)
		}
	}
	return nil
}
