//go:build deploy

package deploy

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/pgcluster"
)

// pgbouncer starts the sample configuration in front of the cluster, and returns
// a plain URL that leads through it.
func pgbouncer(t *testing.T, c *pgcluster.Cluster) string {
	t.Helper()
	dir, port := pgcluster.Dir(t), pgcluster.FreePort(t)
	_, primaryPort, _ := strings.Cut(c.Primary().Addr(), ":")
	users := pgcluster.WriteFile(t, dir, "userlist.txt", fmt.Sprintf("%q %q\n", "postgres", c.Password))
	config := sample(t, "pgbouncer.ini", "5432", primaryPort, "6432", strconv.Itoa(port), "/etc/pgbouncer/userlist.txt", users)
	// Taking backends in turn exposes any state that is left on one.
	config += "server_round_robin = 1\n"
	pgcluster.StartDaemon(t, pgcluster.Loopback(port), "pgbouncer", pgcluster.WriteFile(t, dir, "pgbouncer.ini", config))
	return c.URLVia(pgcluster.Loopback(port))
}

func TestPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	c := pgcluster.New(t)
	pooled := apitest.DatabaseURL(pgbouncer(t, c))
	env := apitest.On(t, c.URL())
	levels := []string{"read-committed", "repeatable-read", "serializable"}
	// They start at once, and so migrate the empty database through the pooler.
	servers := apitest.Together(t, len(levels), func(i int) *apitest.Server { return env.Serve(pooled, apitest.Isolation(levels[i])) })

	wantOneWinner(t, servers[0].As("clerk-a"), servers[1].As("clerk-a"), servers[2].As("clerk-a"))
	// Between them these pages use merges, keys, leases, transactions, batches, statements and the feed.
	for i, page := range []string{"docs/conflicts.md", "docs/patterns.md", "docs/feed.md"} {
		servers[i].RunPage(page)
	}
	for _, s := range servers {
		if failures := s.Log.Find("background work failed, and will be tried again"); len(failures) > 0 {
			t.Errorf("background work failed: %v", failures)
		}
	}

	c.Primary().Crash()
	servers[0].Anonymous().Get("/readyz").Want(503, "unavailable")
	c.Primary().Start()
	awaitReady(t, servers...)
	servers[0].As("clerk-a").Post("/orders", apitest.Order(1)).Want(201)
}
