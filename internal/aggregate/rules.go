package aggregate

// Rules are what a kind demands of its aggregates, beyond what each member's type does.
type Rules interface {
	// Derive fills in the members that follow from the others.
	Derive()
	// CheckStep refuses a single edit that may not follow before.
	CheckStep(before Aggregate) error
	// CheckResult refuses a broken invariant, unless it was as bad in start. It
	// runs once, after the last of a transaction's edits.
	// waived lists those of the kind's Waivers that the caller has asked for.
	CheckResult(start Aggregate, waived []string) error
	// CheckDelete refuses if the aggregate must stay.
	CheckDelete() error
	// Waivers names the rules that a write may ask to be let off, as boolean parameters.
	Waivers() []string
	// RefuseAddition says why a write that only adds to a list still needs If-Match, or
	// returns "". result works out what the write would lead to, which is nil if it is invalid.
	RefuseAddition(list string, result func() Aggregate) string
}

// MergeRules say when edits to different paths still cannot be combined.
type MergeRules interface {
	// Decisions lists the decisions that a change takes part in.
	Decisions(c Change) []Decision
	// Caveat says what else a choice for a change in conflict decides, or returns "".
	Caveat(c Change, theirs, yours Aggregate) string
	// Reconcile returns the result of a merge, made consistent where one member
	// gives others their meaning. It fails if the choices cannot all hold.
	Reconcile(sides Sides) (Aggregate, error)
}

// Decision ties a choice to the facts on which it rests. Edits to different paths
// conflict when one makes the choice and the other changes those facts: whoever
// closed a ticket had not seen the new comment.
type Decision struct {
	// Name is what the two sides have in common.
	Name string
	// Decides tells the two sides apart: they conflict if this differs.
	Decides bool
	// Reason says why, for the person who must choose.
	Reason string
}

// Sides are the versions that went into a merge, and what a person chose.
type Sides struct {
	Base, Theirs, Yours, Merged Aggregate
	// Chosen holds, for each path that was in conflict, Theirs or Yours.
	Chosen map[string]Aggregate
}

// NoRules allows everything. A kind embeds it, and writes the methods that it needs.
type NoRules struct{}

// Derive implements Rules.
func (NoRules) Derive() {}

// CheckStep implements Rules.
func (NoRules) CheckStep(Aggregate) error { return nil }

// CheckResult implements Rules.
func (NoRules) CheckResult(Aggregate, []string) error { return nil }

// CheckDelete implements Rules.
func (NoRules) CheckDelete() error { return nil }

// Waivers implements Rules.
func (NoRules) Waivers() []string { return nil }

// RefuseAddition implements Rules.
func (NoRules) RefuseAddition(string, func() Aggregate) string { return "" }

// Decisions implements MergeRules.
func (NoRules) Decisions(Change) []Decision { return nil }

// Caveat implements MergeRules.
func (NoRules) Caveat(Change, Aggregate, Aggregate) string { return "" }

// Reconcile implements MergeRules.
func (NoRules) Reconcile(sides Sides) (Aggregate, error) { return sides.Merged, nil }
