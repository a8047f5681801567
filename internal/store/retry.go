package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/orderlock/orderlock/internal/background"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

// ErrLostRace says that an aggregate is no longer the version that a write was decided on.
var ErrLostRace = errors.New("another write came first")

// CheckMatched maps the outcome of a conditional UPDATE. A lost race has two signals: at
// READ COMMITTED the statement matches no row, and at the higher levels it fails with 40001.
// Where the commit was sent along with it, the database has counted the rows.
func CheckMatched(rows int, err error) error {
	state := postgres.SQLState(err)
	if err == nil && rows == 0 || state == postgres.TooFewRows || state == postgres.SerializationFailure { // 40001
		return errors.Join(ErrLostRace, err)
	}
	return err
}

const (
	maxSerializationRetries = 200
	maxConstraintRetries    = 3
)

// retrying runs a transaction again while it fails for a reason that passes. Each
// attempt loads again. If a version has moved, that attempt answers 412, so an
// overwrite is never retried. If not, the precondition still holds.
func (s *Store) retrying(ctx context.Context, deadline time.Time, attempt func() error) error {
	for tries := 1; ; tries++ {
		err := attempt()
		pause, final := s.afterAttempt(ctx, err, tries, deadline)
		if err == nil || final != nil {
			return final
		}
		s.NoteRetry(ctx, err)
		if err := background.Sleep(ctx, rand.N(max(pause, 1))); err != nil {
			return err
		}
	}
}

// afterAttempt returns either how long to pause before the next attempt, or the error to end with.
func (s *Store) afterAttempt(ctx context.Context, err error, tries int, deadline time.Time) (time.Duration, error) {
	switch state := postgres.SQLState(err); {
	case err == nil, postgres.OutcomeUnknown(err):
		return 0, err // It may have committed, so it must not run again.

	case postgres.TimedOut(err):
		s.Log.WarnContext(ctx, "the database cancelled a transaction", "error", err)
		return 0, problem.New(problem.Busy, "The database cancelled this request at its own time limit,"+
			" perhaps while another transaction held a lock. Nothing was written; try again.")

	case state == postgres.LockNotAvailable && !postgres.Raised(err):
		if time.Now().After(deadline) {
			return 0, problem.LockHeld()
		}
		return min(time.Duration(tries)*20*time.Millisecond, 250*time.Millisecond, time.Until(deadline)), nil

	case state == postgres.SerializationFailure, state == postgres.DeadlockDetected, errors.Is(err, errSchemaAltered):
		if tries > maxSerializationRetries || time.Since(deadline) > AnswerTimeout {
			return 0, problem.New(problem.SerializationFailure,
				"The database kept aborting this write because of others that ran beside it. Nothing was written; resend it unchanged.")
		}
		return min(time.Duration(tries-1)*time.Millisecond, 10*time.Millisecond), nil

	case state == postgres.TooFewRows && tries <= maxConstraintRetries:
		_, err := s.inspectSchema(ctx) // under its lock, only a new trigger can have kept a row from being written
		return 0, err

	case state == postgres.LockNotAvailable:
		reason, _ := postgres.Rejection(err)
		return 0, problem.New(problem.Busy, "A trigger in the database could not do its part of this write: %s. Nothing was written.", reason)

	case tries <= maxConstraintRetries && s.lostRaceForConstraint(err):
		return 0, nil
	}
	if reason, rejected := postgres.Rejection(err); rejected {
		return 0, RefusedByDatabase("The database refused this write: %s.", strings.TrimSuffix(reason, "."))
	}
	return 0, err
}

func (s *Store) lostRaceForConstraint(err error) bool {
	return slices.ContainsFunc(s.tables, func(t *Table) bool {
		return slices.ContainsFunc(t.Enforced, func(name string) bool { return postgres.Violates(err, name) })
	})
}

// NoteRetry counts and logs a transaction that was rolled back, and will run again.
func (s *Store) NoteRetry(ctx context.Context, cause error) {
	s.Metrics.Retries.WithLabelValues(postgres.SQLState(cause)).Inc()
	s.Log.DebugContext(ctx, "retrying", "sqlstate", postgres.SQLState(cause))
}
