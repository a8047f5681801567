// Package webhook pushes the feed to other systems. Each webhook is a consumer whose cursor the
// database keeps: one server at a time sends it the next page, until the receiver accepts that.
package webhook

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/url"
	"time"

	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/engine"
	"github.com/orderlock/orderlock/internal/feed"
	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

const maxWebhooks = 100

// Webhook is one as an admin sees it.
type Webhook struct {
	ID int64 `json:"id"`
	// Secret is set only in the answer to the request that created it.
	Secret    string    `json:"secret,omitzero"`
	URL       string    `json:"url"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
	Cursor    string    `json:"cursor"`
	// LagSeconds is the age of the oldest change that the receiver has not accepted.
	LagSeconds      float64    `json:"lag_seconds"`
	LastDeliveredAt *time.Time `json:"last_delivered_at"`
	Failures        int32      `json:"failures"`
	LastError       *string    `json:"last_error"`
	LastErrorAt     *time.Time `json:"last_error_at"`
}

// Registry creates, lists and deletes webhooks.
type Registry struct{ Engine *engine.Engine }

// URLFault says why text cannot be a webhook's URL, or returns "".
func URLFault(text string) string {
	if u, err := url.Parse(text); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return "must be a whole URL that begins with https:// or http://"
	}
	return ""
}

// receipt leaves out the secret, so that none outlasts its webhook.
type receipt struct {
	Webhook int64 `json:"webhook"`
}

// Create adds a webhook that gets the changes after a cursor, or from now on if after is nil.
func (r Registry) Create(ctx context.Context, by auth.Caller, target string, after *feed.Cursor) (*Webhook, error) {
	id, err := r.change(ctx, by, func() (change, error) {
		cursor, err := r.Engine.Feed.Place(ctx, after)
		return func(ctx context.Context, tx *store.Tx) (int64, error) {
			id, err := tx.InsertWebhook(ctx, dbsqlc.InsertWebhookParams{URL: target, Secret: newSecret(), CreatedBy: by.Actor, Cursor: cursor.String(), Most: maxWebhooks})
			if postgres.NoRows(err) {
				return 0, problem.Violation("too_many_webhooks", nil, "There are %d webhooks already, which is the limit.", maxWebhooks)
			}
			return id, err
		}, err
	})
	if err != nil {
		return nil, err
	}
	row, err := r.row(ctx, id)
	if err != nil {
		return nil, err
	}
	created, err := r.viewOne(ctx, row)
	created.Secret = row.Secret
	return &created, err
}

func newSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// Delete removes a webhook. No delivery begins after that.
func (r Registry) Delete(ctx context.Context, by auth.Caller, id int64) error {
	_, err := r.change(ctx, by, func() (change, error) {
		return func(ctx context.Context, tx *store.Tx) (int64, error) {
			_, err := tx.DeleteWebhook(ctx, id)
			return id, orAbsent(id, err)
		}, nil
	})
	return err
}

// change writes to the table of webhooks, and returns the id of the one that it concerns.
type change func(context.Context, *store.Tx) (int64, error)

// change prepares a change and commits it, unless the caller's Idempotency-Key shows that this has been done.
func (r Registry) change(ctx context.Context, by auth.Caller, prepare func() (change, error)) (int64, error) {
	return idempotency.Once(ctx, r.Engine.Receipts, by.IdempotencyKey, func() (id int64, err error) {
		write, err := prepare()
		if err != nil {
			return 0, err
		}
		locks := store.Locks{Range: "orderlock/webhooks", SkipLoad: true, Deadline: time.Now().Add(store.MaxWait)}
		err = r.Engine.WithLocks(ctx, locks, func(ctx context.Context, tx *store.Tx, _ store.States) (err error) {
			if id, err = write(ctx, tx); err != nil {
				return err
			}
			return by.IdempotencyKey.Store(ctx, tx.Tx, receipt{id})
		})
		return id, err
	}, func(stored receipt) (int64, error) { return stored.Webhook, nil })
}

// Get returns one webhook.
func (r Registry) Get(ctx context.Context, id int64) (Webhook, error) {
	row, err := r.row(ctx, id)
	if err != nil {
		return Webhook{}, err
	}
	return r.viewOne(ctx, row)
}

// List returns a page of the webhooks.
func (r Registry) List(ctx context.Context, page paging.Page) (paging.List[Webhook], error) {
	w := page.Window()
	rows, err := r.Engine.DB.Lookups.ListWebhooks(ctx, dbsqlc.ListWebhooksParams{Above: w.Above, Through: w.Through, Descending: w.Descending, RowLimit: w.Limit})
	var head feed.Cursor
	if err == nil && len(rows) > 0 {
		head, err = r.Engine.Feed.Head()
	}
	all := make([]Webhook, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		all[i], err = r.view(ctx, rows[i], head)
	}
	return paging.Cut(page, all, false, func(w Webhook) int64 { return w.ID }), err
}

func (r Registry) row(ctx context.Context, id int64) (dbsqlc.Webhook, error) {
	row, err := r.Engine.DB.Lookups.GetWebhook(ctx, id)
	return row, orAbsent(id, err)
}

func orAbsent(id int64, err error) error {
	if postgres.NoRows(err) {
		return problem.New(problem.NotFound, "There is no webhook %d.", id)
	}
	return err
}

func (r Registry) viewOne(ctx context.Context, row dbsqlc.Webhook) (Webhook, error) {
	head, err := r.Engine.Feed.Head()
	if err != nil {
		return Webhook{}, err
	}
	return r.view(ctx, row, head)
}

// view takes the head of the feed from after the row was read, so that the row's cursor cannot be past it.
func (r Registry) view(ctx context.Context, row dbsqlc.Webhook, head feed.Cursor) (Webhook, error) {
	target, err := url.Parse(row.URL)
	w := Webhook{
		ID: row.ID, URL: target.Redacted(), CreatedBy: row.CreatedBy, CreatedAt: row.CreatedAt.UTC(), Cursor: row.Cursor,
		LastDeliveredAt: inUTC(row.LastDeliveredAt), Failures: row.Failures, LastError: row.LastError, LastErrorAt: inUTC(row.LastErrorAt),
	}
	var oldest *feed.Item
	after, failed := cursorOf(row)
	if failed == nil {
		oldest, failed = r.Engine.Feed.FirstChange(ctx, after, head)
	}
	switch {
	case problem.Is(failed, problem.CursorExpired): // its last error says so
		return w, err
	case oldest != nil:
		w.LagSeconds = float64(max(time.Since(oldest.ModifiedAt).Milliseconds(), 1)) / 1000
	}
	return w, cmp.Or(err, failed)
}

func cursorOf(row dbsqlc.Webhook) (feed.Cursor, error) {
	cursor, ok := feed.ParseCursor(row.Cursor)
	if !ok {
		return cursor, problem.New(problem.CursorExpired, "The stored cursor is not one of the feed's.")
	}
	return cursor, nil
}

func inUTC(t *time.Time) *time.Time {
	if t == nil {
		return nil
	}
	return new(t.UTC())
}
