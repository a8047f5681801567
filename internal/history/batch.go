package history

import (
	"cmp"
	"context"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/postgres"
)

// What a revision did.
const (
	Created = "created"
	Updated = "updated"
	Deleted = "deleted"
)

// Record is a revision that is ready to be stored.
type Record struct {
	action      string
	paths, body string
	format      int16
}

// RecordCreation returns the revision that creates an aggregate.
func RecordCreation(a aggregate.Aggregate) Record {
	format, body := encodeBody(a, nil)
	return Record{Created, "[]", string(body), format}
}

// RecordUpdate returns the revision that leads from old to a, by these changes.
func RecordUpdate(old, a aggregate.Aggregate, changes []aggregate.Change, delta *aggregate.Delta) Record {
	if aggregate.MetaOf(old).Tag.Unrecorded() {
		delta = nil
	}
	format, body := encodeBody(a, delta)
	return Record{Updated, encodePaths(changes), string(body), format}
}

// RecordDeletion returns the revision that deletes an aggregate.
func RecordDeletion() Record { return Record{Deleted, "[]", "", formatWhole} }

func encodePaths(changes []aggregate.Change) string {
	return string(aggregate.AppendArray(nil, changes, func(buf []byte, c aggregate.Change) []byte { return aggregate.AppendText(buf, c.Path) }))
}

// Batch gathers the revisions of one transaction, and announces them to the feed.
type Batch struct {
	columns dbsqlc.InsertRevisionsParams
	bytes   int
}

// Add adds the revision of the version that meta describes. Once the batch is large
// it is sent, so that a large transaction's revisions are never all in memory.
func (b *Batch) Add(ctx context.Context, tx *postgres.Tx, kind *aggregate.Kind, meta *aggregate.Meta, r Record) error {
	c := &b.columns
	c.Kinds, c.IDs = append(c.Kinds, kind.Name), append(c.IDs, meta.ID)
	c.Versions, c.Tags = append(c.Versions, meta.Tag.Version), append(c.Tags, meta.Tag.Nonce)
	c.Actors, c.Vias, c.Times = append(c.Actors, meta.ModifiedBy), append(c.Vias, meta.ModifiedVia), append(c.Times, meta.ModifiedAt)
	if meta.ModifiedAt.After(c.Latest) {
		c.Latest = meta.ModifiedAt
	}
	c.Actions, c.Paths = append(c.Actions, r.action), append(c.Paths, r.paths)
	c.Formats, c.Bodies = append(c.Formats, r.format), append(c.Bodies, r.body)
	if b.bytes += len(r.paths) + len(r.body); b.bytes < 1<<20 {
		return nil
	}
	return cmp.Or(b.Insert(ctx, tx), tx.Flush(ctx))
}

// Insert queues the revisions that have been added, and empties the batch.
func (b *Batch) Insert(ctx context.Context, tx *postgres.Tx) error {
	columns := b.columns
	if *b = (Batch{}); len(columns.IDs) == 0 {
		return nil
	}
	return tx.Later.InsertRevisions(ctx, columns)
}
