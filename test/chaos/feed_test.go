//go:build chaos

package chaos_test

import "time"

type feedItem struct {
	ID      int64  `json:"id"`
	Version int64  `json:"version"`
	ETag    string `json:"etag"`
	By      string `json:"modified_by"`
}

// consumer follows the feed from its beginning, at whichever server answers.
type consumer struct {
	*client
	cursor string
}

// next reads one page, and reports whether there may be more to read now.
func (c *consumer) next(wait string) bool {
	path := "/changes?limit=500&wait_seconds=" + wait
	if c.cursor != "" {
		path += "&after=" + c.cursor
	}
	a := c.send("consumer", request{method: "GET", path: path})
	if a.outcome != succeeded {
		time.Sleep(backoff)
		return a.Code != "cursor_expired" && c.ctx.Err() == nil
	}
	c.cursor, c.feed = a.Next, append(c.feed, a.Items...)
	return len(a.Items) > 0
}

// checkFeed wants every revision once, and each order's in version order.
func (e *evidence) checkFeed() {
	delivered := map[int64]int64{}
	for _, item := range e.feed {
		r := e.revision(item.ID, item.Version)
		if r == nil || r.tag != item.ETag || r.modifiedBy != item.By || item.Version != delivered[item.ID]+1 {
			e.found("feed", "%+v follows version %d, and its revision is %+v", item, delivered[item.ID], r)
		}
		delivered[item.ID] = item.Version
	}
	for id, revisions := range e.revisions {
		if delivered[id] != int64(len(revisions)) {
			e.found("feed", "it ends at version %d of order %d, which has %d", delivered[id], id, len(revisions))
		}
	}
}
