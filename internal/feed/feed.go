// Package feed lists every committed change, exactly once and in one sequence. Writers add
// to an outbox, and a sequencer numbers what they have committed.
package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/background"
	"github.com/orderlock/orderlock/internal/coalesce"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/history"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

// Feed is one server's view of the feed.
type Feed struct {
	db      *postgres.DB
	history *history.History
	kinds   aggregate.Kinds
	log     *slog.Logger

	sequences coalesce.Group[*sequencing]
	watchers  watchers
	// shared serves those who want the same page, and readers bounds those who do not.
	shared  singleflight.Group
	readers *semaphore.Weighted
	// stopping is closed when Run ends, and lets long-polls answer early.
	stopping chan struct{}
}

// New returns the feed of a store.
func New(s *store.Store) *Feed {
	f := &Feed{
		db: s.DB, history: s.History, kinds: s.Kinds, log: s.Log, readers: semaphore.NewWeighted(int64(s.DB.Stat().MaxConns() / 4)),
		watchers: watchers{hurry: background.NewSignal(), byID: map[int64]map[*watch]bool{}}, stopping: make(chan struct{}),
	}
	f.sequences = coalesce.Group[*sequencing]{Run: f.sequence, Workers: 1, MaxBatch: math.MaxInt, Timeout: store.AnswerTimeout}
	s.Metrics.Gauge("feed_lag_seconds", "The age of the oldest committed change that is not in the feed yet.", f.lag)
	return f
}

// Query asks for the changes after a cursor.
type Query struct {
	After Cursor
	// FromNow starts at the end of the feed, in place of After.
	FromNow bool
	// Since, if set, starts at the first change that was made at or after it, in place of After.
	Since *time.Time
	// WithDocuments adds each version.
	WithDocuments bool
	// Only, unless its id is 0, leaves out all but that aggregate.
	Only  aggregate.Key
	Limit int
	// Wait is how long to wait if there is no change yet.
	Wait time.Duration
}

// Item is one committed change.
type Item struct {
	Kind string `json:"kind"`
	ID   int64  `json:"id"`
	history.Revision
	// Document is nil unless it was asked for, and null for a deletion.
	Document jsontext.Value `json:"document,omitzero"`
}

// Page is a part of the feed. It may be shared, and is never changed.
type Page struct {
	Items []Item `json:"items"`
	Next  Cursor `json:"next_cursor"`
}

// Head returns the present end of the feed.
func (f *Feed) Head() (Cursor, error) {
	err := f.catchUp()
	return f.watchers.current(), err
}

// Place returns a cursor to start from: after, if the feed holds that, or the present end if after is nil.
func (f *Feed) Place(ctx context.Context, after *Cursor) (Cursor, error) {
	head, err := f.Head()
	if err != nil || after == nil {
		return head, err
	}
	return *after, f.checkCursor(ctx, *after, head)
}

// FirstChange returns the first change between two places, or nil if there is none.
func (f *Feed) FirstChange(ctx context.Context, after, head Cursor) (*Item, error) {
	page, err := f.sharedChanges(ctx, Query{After: after, Limit: 1}, head)
	if err != nil || len(page.Items) == 0 {
		return nil, err
	}
	return &page.Items[0], nil
}

// Changes returns what was committed after the cursor, up to the moment of the
// call at least. While it waits for more it holds no connection.
func (f *Feed) Changes(ctx context.Context, query Query) (*Page, error) {
	if err := f.catchUp(); err != nil {
		return nil, err
	}
	watch, head := f.watchers.watch(query.Only.ID)
	defer f.watchers.forget(watch)
	if query.FromNow {
		query.After = head
	} else if query.Since != nil {
		var err error
		if query.After, err = f.before(ctx, *query.Since, head); err != nil {
			return nil, err
		}
	}
	timeout := time.After(query.Wait)
	for {
		page, err := f.sharedChanges(ctx, query, head)
		if err != nil || len(page.Items) > 0 || query.Wait == 0 {
			return page, err
		}
		query.After = page.Next
		f.watchers.hurry.Send()
		f.log.DebugContext(ctx, "watching", "id", query.Only.ID)
		select {
		case <-watch.woken:
			head = f.watchers.current()
		case <-timeout:
			return page, nil
		case <-f.stopping:
			return page, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// sharedChanges reads the feed up to head. That part can no longer change, so
// the watchers that one change wakes can all share one reading of it.
func (f *Feed) sharedChanges(ctx context.Context, query Query, head Cursor) (*Page, error) {
	if query.After == head {
		return &Page{Next: head}, nil
	}
	page, err, _ := f.shared.Do(fmt.Sprintf("%s %s %p %d %d %t", query.After, head, query.Only.Kind, query.Only.ID, query.Limit, query.WithDocuments), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), store.MaxWait)
		defer cancel()
		return f.changesUpTo(ctx, query, head)
	})
	return page.(*Page), err
}

func (f *Feed) changesUpTo(ctx context.Context, query Query, head Cursor) (*Page, error) {
	// Readers at different cursors share nothing, so only a few may read at once.
	if err := f.readers.Acquire(ctx, 1); err != nil {
		return nil, problem.Overloaded()
	}
	defer f.readers.Release(1)

	rows, err := f.changeRows(ctx, query, head)
	if err = cmp.Or(err, f.checkCursor(ctx, query.After, head)); err != nil {
		return nil, err
	}
	revisions, full, err := f.history.FillPage(ctx, lists.Map(rows, func(row dbsqlc.ListChangesRow) dbsqlc.ListRevisionsRow {
		return dbsqlc.ListRevisionsRow{
			Kind: row.Kind, ID: row.ID, Version: row.Version, Tag: row.Tag, Action: row.Action,
			ModifiedBy: row.ModifiedBy, ModifiedVia: row.ModifiedVia, ModifiedAt: row.ModifiedAt, Paths: row.Paths,
		}
	}))
	page := &Page{Items: make([]Item, len(revisions)), Next: head}
	for i, r := range revisions {
		page.Items[i] = Item{Kind: rows[i].Kind, ID: rows[i].ID, Revision: r}
	}
	if query.WithDocuments && err == nil {
		page.Items, err = f.withDocuments(ctx, page.Items)
	}
	if err == nil && (full || len(page.Items) < len(revisions) || len(revisions) == query.Limit) {
		last := rows[len(page.Items)-1]
		page.Next = Cursor{last.Position, last.Slot, last.FeedTag}
	}
	return page, err
}

// withDocuments adds their versions to the items, and leaves out those that no longer fit a page.
func (f *Feed) withDocuments(ctx context.Context, items []Item) ([]Item, error) {
	bytes := 0
	for i := range items {
		item := &items[i]
		item.Document = jsontext.Value("null")
		if kind := f.kinds.Named(item.Kind); kind != nil && item.Action != history.Deleted {
			version, err := history.Read(ctx, f.db.Lookups, aggregate.Key{Kind: kind, ID: item.ID}, item.Version)
			switch {
			case errors.Is(err, history.ErrUnreadable):
				f.log.ErrorContext(ctx, "a change is listed without its document", "error", err)
			case err != nil:
				return nil, err
			case version != nil:
				item.Document = version.JSON()
			}
		}
		if bytes += len(item.Document); bytes >= paging.MaxDocumentBytes {
			return items[:i+1], nil
		}
	}
	return items, nil
}

// before returns the place before the first change at or after a time, or head if there is none yet.
func (f *Feed) before(ctx context.Context, since time.Time, head Cursor) (Cursor, error) {
	row, err := f.db.Lookups.GetFeedPlaceBefore(ctx, since, head.position)
	if postgres.NoRows(err) {
		return head, nil
	}
	return Cursor{row.Position, row.Slot, row.Tag}, err
}

func (f *Feed) changeRows(ctx context.Context, query Query, head Cursor) ([]dbsqlc.ListChangesRow, error) {
	after, limit := query.After, int64(query.Limit)
	if query.Only.ID == 0 {
		return f.db.Lookups.ListChanges(ctx, dbsqlc.ListChangesParams{
			Position: after.position, Slot: after.slot, Head: head.position, RowLimit: limit, ByteLimit: paging.MaxBytes,
		})
	}
	rows, err := f.db.Lookups.ListAggregateChanges(ctx, dbsqlc.ListAggregateChangesParams{
		Kind: query.Only.Kind.Name, ID: query.Only.ID, Position: after.position, Slot: after.slot, Head: head.position, RowLimit: limit, ByteLimit: paging.MaxBytes,
	})
	return lists.Map(rows, func(row dbsqlc.ListAggregateChangesRow) dbsqlc.ListChangesRow { return dbsqlc.ListChangesRow(row) }), err
}

// checkCursor refuses a cursor from another history. Going on from it would
// skip changes in silence.
func (f *Feed) checkCursor(ctx context.Context, c, head Cursor) error {
	if c.position == 0 {
		return nil
	}
	entry, err := f.entryAt(ctx, min(c.position, head.position))
	if err == nil && (entry.position != c.position || entry.tag != c.tag) {
		return problem.New(problem.CursorExpired, "The cursor is from a history that this database does not hold, as after a restore."+
			" Take a new one with after=now, list everything again, and follow from there.")
	}
	return err
}

// entryAt returns the end of the last entry at or before a position.
func (f *Feed) entryAt(ctx context.Context, position int64) (Cursor, error) {
	row, err := f.db.Lookups.GetFeedEntry(ctx, position)
	if postgres.NoRows(err) {
		return Cursor{}, nil
	}
	return Cursor{row.Position, row.Slot, row.Tag}, err
}
