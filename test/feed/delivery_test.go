package feed

import (
	"fmt"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestItemsSayWhoChangedWhat(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	a, b := s.As("clerk-a"), s.As("clerk-b")
	a.Get("/changes").Want(200).Has("items", []any{})

	a.Post("/customers", M{"name": "Shop"}).Want(201)
	order := a.Post("/orders", apitest.Order(1)).Want(201)
	edited := note(b, order, "call first")
	note(b, edited, "call first") // changes nothing
	lease := a.Post("/orders/1/leases", nil).Want(201)
	a.Delete(lease.Location()).Want(204)
	s.Exec("SET orderlock.actor = 'import'; UPDATE order_lines SET quantity = 9")
	a.Delete("/orders/1", apitest.IfMatch(`"3"`)).Want(204)

	s.Reader().Get("/changes").Want(200).
		Has("items.*.kind", []string{"customer", "order", "order", "order", "order"}).
		Has("items.*.version", []int{1, 1, 2, 3, 4}).
		Has("items.*.action", []string{"created", "created", "updated", "updated", "deleted"}).
		Has("items.*.modified_by", []string{"clerk-a", "clerk-a", "clerk-b", "import", "clerk-a"}).
		Has("items.*.paths", [][]string{{}, {}, {"/note"}, {"/lines/" + order.Str("lines.0.id") + "/quantity"}, {}}).
		Has("items.2.etag", edited.ETag())
}

func TestPagesCutThroughATransaction(t *testing.T) {
	t.Parallel()
	a := apitest.Start(t).As("clerk-a")
	a.Post("/customers", M{"name": "Shop"}).Want(201)
	a.Post("/transactions", M{"writes": slices.Repeat([]M{{"method": "POST", "path": "/orders", "body": apitest.Order(0)}}, 5)}).Want(200)
	var writes []M
	for id := 1; id <= 5; id++ {
		writes = append(writes, M{"method": "PATCH", "path": fmt.Sprint("/orders/", id), "if_match": `"1"`, "body": M{"note": "x"}})
	}
	a.Post("/transactions", M{"writes": writes}).Want(200)

	whole := (&consumer{}).drain(a)
	for _, limit := range []int{1, 2, 5, 11} {
		if paged := (&consumer{query: fmt.Sprint("&limit=", limit)}).drain(a); len(whole) != 11 || !slices.Equal(paged, whole) {
			t.Errorf("pages of %d gave %v, and one page %v", limit, paged, whole)
		}
	}

	// Customer 1 shares its id with order 1. A cursor is good under any filter.
	filtered := &consumer{query: "&limit=1&order_id=1"}
	if got, want := filtered.drain(a), []item{{"order", 1, 1}, {"order", 1, 2}}; !slices.Equal(got, want) {
		t.Errorf("order 1's changes are %v, want %v", got, want)
	}
	third := a.Get("/changes?limit=3").Has("items.2.id", 2).Str("next_cursor")
	a.Get("/changes?order_id=2&after="+third).Has("items.*.version", []int{2})
	a.Get("/changes?order_id=3&after="+third).Has("items.*.version", []int{1, 2})
}

// stall makes a change that has drawn its outbox entry and has not committed.
func stall(s *apitest.Server, id int64) *apitest.Held {
	held := s.Hold("UPDATE orders SET note = 'stalled' WHERE id = $1", id)
	held.Exec("SET CONSTRAINTS ALL IMMEDIATE")
	return held
}

func TestAStalledWriteIsStillDelivered(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	a := s.As("clerk-a")
	a.Post("/orders", apitest.Order(0)).Want(201)
	later := a.Post("/orders", apitest.Order(0)).Want(201)
	c := &consumer{cursor: now(a)}

	stalled := stall(s, 1)
	note(a, later, "overtakes")
	c.drain(a)
	stalled.Commit()
	if got, want := c.drain(a), []item{{"order", 2, 2}, {"order", 1, 2}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEveryChangeArrivesOnceAndInOrder(t *testing.T) {
	t.Parallel()
	const writers, rounds, orders = 32, 15, 16
	apitest.EachIsolation(t, func(t *testing.T, level string) {
		t.Helper()
		s := apitest.Start(t, apitest.Isolation(level))
		clients := []*apitest.Client{s.As("clerk-a"), s.Serve(apitest.Isolation(level)).As("clerk-b")}
		var lines []string
		for range orders + 1 {
			lines = append(lines, clients[0].Post("/orders", apitest.Order(1)).Want(201).Line(0))
		}
		unrelated := s.Hold("SELECT pg_current_xact_id()")
		defer unrelated.Rollback()
		stalled := stall(s, orders+1)

		// Two writers, one on each server, share each order.
		writing := apitest.Go(t, func() []int {
			return apitest.Together(t, writers, func(w int) int {
				for round := range rounds {
					clients[w%2].Post(lines[w/2]+"/adjustments", M{"delta": 1}, apitest.Key(fmt.Sprint(w, "/", round))).Want(200)
				}
				return w
			})
		})
		c := &consumer{query: "&limit=37"}
		for page := 0; !writing.Done(); page++ {
			c.poll(clients[page%2], 0)
		}
		writing.Wait()
		if got, want := len(c.drain(clients[0])), orders+1+writers*rounds; got != want {
			t.Fatalf("with two transactions still open, %d of %d changes arrived", got, want)
		}
		stalled.Commit()

		last := map[int64]int64{}
		for _, change := range c.drain(clients[1]) {
			if last[change.ID]++; change.Version != last[change.ID] {
				t.Fatalf("order %d's version %d arrived in place of %d", change.ID, change.Version, last[change.ID])
			}
		}
		if stored := apitest.Scalar[int](s.Env, "SELECT count(*) FROM revisions"); len(c.seen) != stored || last[orders+1] != 2 {
			t.Errorf("%d changes arrived of %d, and the stalled order reached version %d", len(c.seen), stored, last[orders+1])
		}
	})
}

func TestACursorFromALostHistoryIsGone(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	order := s.As("clerk-a").Post("/orders", apitest.Order(0)).Want(201)
	kept := now(s.As("clerk-a"))
	s.Stop()
	backup := s.Backup()
	a := s.Serve().As("clerk-a")
	note(a, order, "lost")
	lost := now(a)

	b := backup.Serve().As("clerk-b")
	b.Get("/changes?after="+lost).Want(410, "cursor_expired")
	note(b, note(b, order, "takes the lost position"), "and passes it")
	b.Get("/changes?after="+lost).Want(410, "cursor_expired")
	b.Get("/changes?wait_seconds=30&order_id=7&after="+lost).Want(410, "cursor_expired")
	b.Get("/changes?after="+kept).Want(200).Has("items.*.version", []int{2, 3})
}

func TestBadQueriesAreRefused(t *testing.T) {
	t.Parallel()
	a := apitest.Start(t).As("clerk-a")
	for _, query := range []string{"after=x", "after=", "after=1-1-%00", "after=%ff", "after=-1-1-a", "after=1", "order_id=x", "cursor=start"} {
		a.Get("/changes?"+query).Want(400, "malformed_request")
	}
	for _, query := range []string{"wait_seconds=31", "wait_seconds=-1", "limit=0", "limit=501", "order_id=0"} {
		a.Get("/changes?"+query).Want(422, "invalid")
	}
}
