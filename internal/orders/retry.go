package orders

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

const (
	maxSerializationRetries = 200
	maxConstraintRetries    = 3
)

// retrying runs a transaction again while it fails for a reason that passes.
//
// A lost race has two signals. At READ COMMITTED the conditional UPDATE matches
// no row, and at the higher levels PostgreSQL raises 40001. Both lead here, to
// a new attempt that loads again. If the version has moved, that attempt answers
// 412, so an overwrite is never retried. If not, the precondition still holds.
func (s *Service) retrying(ctx context.Context, deadline time.Time, attempt func() error) error {
	for tries := 1; ; tries++ {
		err := attempt()
		var pause time.Duration
		switch state := postgres.SQLState(err); {
		case postgres.OutcomeUnknown(err):
			return err // It may have committed, so it must not run again.

		case postgres.TimedOut(err):
			s.log.WarnContext(ctx, "the database cancelled a transaction", "error", err)
			return problem.New(problem.Busy, "The database cancelled this request at its own time limit,"+
				" perhaps while another transaction held a lock. Nothing was written; try again.")

		case state == postgres.LockNotAvailable:
			if time.Now().After(deadline) {
				return errBusy()
			}
			pause = min(time.Duration(tries)*20*time.Millisecond, 250*time.Millisecond, time.Until(deadline))

		case state == postgres.SerializationFailure, state == postgres.DeadlockDetected, errors.Is(err, errMissed):
			if tries > maxSerializationRetries || time.Since(deadline) > answerTimeout {
				return problem.New(problem.SerializationFailure,
					"The database kept aborting this write because of others that ran beside it. Nothing was written; resend it unchanged.")
			}
			pause = min(time.Duration(tries-1)*time.Millisecond, 10*time.Millisecond)

		case postgres.Violates(err, receiptsKey):
			return errRepeated

		case state == postgres.UniqueViolation, state == postgres.ForeignKeyViolation:
			// The next attempt's checkLinks sees the winner, and names it.
			if tries > maxConstraintRetries {
				return problem.New(problem.RuleViolation, "Other requests keep changing the customer or the reference that this write needs.")
			}

		default:
			return err
		}
		s.noteRetry(ctx, err)
		if err := sleep(ctx, rand.N(max(pause, 1))); err != nil {
			return err
		}
	}
}

func errBusy() error {
	return problem.New(problem.Busy, "Another transaction still holds a lock that this request needs. Nothing was written; try again.")
}

func (s *Service) noteRetry(ctx context.Context, cause error) {
	s.metrics.Retries.WithLabelValues(postgres.SQLState(cause)).Inc()
	s.log.DebugContext(ctx, "retrying", "sqlstate", postgres.SQLState(cause))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
