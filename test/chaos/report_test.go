//go:build chaos

package chaos_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// tally counts operations by outcome.
type tally [turnedAway + 1]int

// report logs what the run did, and fails one that did too little to prove anything.
func report(t *testing.T, p plan, e *evidence) {
	t.Helper()
	injected := map[string]int{}
	for _, f := range p.faults {
		injected[f.name]++
	}
	byKind := map[string]tally{}
	var acknowledged, replayed, unknownApplied, unknownDropped int
	for _, o := range e.operations {
		for _, kind := range []string{o.kind, cmp.Or(o.via, "(alone)"), "all"} {
			counts := byKind[kind]
			counts[o.outcome]++
			byKind[kind] = counts
		}
		switch {
		case !o.writes() && o.kind != unkeyedCreate:
		case o.outcome == succeeded:
			if acknowledged++; o.replayed {
				replayed++
			}
		case o.outcome == unknown && len(e.made[o.actor]) > 0:
			unknownApplied++
		case o.outcome == unknown:
			unknownDropped++
		}
	}

	var table strings.Builder
	const row = "%-18v %9v %9v %9v %9v %9v %9v %9v\n"
	fmt.Fprintf(&table, row, "", "succeeded", "stale", "collided", "unlawful", "deleted", "locked", "unknown")
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		n := byKind[kind]
		fmt.Fprintf(&table, row, kind, n[succeeded], n[stale], n[collided], n[unlawful], n[gone], n[turnedAway], n[unknown])
		if n[succeeded] == 0 {
			t.Errorf("no %s succeeded", kind)
		}
	}
	t.Logf("seed %d: %d operations on %d orders, %d changes in the feed\n%s", *seed, len(e.operations), len(e.revisions), len(e.feed), &table)
	t.Logf("%d faults: %v", len(p.faults), injected)
	t.Logf("writes: %d acknowledged, %d of them by a replay; of the unknown, %d were applied and %d were not",
		acknowledged, replayed, unknownApplied, unknownDropped)
	t.Logf("the SDK sent %d bulks", e.sdkBulks.Load())
	if e.sdkBulks.Load() == 0 {
		t.Error("the SDK sent no bulk")
	}
	if byKind["all"][succeeded] < len(e.operations)/2 {
		t.Error("fewer than half of the operations succeeded")
	}
}
