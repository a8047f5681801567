package orderlock

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// ErrAlreadyApplied is the answer to an Update whose [Key] belongs to a write that has been applied.
var ErrAlreadyApplied = errors.New("orderlock: a write with this key has already been applied")

const (
	firstConflictDelay = 20 * time.Millisecond
	maxConflictDelay   = time.Second
)

// Update reads an aggregate, and saves the patch that edit computes from it. If
// someone else wrote first, it calls edit again on their version, so edit should
// do nothing but compute. An error from edit ends the update and is returned as it is.
//
// At most one patch is applied. After [Config.UpdateAttempts] conflicts, Update
// returns the last [*ConflictError]. After an [*UnknownOutcomeError], call it
// again with that error's key: it applies the update if the first call did not,
// and otherwise returns the first answer or [ErrAlreadyApplied].
func (c Collection[T, C, P]) Update(ctx context.Context, id int64, edit func(current T) (P, error), options ...Option) (*Loaded[T, P], error) {
	current, err := c.Get(ctx, id, options...)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		patch, err := edit(current.Value)
		if err != nil {
			return nil, err
		}
		saved, err := current.Save(ctx, patch, options...)
		if Code(err) == api.ProblemCodeIdempotencyKeyReused {
			return nil, ErrAlreadyApplied
		}
		conflict, ok := errors.AsType[*ConflictError[T, P]](err)
		if !ok {
			return saved, err
		}
		if attempt >= c.route.sender.config.UpdateAttempts {
			// The patch was computed from an older version, so it must not be merged.
			conflict.Mergeable, conflict.redo = false, nil
			return nil, conflict
		}
		if err := sleep(ctx, conflictDelay(attempt, c.route.sender.config.MaxDelay)); err != nil {
			return nil, err
		}
		current = conflict.Current
	}
}

// conflictDelay backs off with jitter after every second conflict. The version
// in a conflict goes stale during a pause, so the attempt after a pause often
// only fetches a fresh one, and the next must follow at once to have a chance.
func conflictDelay(attempt int, maxDelay time.Duration) time.Duration {
	if attempt%2 == 1 {
		return 0
	}
	ceiling := min(firstConflictDelay<<min(attempt/2-1, 16), maxConflictDelay)
	return min(rand.N(ceiling), maxDelay)
}
