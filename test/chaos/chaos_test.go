//go:build chaos

// Package chaos_test works three servers and a replicated database through
// faults, and checks that no update is lost. docs/faults.md describes it.
package chaos_test

import (
	"flag"
	"log"
	"os"
	"runtime/debug"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/pgcluster"
)

var (
	operations = flag.Int("ops", 20_000, "run at least this many operations")
	faults     = flag.Int("faults", 10, "inject this many faults; the first 9 include every kind")
	clients    = flag.Int("clients", 48, "run this many clients at once")
	seed       = flag.Uint64("seed", 1, "seed the faults and the clients' choices")
)

func TestMain(m *testing.M) {
	// The harness builds the server of the module that it runs in.
	if err := os.Chdir("../.."); err != nil {
		log.Fatal(err)
	}
	debug.SetGCPercent(300) // the clients share the processors with what they test
	os.Exit(apitest.Main(m))
}

func TestNoUpdateIsLostUnderFaults(t *testing.T) {
	t.Run("plain tables", func(t *testing.T) {
		s := newSite(t, reachesReceiver)
		hook := newReceiver(t, s)
		runThroughFaults(t, s, func(e *evidence) {
			s.checkChained(t)
			hook.check(t, s, e)
		})
	})
	t.Run("extended tables", func(t *testing.T) {
		s := newSite(t)
		s.Exec(ownersExtensions)
		runThroughFaults(t, s, func(e *evidence) { e.checkExtensions(t, s.Conn()) })
	})
}

func runThroughFaults(t *testing.T, s *site, checkMore func(*evidence)) {
	t.Helper()
	s.cluster.AddStandby(pgcluster.Synchronous)
	p := plan{clients: *clients, desks: *clients * 3 / 2, operations: *operations, faults: schedule(seeded(-3), *faults)}
	e := p.run(t, s)
	e.check()
	checkMore(e)
	report(t, p, e)
	for check, findings := range e.findings {
		t.Errorf("%s: %d findings, beginning with %q", check, len(findings), findings[:min(len(findings), 5)])
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
