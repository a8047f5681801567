package apitest

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

// Env is one test's database, with the API keys that have been made in it.
type Env struct {
	DatabaseURL string

	t    testing.TB
	pool *pgxpool.Pool

	mu     sync.Mutex
	tokens map[string]string
}

// New returns a fresh, migrated database with no server on it yet.
func New(t testing.TB) *Env {
	t.Helper()
	return On(t, testdb.Migrated(t))
}

// On uses a given database, such as an empty one that a server will migrate.
// When the test ends, every aggregate in it must equal its latest revision.
func On(t testing.TB, databaseURL string) *Env {
	t.Helper()
	pool, err := pgxpool.New(t.Context(), databaseURL)
	must(t, err)
	e := &Env{DatabaseURL: databaseURL, t: t, pool: pool, tokens: map[string]string{}}
	t.Cleanup(pool.Close)
	t.Cleanup(e.checkDrift)
	return e
}

// Run runs a command of the binary on this database. It must succeed, and its
// standard output is returned without the final newline.
func (e *Env) Run(args ...string) string {
	e.t.Helper()
	var stderr strings.Builder
	cmd := Command(e.t, args...)
	cmd.Env, cmd.Stderr = append(cmd.Env, "DATABASE_URL="+e.DatabaseURL), &stderr
	out, err := cmd.Output()
	if err != nil {
		e.t.Fatalf("orderlock %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Token returns the token of the key with this name. The first call for a name
// creates the key, with that call's role and flags.
func (e *Env) Token(name, role string, flags ...string) string {
	e.t.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.tokens[name] == "" {
		db, err := postgres.Open(e.DatabaseURL)
		must(e.t, err)
		defer db.Close()
		e.tokens[name], err = auth.Create(e.t.Context(), db, auth.Key{Name: name, Role: auth.Role(role), Delegate: slices.Contains(flags, "--delegate")})
		must(e.t, err)
	}
	return e.tokens[name]
}
