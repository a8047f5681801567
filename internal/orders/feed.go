package orders

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

// FeedQuery asks for the changes after a cursor.
type FeedQuery struct {
	After Cursor
	// FromNow starts at the end of the feed, in place of After.
	FromNow bool
	// OrderID, unless it is 0, leaves out all but that order.
	OrderID int64
	Limit   int
	// Wait is how long to wait if there is no change yet.
	Wait time.Duration
}

// FeedItem is one committed change.
type FeedItem struct {
	Kind aggregate.Kind `json:"kind"`
	ID   int64          `json:"id"`
	Revision
}

// FeedPage is a part of the feed. It may be shared, and is never changed.
type FeedPage struct {
	Items []FeedItem
	Next  Cursor
}

// Changes returns what was committed after the cursor, up to the moment of the
// call at least. While it waits for more it holds no connection.
func (s *Service) Changes(ctx context.Context, query FeedQuery) (*FeedPage, error) {
	if err := s.catchUp(); err != nil {
		return nil, err
	}
	watch, head := s.watchers.watch(query.OrderID)
	defer s.watchers.forget(watch)
	if query.FromNow {
		query.After = head
	}
	timeout := time.After(query.Wait)
	for {
		page, err := s.sharedChanges(ctx, query, head)
		if err != nil || len(page.Items) > 0 || query.Wait == 0 {
			return page, err
		}
		query.After = page.Next
		s.watchers.hurry.signal()
		s.log.DebugContext(ctx, "watching", "order_id", query.OrderID)
		select {
		case <-watch.woken:
			head = s.watchers.current()
		case <-timeout:
			return page, nil
		case <-s.stopping:
			return page, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// sharedChanges reads the feed up to head. That part can no longer change, so
// the watchers that one change wakes can all share one reading of it.
func (s *Service) sharedChanges(ctx context.Context, query FeedQuery, head Cursor) (*FeedPage, error) {
	if query.After == head {
		return &FeedPage{Next: head}, nil
	}
	page, err, _ := s.sharedReads.Do(fmt.Sprint("feed ", query.After, head, query.OrderID, query.Limit), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), MaxWait)
		defer cancel()
		return s.changesUpTo(ctx, query, head)
	})
	return page.(*FeedPage), err
}

func (s *Service) changesUpTo(ctx context.Context, query FeedQuery, head Cursor) (*FeedPage, error) {
	// Readers at different cursors share nothing, so only a few may read at once.
	if err := s.feedReaders.Acquire(ctx, 1); err != nil {
		return nil, problem.Overloaded()
	}
	defer s.feedReaders.Release(1)

	rows, err := s.changeRows(ctx, query, head)
	if err = cmp.Or(err, s.checkCursor(ctx, query.After, head)); err != nil {
		return nil, err
	}
	revisions, full, err := s.revisionsThatFit(ctx, column(rows, func(row dbsqlc.ListChangesRow) dbsqlc.ListRevisionsRow {
		return dbsqlc.ListRevisionsRow{
			Kind: row.Kind, ID: row.ID, Version: row.Version, Tag: row.Tag, Action: row.Action,
			ModifiedBy: row.ModifiedBy, ModifiedVia: row.ModifiedVia, ModifiedAt: row.ModifiedAt, Paths: row.Paths,
		}
	}))
	page := &FeedPage{Items: make([]FeedItem, len(revisions)), Next: head}
	for i, r := range revisions {
		page.Items[i] = FeedItem{Kind: aggregate.Kind(rows[i].Kind), ID: rows[i].ID, Revision: r}
	}
	if full || len(revisions) == query.Limit {
		last := rows[len(revisions)-1]
		page.Next = Cursor{last.Position, last.Slot, last.FeedTag}
	}
	return page, err
}

func (s *Service) changeRows(ctx context.Context, query FeedQuery, head Cursor) ([]dbsqlc.ListChangesRow, error) {
	after, limit := query.After, int64(query.Limit)
	if query.OrderID == 0 {
		return s.db.Lookups.ListChanges(ctx, dbsqlc.ListChangesParams{
			Position: after.position, Slot: after.slot, Head: head.position, RowLimit: limit, ByteLimit: maxPageBytes,
		})
	}
	rows, err := s.db.Lookups.ListOrderChanges(ctx, dbsqlc.ListOrderChangesParams{
		OrderID: query.OrderID, Position: after.position, Slot: after.slot, Head: head.position, RowLimit: limit, ByteLimit: maxPageBytes,
	})
	return column(rows, func(row dbsqlc.ListOrderChangesRow) dbsqlc.ListChangesRow { return dbsqlc.ListChangesRow(row) }), err
}

// checkCursor refuses a cursor from another history. Going on from it would
// skip changes in silence.
func (s *Service) checkCursor(ctx context.Context, c, head Cursor) error {
	if c.position == 0 {
		return nil
	}
	entry, err := s.feedEntry(ctx, min(c.position, head.position))
	if err == nil && (entry.position != c.position || entry.tag != c.tag) {
		return problem.New(problem.CursorExpired, "The cursor is from a history that this database does not hold, as after a restore."+
			" Take a new one with after=now, list everything again, and follow from there.")
	}
	return err
}

// feedEntry returns the end of the last entry at or before a position.
func (s *Service) feedEntry(ctx context.Context, position int64) (Cursor, error) {
	row, err := s.db.Lookups.GetFeedEntry(ctx, position)
	if postgres.NoRows(err) {
		return Cursor{}, nil
	}
	return Cursor{row.Position, row.Slot, row.Tag}, err
}
