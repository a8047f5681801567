//go:build deploy

// Package deploy tests Orderlock as operators run it: behind nginx and
// PgBouncer, through failovers and restores, and from its packages.
// `make test-deploy` runs it.
package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

type M = apitest.M

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

// sample returns a file from deploy/, with each old text replaced by a new one.
func sample(t *testing.T, name string, oldNew ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(apitest.Root(), "deploy", name))
	if err != nil {
		t.Fatal(err)
	}
	// A missed address would leave the test talking to someone else's server.
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(string(text), oldNew[i]) {
			t.Fatalf("%s no longer holds %q", name, oldNew[i])
		}
	}
	return strings.NewReplacer(oldNew...).Replace(string(text))
}

func pg18Home(t *testing.T) string {
	t.Helper()
	home := os.Getenv("PG18_HOME")
	if home == "" {
		t.Fatal("set PG18_HOME to an installation of PostgreSQL 18, as `make test-deploy` does")
	}
	return home
}

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

// freshClone holds what is committed, and so shows a file that was never added.
func freshClone(t *testing.T) string {
	t.Helper()
	clone := t.TempDir()
	run(t, clone, "git", "clone", "--quiet", "--depth=1", "file://"+apitest.Root(), ".")
	return clone
}

// printed runs a program with these settings, and returns its standard output.
func printed(t *testing.T, settings []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env, cmd.Stderr = slices.Concat(apitest.Command(t).Env, settings), t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return strings.TrimSpace(string(output))
}

func note(c *apitest.Client, path, tag, text string, options ...apitest.Option) *apitest.Response {
	return c.With(options...).Patch(path, M{"note": text}, apitest.IfMatch(tag))
}

func cursorNow(c *apitest.Client) string {
	return c.Get("/changes?after=now").Want(200).Str("next_cursor")
}

// awaitReady returns once each server answers from its database again.
func awaitReady(t *testing.T, servers ...*apitest.Server) {
	t.Helper()
	for _, s := range servers {
		apitest.Eventually(t, s.URL+" to be ready", func() bool {
			return s.Anonymous().Get("/readyz").Status == 200 && s.As("clerk-a").Get("/changes?after=now").Status == 200
		})
	}
}

// wantOneWinner sends 50 writes with one tag, spread over the clients.
func wantOneWinner(t *testing.T, clients ...*apitest.Client) {
	t.Helper()
	order := clients[0].Post("/orders", apitest.Order(2)).Want(201)
	tally := apitest.Tally(apitest.Together(t, 50, func(i int) *apitest.Response {
		return clients[i%len(clients)].Patch(order.Location(), M{"shipping": i + 1}, apitest.IfMatch(order.ETag()))
	}))
	if tally[200] != 1 || tally[412] != 49 {
		t.Errorf("the statuses are %v, want one 200 and 49 412", tally)
	}
}
