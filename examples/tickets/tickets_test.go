package main

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

type M = apitest.M

// serve runs the example twice on an empty database, the second time as after a restart.
func serve(t *testing.T) *apitest.Server {
	t.Helper()
	t.Parallel()
	env := apitest.On(t, testdb.Empty(t))
	var url string
	for range 2 {
		ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
		handler, err := start(ctx, env.DatabaseURL, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		t.Cleanup(stop)
		url = server.URL
	}
	return env.Foreign(url)
}

func at(loaded *apitest.Response) apitest.Option { return apitest.IfMatch(loaded.ETag()) }

func TestREADME(t *testing.T) {
	s := serve(t)
	apitest.RunPageWith(t, "examples/tickets/README.md", s.URL, "TICKETS="+s.URL, "DATABASE_URL="+s.DatabaseURL,
		"CLERK_A="+s.Token("clerk-a", "writer"), "CLERK_B="+s.Token("clerk-b", "writer"))
}

func TestOneWriterWinsEachTicket(t *testing.T) {
	a := serve(t).As("clerk-a")
	tickets := apitest.Together(t, 5, func(int) *apitest.Response { return a.Post("/tickets", M{"title": "new"}).Want(201) })
	answers := apitest.Together(t, 50, func(i int) *apitest.Response {
		return a.Patch(tickets[i%5].Location(), M{"title": fmt.Sprint(i)}, at(tickets[i%5]))
	})
	if got := apitest.Tally(answers); !maps.Equal(got, map[int]int{200: 5, 412: 45}) {
		t.Errorf("the statuses are %v", got)
	}
	a.Patch("/tickets/1", M{"title": "blind"}).Want(428)
	a.Get("/tickets?limit=2").Has("items.*.version", []int{2, 2})
	a.Get("/orders").Want(404)
}

func TestCommentsAndHistory(t *testing.T) {
	a := serve(t).As("clerk-a")
	first := a.Post("/tickets", M{"title": "t", "comments": []M{{"body": "one"}, {"body": "two"}}}).Want(201)
	path := first.Location()
	now := a.Patch(path+"/comments/"+first.Str("comments.0.id"), M{"body": "uno"}, at(first)).Want(200)
	now = a.Patch(path, M{"comments": []M{{"body": "three"}, {"body": "uno"}}}, at(now)).Want(200)
	for range 2 {
		now = a.Post(path+"/comments", M{"body": "four"}, apitest.Key("k")).Want(200)
	}
	a.Get(path).Has("comments.*.body", []string{"three", "uno", "four"}).Has("comments.1.id", first.Str("comments.0.id"))

	a.Delete(path, at(now)).Want(204)
	a.Get(path).Want(410)
	a.Get(path+"/revisions/1").Has("", first.Object())
	a.Get(path+"/revisions/4").Has("", now.Object())
	a.Get("/changes").Has("items.*.action", []string{"created", "updated", "updated", "updated", "deleted"})
}

func TestLeasesAndTransactions(t *testing.T) {
	s := serve(t)
	a, b := s.As("clerk-a"), s.As("clerk-b")
	leased, other := a.Post("/tickets", M{"title": "a"}).Want(201), a.Post("/tickets", M{"title": "b"}).Want(201)
	lease := a.Post(leased.Location()+"/leases", nil).Want(201).Has("ticket", leased.Object())
	closeBoth := func(token any) M {
		return M{"writes": []M{
			{"method": "PATCH", "path": other.Location(), "if_match": other.ETag(), "body": M{"status": "closed"}},
			{"method": "PATCH", "path": leased.Location(), "if_match": leased.ETag(), "lease_token": token, "body": M{"status": "closed"}},
		}}
	}
	b.Patch(leased.Location(), M{"title": "x"}, at(leased)).Want(423, "locked")
	b.Post("/transactions", closeBoth(nil)).Want(423, "locked").Has("index", 1)
	if _, err := s.Conn().Exec(t.Context(), "INSERT INTO comments (ticket_id, body) VALUES (1, 'script')"); err == nil {
		t.Error("a script wrote to a leased ticket")
	}
	a.Post("/transactions", closeBoth(lease.Str("token"))).Want(200).Has("results.*.body.version", []int{2, 2})
}
