// Package merge combines two edits of one version of an aggregate. It keeps
// every change of both sides, or reports the change as a conflict.
package merge

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/aggregate"
)

// Side is a person's choice for a conflicting path.
type Side string

// The sides. Yours is the caller's edit, and theirs what is stored now.
const (
	Yours  Side = "yours"
	Theirs Side = "theirs"
)

// Conflict is a change of yours that cannot be carried over unseen.
type Conflict struct {
	Path                string
	Base, Theirs, Yours jsontext.Value
	// With is the path of their change with which it collides.
	With   string
	Reason string
}

// Result is the outcome of a three-way merge.
type Result struct {
	// Merged is theirs, with every change of yours that is free of conflict or
	// was chosen.
	Merged aggregate.Aggregate
	// Changes leads from the base to theirs.
	Changes []aggregate.Change
	// Conflicts are still to be decided, and Resolved holds the paths that were.
	Conflicts []Conflict
	Resolved  map[string]bool
	// Contradiction is set, in place of Merged, if the choices cannot all hold.
	Contradiction error
}

// ThreeWay carries the changes between base and yours over to theirs. cameAndWent
// lists the paths of rows that neither base nor theirs has, but a version between them had.
func ThreeWay(base, theirs, yours aggregate.Aggregate, choices map[string]Side, cameAndWent ...string) Result {
	result := Result{Changes: aggregate.Diff(base, theirs), Resolved: map[string]bool{}}
	other := indexChanges(base, result.Changes, aggregate.Diff(base, yours))
	sides := aggregate.Sides{Base: base, Theirs: theirs, Yours: yours, Chosen: map[string]aggregate.Aggregate{}}

	result.Merged = aggregate.Carry(base, yours, theirs, func(c aggregate.Change) bool {
		conflict, found := other.conflictWith(c)
		if slices.Contains(cameAndWent, c.Path) {
			conflict, found = Conflict{Path: c.Path, Yours: c.To, Reason: "this " + c.List.RowName() + " was added before, and they have removed it since"}, true
		}
		choice, chosen := choices[c.Path]
		if !found {
			if chosen && other.shared[c.Path] {
				result.Resolved[c.Path] = true // as when a resolved merge is sent again
			}
			return !other.shared[c.Path]
		}
		if caveat := base.Caveat(c, theirs, yours); caveat != "" {
			conflict.Reason += "; " + caveat
		}
		if chosen {
			result.Resolved[c.Path], sides.Chosen[c.Path] = true, theirs
			if choice == Yours {
				sides.Chosen[c.Path] = yours
			}
		} else {
			result.Conflicts = append(result.Conflicts, conflict)
		}
		return choice == Yours
	})
	if len(result.Conflicts) == 0 {
		sides.Merged = result.Merged
		result.Merged, result.Contradiction = base.Reconcile(sides)
	}
	return result
}

// theirChanges answers, in constant time, what a change of yours runs into.
type theirChanges struct {
	rules  aggregate.MergeRules
	byPath map[string]*aggregate.Change
	byRow  map[string]*aggregate.Change
	// For each side of a decision, a change that takes it: one that you did
	// not make as well, if there is any.
	byDecision map[aggregate.Decision]*aggregate.Change
	// The paths that both sides changed to the same value.
	shared map[string]bool
	// The rows that only they added, by what a twin would have in common with them.
	twins map[twinKey]*aggregate.Change
}

// twinKey is a list, and a Change's Twin. With an empty twin it stands for a row
// that they added in place of one that both sides removed.
type twinKey struct{ list, twin string }

func indexChanges(rules aggregate.MergeRules, theirs, yours []aggregate.Change) *theirChanges {
	t := &theirChanges{
		rules:      rules,
		byPath:     make(map[string]*aggregate.Change, len(theirs)),
		byRow:      map[string]*aggregate.Change{},
		byDecision: map[aggregate.Decision]*aggregate.Change{},
		shared:     map[string]bool{},
	}
	for i, c := range theirs {
		t.byPath[c.Path] = &theirs[i]
		if c.Field != "" {
			t.byRow[c.Row] = &theirs[i]
		}
	}
	for _, c := range yours {
		if same := t.byPath[c.Path]; same != nil && (bytes.Equal(same.To, c.To) || orderedWithin(c, *same)) {
			t.shared[c.Path] = true
		}
	}
	for i, c := range theirs {
		for _, decision := range rules.Decisions(c) {
			if first := t.byDecision[decision]; first == nil || t.shared[first.Path] {
				t.byDecision[decision] = &theirs[i]
			}
		}
	}
	t.findTwins(theirs)
	return t
}

// orderedWithin reports whether a and b both reorder rows, and b keeps all of a's
// order while it places more rows. A merge that is sent again meets such a b.
func orderedWithin(a, b aggregate.Change) bool {
	inA, inB := a.ToIDs, b.ToIDs
	if inA == nil {
		return false
	}
	removed := map[uuid.UUID]bool{}
	for _, id := range b.FromIDs {
		removed[id] = true
	}
	for _, id := range inB {
		delete(removed, id)
	}
	for _, id := range inA {
		if removed[id] {
			continue
		}
		place := slices.Index(inB, id)
		if place < 0 {
			return false
		}
		inB = inB[place+1:]
	}
	return true
}

// findTwins notes the rows that an addition of yours would double. A row that is one
// value is removed and added when it is edited without its id, so if both sides did
// that to one row, their additions are twins however they differ.
func (t *theirChanges) findTwins(theirs []aggregate.Change) {
	t.twins = map[twinKey]*aggregate.Change{}
	bothRemoved := map[string]bool{}
	for i, c := range theirs { // removals come before additions
		switch {
		case t.shared[c.Path] && c.To == nil && c.Has(aggregate.WholeRows):
			bothRemoved[c.Member] = true
		case !t.shared[c.Path] && c.Twin != "":
			t.twins[twinKey{c.Member, c.Twin}] = &theirs[i]
			if bothRemoved[c.Member] {
				t.twins[twinKey{list: c.Member}] = &theirs[i]
			}
		}
	}
}

func (t *theirChanges) conflictWith(c aggregate.Change) (Conflict, bool) {
	conflict := func(with *aggregate.Change, theirs jsontext.Value, reason string) (Conflict, bool) {
		return Conflict{Path: c.Path, Base: c.From, Theirs: theirs, Yours: c.To, With: with.Path, Reason: reason}, true
	}
	shared := t.shared[c.Path]
	if same := t.byPath[c.Path]; same != nil && !shared && !orderedWithin(*same, c) {
		return conflict(same, same.To, "both sides changed it")
	}
	if removal := t.byPath[c.Row]; c.Field != "" && removal != nil {
		return conflict(removal, nil, "they removed the "+c.List.RowName()+" that you edited")
	}
	if edit := t.byRow[c.Path]; edit != nil {
		return conflict(edit, edit.Edited(), "they edited the "+c.List.RowName()+" that you removed")
	}
	if c.Twin != "" && !shared {
		if twin := cmp.Or(t.twins[twinKey{c.Member, c.Twin}], t.twins[twinKey{list: c.Member}]); twin != nil {
			return conflict(twin, twin.To, "they too added such a "+c.List.RowName()+"; theirs keeps that alone, and yours keeps both")
		}
	}

	current := c.From
	if shared {
		current = c.To
	}
	for _, decision := range t.rules.Decisions(c) {
		decision.Decides = !decision.Decides
		// If both sides made both changes, each knew of the other.
		if with := t.byDecision[decision]; with != nil && (!shared || !t.shared[with.Path]) {
			return conflict(with, current, decision.Reason)
		}
	}
	return Conflict{}, false
}
