package orderlock

import (
	"context"
	"iter"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// pollSeconds is below the idle timeouts of common proxies.
const pollSeconds = 25

// Cursor returns the present end of the feed. Take it before listing
// everything, and follow from it afterwards.
func (c *Client) Cursor(ctx context.Context) (string, error) {
	page, err := Decode[api.FeedPage](c.API.ListChanges(ctx, &api.ListChangesParams{After: new("now")})) //nolint:bodyclose // Decode closes it.
	return page.NextCursor, err
}

// Follow yields the feed a page at a time, and waits for more. Store a page's
// NextCursor once its items are handled. A page may hold fewer items than the
// limit although more follow. It ends after yielding an error, such as ctx's or
// cursor_expired. Since starts it at a time, in place of After.
func (c *Client) Follow(ctx context.Context, from api.ListChangesParams) iter.Seq2[api.FeedPage, error] {
	return func(yield func(api.FeedPage, error) bool) {
		query := from
		// A repeat of a waiting "now" would skip what happened between the attempts.
		if orZero(query.After) == "now" {
			cursor, err := c.Cursor(ctx)
			if err != nil {
				yield(api.FeedPage{}, err)
				return
			}
			query.After = &cursor
		}
		if orZero(query.WaitSeconds) == 0 {
			query.WaitSeconds = new(max(1, min(pollSeconds, int(c.timeout.Seconds()/2))))
		}
		for {
			page, err := Decode[api.FeedPage](c.API.ListChanges(ctx, &query)) //nolint:bodyclose // Decode closes it.
			if err != nil {
				yield(page, err)
				return
			}
			if len(page.Items) > 0 && !yield(page, nil) {
				return
			}
			query.After, query.Since = &page.NextCursor, nil
		}
	}
}
