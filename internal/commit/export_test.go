package commit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orderlock/orderlock/internal/aggregate"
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
