package feed

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// waitForWatchers returns once n long-polls have reached the server.
func waitForWatchers(t testing.TB, s *apitest.Server, n int) {
	t.Helper()
	apitest.Eventually(t, "the long-polls to wait", func() bool { return len(s.Log.Find("watching")) >= n })
}

func TestWatchersWaitWithoutConnections(t *testing.T) {
	t.Parallel()
	const watchers = 100 // five times the pool
	s := apitest.Start(t, apitest.Debug())
	a := s.As("clerk-a")
	a.Post("/orders", apitest.Order(0)).Want(201)
	other := a.Post("/orders", apitest.Order(0)).Want(201)
	query := "/changes?wait_seconds=30&order_id=1&after=" + now(a)
	polls := apitest.Go(t, func() []*apitest.Response {
		return apitest.Together(t, watchers, func(int) *apitest.Response { return a.Get(query).Want(200) })
	})
	waitForWatchers(t, s, watchers)

	// Other requests go on, and another order's change ends no poll.
	note(a, other, "elsewhere")
	a.Get("/changes").Want(200).Has("items.*.id", []int{1, 2, 2})
	s.Exec("UPDATE orders SET note = 'from psql' WHERE id = 1")
	for _, page := range polls.Wait() {
		page.Has("items.*.paths", [][]string{{"/note"}}).Has("items.0.id", 1)
	}
}

func TestAWaitEndsEmptyWhenTimeIsUpOrTheServerStops(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Debug())
	a := s.As("clerk-a")
	a.Post("/orders", apitest.Order(0)).Want(201)
	cursor := now(a)
	a.Get("/changes?wait_seconds=1&after="+cursor).Want(200).Has("", M{"items": []any{}, "next_cursor": cursor})

	poll := apitest.Go(t, func() *apitest.Response { return a.Get("/changes?wait_seconds=30&after=now") })
	waitForWatchers(t, s, 2)
	s.Stop()
	poll.Wait().Want(200).Has("", M{"items": []any{}, "next_cursor": cursor})
}

func TestAWatcherThatHangsUpIsNoServerError(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Debug())
	ctx, hangUp := context.WithCancel(t.Context())
	poll := apitest.Go(t, func() error {
		_, err := s.As("clerk-a").Try(ctx, "GET", "/changes?wait_seconds=30", nil)
		return err
	})
	waitForWatchers(t, s, 1)
	hangUp()
	if line := s.WaitLog("request", "route", "/changes"); poll.Wait() == nil || line.String("status") != "499" || line.String("level") != "INFO" {
		t.Errorf("the log has %v", line)
	}
}

// BenchmarkWake times a change from the moment that it is sent, to another
// server, until its watcher has the answer, while 1,000 long-polls wait.
func BenchmarkWake(b *testing.B) {
	const watchers = 1000
	for _, ownOrders := range []bool{true, false} {
		b.Run(map[bool]string{true: "each watches its own order", false: "all watch everything"}[ownOrders], func(b *testing.B) {
			s := apitest.Start(b, apitest.Debug())
			writer := s.Serve()
			create := M{"method": "POST", "path": "/orders", "body": apitest.Order(5)}
			s.As("clerk-a").Post("/transactions", M{"writes": slices.Repeat([]M{create}, watchers)}).Want(200)

			answered, started := make(chan time.Time, watchers), 0
			watch := func(query string) {
				started++
				go func() {
					s.Bare(b, 200, "GET", "/changes?wait_seconds=30&after=now"+query, "", "")
					answered <- time.Now()
				}()
			}
			var delays []time.Duration
			for id, waiting := 1, 0; b.Loop(); id++ {
				for ; waiting < watchers; waiting++ {
					if ownOrders {
						watch(fmt.Sprint("&order_id=", started%watchers+1))
					} else {
						watch("")
					}
				}
				waitForWatchers(b, s, started)
				sent := time.Now()
				writer.Bare(b, 200, "PATCH", fmt.Sprint("/orders/", id), `"1"`, `{"note":"changed"}`)
				for waiting > 0 && (waiting == watchers || !ownOrders) {
					delays = append(delays, (<-answered).Sub(sent))
					waiting--
				}
			}
			s.Stop() // which answers the rest
			for range started - len(delays) {
				<-answered
			}
			slices.Sort(delays)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(delays[len(delays)*99/100].Seconds()*1000, "p99-ms")
		})
	}
}
