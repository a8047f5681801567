// Package feed tests the change feed.
package feed

import (
	"fmt"
	"os"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

type M = apitest.M

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

func TestManual(t *testing.T) { apitest.Start(t).RunPage("docs/feed.md") }

type item struct {
	Kind    string `json:"kind"`
	ID      int64  `json:"id"`
	Version int64  `json:"version"`
}

// consumer follows the feed as a sync job would.
type consumer struct {
	query  string
	cursor string
	seen   []item
}

// poll reads one page, and returns its size.
func (c *consumer) poll(from *apitest.Client, waitSeconds int) int {
	path := fmt.Sprintf("/changes?wait_seconds=%d%s", waitSeconds, c.query)
	if c.cursor != "" {
		path += "&after=" + c.cursor
	}
	page := from.Get(path).Want(200)
	c.cursor, c.seen = page.Str("next_cursor"), append(c.seen, apitest.At[[]item](page, "items")...)
	return page.Len("items")
}

func (c *consumer) drain(from *apitest.Client) []item {
	for c.poll(from, 0) > 0 {
		continue
	}
	return c.seen
}

func now(c *apitest.Client) string { return c.Get("/changes?after=now").Want(200).Str("next_cursor") }

func note(c *apitest.Client, order *apitest.Response, text string) *apitest.Response {
	return c.Patch(fmt.Sprint("/orders/", order.Int("id")), M{"note": text}, apitest.IfMatch(order.ETag())).Want(200)
}
