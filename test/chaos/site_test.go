//go:build chaos

package chaos_test

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/pgcluster"
)

var levels = [...]string{"read-committed", "repeatable-read", "serializable"}

// site is a deployment: a server at each isolation level, each with its own relay to the database.
type site struct {
	*apitest.Env
	cluster *pgcluster.Cluster
	primary atomic.Pointer[string]
	token   string
	options []apitest.ServeOption
	relays  [len(levels)]*relay
	servers [len(levels)]atomic.Pointer[apitest.Server] // nil while it is down
}

func newSite(t *testing.T, options ...apitest.ServeOption) *site {
	t.Helper()
	// Frequent checkpoints keep recovery short, however long the run.
	s := &site{cluster: pgcluster.New(t, "checkpoint_timeout = 30s"), options: options}
	s.followPrimary()
	s.Env = apitest.On(t, s.cluster.URL())
	for i := range levels {
		s.relays[i] = newRelay(t, func() string { return *s.primary.Load() })
		s.start(i)
	}
	s.token = s.Token("chaos", "writer", "--delegate")
	return s
}

func (s *site) followPrimary() { s.primary.Store(new(s.cluster.Primary().Addr())) }

func (s *site) start(i int) {
	own := []apitest.ServeOption{apitest.Isolation(levels[i]), apitest.DatabaseURL(s.cluster.URLVia(s.relays[i].address))}
	s.servers[i].Store(s.Serve(append(own, s.options...)...))
}

// serverFor stands in for a load balancer that mostly keeps a client at its home. At most one server is down at a time.
func (s *site) serverFor(home int) string {
	for {
		i := home
		if rand.IntN(10) == 0 {
			i = rand.IntN(len(levels))
		}
		if server := s.servers[i].Load(); server != nil {
			return server.URL
		}
	}
}

// settle waits out the writes that clients gave up on, so that the revisions are final.
func (s *site) settle(t *testing.T) {
	t.Helper()
	for i := range levels {
		s.servers[i].Swap(nil).Stop()
	}
	conn := s.Conn()
	apitest.Eventually(t, "the last transactions to end", func() (idle bool) {
		must(t, conn.QueryRow(t.Context(), `SELECT count(*) = 0 FROM pg_stat_activity
			WHERE backend_type = 'client backend' AND xact_start IS NOT NULL AND pid <> pg_backend_pid()`).Scan(&idle))
		return idle
	})
	s.start(0)
}

// checkChained fails a run in which no two versions of an order were committed together.
func (s *site) checkChained(t *testing.T) {
	t.Helper()
	var count int
	must(t, s.Conn().QueryRow(t.Context(), "SELECT count(*) - count(DISTINCT (id, xmin::text)) FROM revisions").Scan(&count))
	if t.Logf("%d revisions shared a commit with the version before them", count); count == 0 {
		t.Error("no writes were chained")
	}
}
