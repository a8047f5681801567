package merge_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/merge"
	"github.com/orderlock/orderlock/internal/orders"
)

func TestEveryChangeIsKeptOrReported(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, theirs, yours := versions(t)
		result := merge.ThreeWay(base, theirs, yours, nil)

		want, mine := factsOf(theirs), factsOf(yours)
		for _, path := range mine.since(factsOf(base)) {
			if !slices.ContainsFunc(result.Conflicts, func(c merge.Conflict) bool {
				return path == c.Path || strings.HasPrefix(path, c.Path+"/")
			}) {
				want[path] = mine[path]
			}
		}
		got := factsOf(result.Merged)
		if wrong := got.since(want); len(wrong) > 0 {
			t.Fatalf("the merge is wrong at %v", wrong)
		}
		for _, path := range factsOf(theirs).since(factsOf(base)) {
			if got[path] != factsOf(theirs)[path] {
				t.Fatalf("their change to %s was lost", path)
			}
		}
	})
}

func TestConflictsAreExactlyThoseOfTheContract(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, theirs, yours := versions(t)
		want := collide(factsOf(base), factsOf(theirs), factsOf(yours))
		if !want && (moved(base, theirs) || moved(base, yours)) {
			return // facts do not hold the order of lines
		}
		if got := merge.ThreeWay(base, theirs, yours, nil).Conflicts; want != (len(got) > 0) {
			t.Fatalf("want a conflict: %v, got %+v", want, got)
		}
	})
}

func TestEditsWithoutConflictCommute(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, a, b := versions(t)
		ab, ba := merge.ThreeWay(base, a, b, nil), merge.ThreeWay(base, b, a, nil)
		if (len(ab.Conflicts) == 0) != (len(ba.Conflicts) == 0) {
			t.Fatalf("one way has the conflicts %+v, and the other %+v", ab.Conflicts, ba.Conflicts)
		}
		if len(ab.Conflicts) == 0 && (!maps.Equal(factsOf(ab.Merged), factsOf(ba.Merged)) ||
			!reflect.DeepEqual(ab.Merged.(*orders.Order).Totals, ba.Merged.(*orders.Order).Totals)) {
			t.Fatalf("one way gives %+v, and the other %+v", ab.Merged, ba.Merged)
		}
	})
}

func TestAMovedLineStaysWhereItWasPut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, theirs, yours := versions(t)
		result := merge.ThreeWay(base, theirs, yours, nil)
		for _, side := range []*orders.Order{theirs, yours} {
			if len(result.Conflicts) > 0 || !moved(base, side) {
				continue
			}
			for i, b := range side.Lines {
				for _, a := range side.Lines[:i] {
					if precedes(result.Merged.(*orders.Order), b, a) {
						t.Fatalf("%s no longer precedes %s", a.ID, b.ID)
					}
				}
			}
		}
	})
}

func TestResolutionsSettleEveryConflict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, theirs, yours := versions(t)
		open := merge.ThreeWay(base, theirs, yours, nil)
		side := rapid.SampledFrom([]merge.Side{merge.Yours, merge.Theirs}).Draw(t, "side")
		choices := map[string]merge.Side{}
		for _, c := range open.Conflicts {
			choices[c.Path] = side
		}
		settled := merge.ThreeWay(base, theirs, yours, choices)
		if len(settled.Conflicts) > 0 || len(settled.Resolved) != len(choices) {
			t.Fatalf("%v left %+v", choices, settled.Conflicts)
		}

		if theirs.Currency != yours.Currency {
			return // the choice then also decides the other amounts: see TestNoAmountChangesItsCurrency
		}
		got, want := factsOf(settled.Merged), factsOf(open.Merged)
		paths := got.since(want)
		if side == merge.Yours {
			want = factsOf(yours)
			paths = want.since(factsOf(base))
		}
		for _, path := range paths {
			if got[path] != want[path] {
				t.Fatalf("choosing %s made %s %q, want %q", side, path, got[path], want[path])
			}
		}
	})
}

// The versions are shared between requests through a cache.
func TestMergingLeavesItsInputsAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, theirs, yours := versions(t)
		before := []aggregate.Aggregate{deepCopy(base), deepCopy(theirs), deepCopy(yours)}
		merge.ThreeWay(base, theirs, yours, nil)
		if !reflect.DeepEqual(before, []aggregate.Aggregate{base, theirs, yours}) {
			t.Fatal("an input changed")
		}
	})
}
