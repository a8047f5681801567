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
type extent struct {
	children, decode bool
	// known, if its children are stored, lends them to the versions that share them.
	known Snapshot
}

var (
	// asJSON is for sending on, and whole for looking into.
	asJSON = extent{children: true}
	whole  = extent{children: true, decode: true}
	// rootOnly has the totals, and may lack the children.
	rootOnly = extent{decode: true}
)

// ancestor returns the version that tag names, or nil if the history up to
// current does not hold it: the tag may be another aggregate's, or from before a restore.
func (s *Service) ancestor(ctx context.Context, current *Snapshot, tag etag.Tag) (*Snapshot, error) {
	if tag.Matches(current.Tag) {
		return current, nil
	}
	found, err := s.fetch(ctx, version{current.Key, tag.Version}, extent{children: true, decode: true, known: *current})
	if found == nil || found.Deleted || !tag.Matches(found.Tag) || tag.Version >= current.Tag.Version {
		return nil, err
	}
	return found, err
}

func (s *Service) fetch(ctx context.Context, v version, how extent) (found *Snapshot, err error) {
	err = eachVersion(ctx, s.db.Lookups, []version{v}, how, func(s *Snapshot) { found = s })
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
			WithChildren: how.children, KnownChildrenAt: how.known.childrenAt,
		})
		if err != nil {
			return err
		}
		for _, row := range rows {
			v := chunk[row.N-1]
			found, err := stored{row.Root, row.Children, row.ChildrenAt}.snapshot(v.key, etag.Tag{Version: v.number, Nonce: row.Tag})
			if err == nil && how.decode {
				found, err = found.decoded()
			}
			if err != nil {
				return err
			}
			if row.ChildrenAt != 0 && row.ChildrenAt == how.known.childrenAt {
				found.Children = how.known.Children
				found.Value.ShareChildren(how.known.Value)
			}
			visit(found)
		}
	}
	return nil
}
