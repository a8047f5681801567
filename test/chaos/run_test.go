//go:build chaos

package chaos_test

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// plan is one run. The seed fixes the faults and each client's choices, though not their timing.
type plan struct {
	clients, desks, operations int
	faults                     []fault
	// favourite, if set, gets half of all turns.
	favourite action
}

func seeded(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

// run works the site through the faults, and returns the evidence.
func (p plan) run(t *testing.T, s *site) *evidence {
	t.Helper()
	scripts, err := pgxpool.New(t.Context(), s.DatabaseURL)
	must(t, err)
	defer scripts.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w := &workload{
		history: &history{findings: map[string][]string{}}, ctx: ctx, site: s, scripts: scripts,
		transport: &http.Transport{MaxIdleConnsPerHost: 2 * p.clients}, desks: make([]atomic.Pointer[order], p.desks),
	}
	follower := &consumer{client: w.newClient(seeded(-1))}
	for i := range w.desks {
		if follower.create(i); w.desks[i].Load() == nil {
			t.Fatalf("cannot create an order: %v", w.findings)
		}
	}

	var enough atomic.Bool
	var clients sync.WaitGroup
	keep := func(doing func()) {
		clients.Go(func() {
			for !enough.Load() && ctx.Err() == nil {
				doing()
			}
		})
	}
	keep(func() { follower.next("1") })
	for i := range p.clients {
		c := w.newClient(seeded(i))
		keep(func() { c.turn(p.favourite) })
	}
	p.inject(t, w)
	enough.Store(true)
	// By now nothing is broken, so a request that is still unanswered after this never will be.
	watchdog := time.AfterFunc(time.Minute, cancel)
	clients.Wait()
	w.transport.CloseIdleConnections()
	s.settle(t)
	for more := true; more; {
		more = follower.next("0")
	}
	if w.transport.CloseIdleConnections(); !watchdog.Stop() {
		t.Error("the clients could not finish after the last fault")
	}
	return gather(t, w.history, s)
}

// inject spreads the faults over the operations, and returns when both are done.
func (p plan) inject(t *testing.T, w *workload) {
	t.Helper()
	r, share := seeded(-2), p.operations/(len(p.faults)+1)
	for i, f := range p.faults {
		// Even when the faults are behind, each must hit a system that is at work.
		w.reach(t, max((i+1)*share, w.length()+share/4))
		f.inject(w.site, r.IntN(len(levels)), time.Duration(100+r.IntN(300))*time.Millisecond)
		if done := i + 1; done%20 == 0 {
			t.Logf("%s: %d faults, %d operations", time.Now().Format(time.TimeOnly), done, w.length())
		}
	}
	w.reach(t, max(p.operations, w.length()+share/4))
}

func (h *history) reach(t *testing.T, operations int) {
	t.Helper()
	for done := h.length(); done < operations; done = h.length() {
		apitest.Eventually(t, "the clients to get on", func() bool { return h.length() > done })
	}
}
