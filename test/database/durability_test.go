package database_test

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/pgcluster"
)

// Each step is followed by a crash of its own, because a later flush would save it too.
func TestAcknowledgedWritesSurviveACrashWithSynchronousCommitOff(t *testing.T) {
	t.Parallel()
	// Nothing but a commit writes the log within these delays.
	c := pgcluster.New(t, "synchronous_commit = off", "wal_writer_delay = 10s", "bgwriter_lru_maxpages = 0", "fsync = off")
	crash := func() *apitest.Env {
		c.Primary().Crash()
		c.Primary().Start()
		return apitest.On(t, c.URL())
	}
	e := apitest.On(t, c.URL())

	e.Run("migrate")
	wantCount(t, crash(), 0, "orderlock_drift")

	e.Token("clerk-a", "writer")
	wantCount(t, crash(), 1, "api_keys")

	s := e.Serve()
	for range 3 {
		s.As("clerk-a").Post("/orders", apitest.Order(1)).Want(201)
	}
	wantCount(t, crash(), 3, "orders")

	// fsync matters only if the machine goes down, and only its owner can turn it on.
	s.WaitLog("PostgreSQL runs with fsync off, so a crash of its machine can lose acknowledged writes")
	s.Stop()

	e.Run("keys", "revoke", "clerk-a")
	wantCount(t, crash(), 1, "api_keys WHERE revoked_at IS NOT NULL")
}
