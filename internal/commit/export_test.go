package commit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

// Plan lets tests that import a kind, and so cannot be in this package, hold a plan.
type Plan = plan

// Decide is decide.
func Decide(s *store.Store, u *Unit, current store.States) (*Plan, error) {
	return (&Committer{store: s}).decide(u, current)
}

// Changes gives the action, id and paths of each change that would be saved.
func (p *plan) Changes() (changes []string) {
	for _, ch := range p.changes {
		changes = append(changes, strings.TrimSpace(fmt.Sprintf("%s %d %s", ch.action(), ch.Key.ID, strings.Join(aggregate.Paths(ch.diff), " "))))
	}
	return changes
}

// NoOpsEndAtLoaded reports whether each write that saves nothing has the loaded version as its result.
func (p *plan) NoOpsEndAtLoaded() bool {
	return !slices.ContainsFunc(p.ofWrite, func(ch *change) bool { return !slices.Contains(p.changes, ch) && ch.result != ch.loaded.Snapshot })
}

// Turns is what decideInTurn has made of some units.
type Turns struct {
	// Verdicts has, for each unit, the versions that it ends at, the code of its refusal, or why it is not decided.
	Verdicts []string
	// Tables has the changes for the tables, each with its versions and the members that it writes.
	Tables []string
	// Rest is how many units must wait for another transaction.
	Rest int
}

// DecideInTurn is decideInTurn. If ordered is set, each unit must follow the one before it, as in a bulk.
func DecideInTurn(s *store.Store, units []*Unit, ordered bool, current store.States) Turns {
	calls := lists.Map(units, func(u *Unit) *call { return &call{unit: u} })
	for i := 1; ordered && i < len(calls); i++ {
		calls[i].after = calls[i-1]
	}
	sequence, rest := (&Committer{store: s}).decideInTurn(calls, current)
	return Turns{Verdicts: lists.Map(calls, (*call).describe), Tables: lists.Map(sequence.net, (*change).describe), Rest: len(rest)}
}

func (c *call) describe() string {
	switch {
	case c.verdict == undecided:
		return "undecided"
	case c.verdict == needsHistory:
		return "needs history"
	case c.refusal != nil:
		return string(problem.From(c.refusal).Code)
	}
	return strings.Join(lists.Map(c.plan.results(), func(s *aggregate.Snapshot) string { return fmt.Sprint("v", s.Tag.Version) }), " ")
}

func (ch *change) describe() string {
	e := ch.encoded
	text := fmt.Sprintf("%s %d: v%d+%d=v%d by %s", ch.action(), ch.Key.ID, ch.loaded.Tag.Version, e.steps, e.meta.Tag.Version, e.meta.ModifiedBy)
	if _, members, found := strings.Cut(e.root, `Z",`); found { // they follow the time of the stamp
		text += " " + strings.TrimSuffix(members, "}")
	}
	for _, list := range e.rows {
		text += fmt.Sprintf(", %s: %d added, %d edited, %d removed", list.Name, len(list.Added), len(list.Edited), len(list.Removed))
	}
	return text
}
