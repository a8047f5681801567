package bounds

import (
	"slices"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestPagesEndEarlyAndMissNothing(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	a := s.As("clerk-a")
	wideHistory(t, s, 5)
	for range 4 { // nobody has worked out the paths of these yet
		s.Exec("UPDATE order_lines SET quantity = quantity + 1, unit_price = unit_price + 1")
	}
	rising := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}
	for list, cursor := range map[string]string{
		"/changes?limit=500": "&after=", "/changes?limit=500&order_id=1": "&after=",
		"/orders/1/revisions?limit=500": "&cursor=", "/orders/1/revisions?limit=500&sort=desc": "&cursor=",
	} {
		var versions []int
		for page := a.Get(list); page.Len("items") > 0; page = a.Get(list + cursor + page.Str("next_cursor")) {
			if len(page.Body) > 400<<10 {
				t.Errorf("%s has a page of %d bytes", list, len(page.Body))
			}
			if versions = append(versions, apitest.At[[]int](page, "items.*.version")...); page.Get("next_cursor") == nil {
				break
			}
		}
		if strings.HasSuffix(list, "desc") {
			slices.Reverse(versions)
		}
		if !slices.Equal(versions, rising) {
			t.Errorf("%s gave the versions %v", list, versions)
		}
	}
}

func TestALargeOrderIsShownOnceInATransactionsAnswer(t *testing.T) {
	t.Parallel()
	a := apitest.Start(t).As("clerk-a")
	answer := a.Post("/transactions", lineEdits(a)).Want(200)
	order := a.Get("/orders/1").Has("totals.total", 1_500_000)
	answer.Has("results.*.etag", slices.Repeat([]string{order.ETag()}, 1000)).Has("results.999.body", order.Object())
	if len(answer.Body) > 2*len(order.Body) {
		t.Errorf("the answer has %d bytes, for an order of %d", len(answer.Body), len(order.Body))
	}
}

func TestWaitingBatchesKeepNobodyElseOut(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	a, b := s.As("clerk-a"), s.As("clerk-b")
	for range 2 {
		a.Post("/customers", M{"name": "Shop"}).Want(201)
	}
	padded := func(size int) string {
		return `{"writes":[{"method":"POST","path":"/orders","body":{"currency":"USD"}}]}` + strings.Repeat(" ", size)
	}
	lock := s.Hold("SELECT pg_advisory_xact_lock(hashtextextended('orderlock/customer-orders/1', 0))")
	batches := make([]*apitest.Pending[*apitest.Response], 2)
	for i := range batches {
		batches[i] = apitest.Go(t, func() *apitest.Response { return a.Post("/customers/1/order-batches", padded(15<<20)) })
	}
	s.WaitBlocked(1)

	for range 20 {
		b.Post("/orders", M{"currency": "USD", "note": strings.Repeat("x", 5000)}).Want(201)
	}
	b.Post("/customers/2/order-batches", padded(2<<20)).Want(200)
	lock.Rollback()
	for _, batch := range batches {
		batch.Wait().Want(200)
	}
}

func TestABacklogDrainsInSteps(t *testing.T) {
	t.Parallel()
	e := apitest.New(t)
	e.Exec(`INSERT INTO orders (currency) VALUES ('USD')`)
	e.Exec(`INSERT INTO outbox (kinds, ids, versions) SELECT kinds, ids, versions FROM outbox, generate_series(1, 35000)`)
	a := e.Serve().As("clerk-a")
	a.Post("/orders", apitest.Order(0)).Want(201)
	apitest.Eventually(t, "the new order to reach the feed", func() bool { return a.Get("/changes?order_id=2").Len("items") == 1 })

	if most := apitest.Scalar[int](e, "SELECT max(n) FROM (SELECT count(*) AS n FROM feed GROUP BY xmin::text) AS steps"); most > 10_000 {
		t.Errorf("one transaction moved %d entries", most)
	}
	if moved := apitest.Scalar[int](e, "SELECT count(*) FROM feed WHERE position = entry"); moved != 35_002 {
		t.Errorf("%d entries are in their places", moved)
	}
}
