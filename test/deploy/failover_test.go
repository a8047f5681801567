//go:build deploy

package deploy

import (
	"net"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/pgcluster"
)

func TestAServerFollowsASynchronousFailoverAndBack(t *testing.T) {
	t.Parallel()
	c := pgcluster.New(t)
	s := apitest.On(t, c.URL()).Serve()
	a := s.As("clerk-a")
	order := a.Post("/orders", apitest.Order(1)).Want(201)
	path, tag, cursor := order.Location(), order.ETag(), cursorNow(a)

	for _, text := range []string{"there", "back"} {
		c.AddStandby(pgcluster.Synchronous)
		saved := note(a, path, tag, text, apitest.Key(text)).Want(200)
		c.Primary().Kill()
		a.Get(path).Want(503, "unavailable")
		c.Promote()
		awaitReady(t, s)

		a.Get(path).Want(200).Has("", saved.Get(""))
		note(a, path, tag, text, apitest.Key(text)).Want(200).Has("", saved.Get(""))
		tag = saved.ETag()
	}
	a.Get("/changes?after="+cursor).Want(200).Has("items.*.version", []int{2, 3})
}

func TestWhatAnAsynchronousFailoverLostIsRefused(t *testing.T) {
	t.Parallel()
	c := pgcluster.New(t)
	env := apitest.On(t, c.URL())
	// Each of these servers will remember the lost version, until its first request after the failover.
	first, second, third := env.Serve(), env.Serve(), env.Serve()
	a := first.As("clerk-a")
	order := a.Post("/orders", apitest.Order(1)).Want(201)
	path, keptCursor := order.Location(), cursorNow(a)

	c.AddStandby(pgcluster.Asynchronous)
	c.Standby().Stop()
	lost, lostCursor := note(a, path, order.ETag(), "lost").Want(200).ETag(), cursorNow(a)
	second.As("clerk-a").Get(path).Want(200).Has("note", "lost")
	third.As("clerk-a").Get(path).Want(200).Has("note", "lost")
	c.Promote()
	awaitReady(t, first, second, third)

	merge := M{"base_etag": lost, "patch": M{"shipping": 500}}
	wantRefused := func(a *apitest.Client) {
		note(a, path, lost, "built on sand").Want(412)
		note(a, path, lost, "lost").Want(412)
		a.Post(path+"/merge", merge).Want(412)
		a.Get(path, apitest.IfNoneMatch(lost)).Want(200)
		a.Get("/changes?after="+lostCursor).Want(410, "cursor_expired")
	}
	wantRefused(a)

	// Now the new history has a version 2 and a feed position of its own.
	current := note(a, path, order.ETag(), "kept").Want(200).Has("version", 2)
	wantRefused(second.As("clerk-a"))
	third.As("clerk-a").Post(path+"/merge", merge).Want(412)
	third.As("clerk-a").Get(path).Want(200).Has("", current.Get(""))
	a.Get("/changes?after="+keptCursor).Want(200).Has("items.*.etag", []string{current.ETag()})
}

func TestABareListOfHostsLeadsToThePrimary(t *testing.T) {
	t.Parallel()
	c := pgcluster.New(t)
	c.AddStandby(pgcluster.Asynchronous)
	// It completes the handshake of TCP and says nothing, like a frozen host.
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()

	url := c.URLVia(silent.Addr().String(), c.Standby().Addr(), c.Primary().Addr())
	s := apitest.On(t, c.URL()).Serve(apitest.DatabaseURL(url))
	awaitReady(t, s)
	a := s.As("clerk-a")
	apitest.Eventually(t, "a write", func() bool { return a.Post("/orders", apitest.Order(1), apitest.Key("once")).Status == 201 })
}
