package postgres

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// The SQLSTATEs that the write path expects.
const (
	SerializationFailure = "40001"
	DeadlockDetected     = "40P01"
	LockNotAvailable     = "55P03"
	ReadOnlyTransaction  = "25006"
	NotSupported         = "0A000"

	// check_assumptions, in the migrations, raises these.
	SchemaTooNew  = "OL001"
	SchemaAltered = "OL002"
	// TooFewRows ends a transaction whose write missed what Tx.Expecting had counted on.
	TooFewRows = "OL003"

	queryCanceled      = "57014"
	transactionTimeout = "25P04"
)

// Classes of SQLSTATE, which are a code's first two characters.
const (
	connectionException   = "08"
	syntaxOrAccess        = "42"
	dataException         = "22"
	integrityViolation    = "23"
	plpgsqlError          = "P0"
	insufficientResources = "53"
	operatorIntervention  = "57"
	systemError           = "58"
	internalError         = "XX"
)

var errCommitUnanswered = errors.New("the outcome of COMMIT is unknown")

// refusal returns the error with which PostgreSQL refused a statement, or nil.
// An error that ends the session is no refusal, whatever its code: it may have
// come after the commit.
func refusal(err error) *pgconn.PgError {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || fatal(failure) || errors.Is(err, errCommitUnanswered) {
		return nil
	}
	return failure
}

// fatal reports whether an error ends the session. Poolers send only the
// severity that PostgreSQL would translate.
func fatal(failure *pgconn.PgError) bool {
	severity := cmp.Or(failure.SeverityUnlocalized, failure.Severity)
	return strings.EqualFold(severity, "FATAL") || strings.EqualFold(severity, "PANIC")
}

// SQLState returns the code with which PostgreSQL refused a statement. It is ""
// for any other error, and so for every FATAL and PANIC.
func SQLState(err error) string {
	if failure := refusal(err); failure != nil {
		return failure.Code
	}
	return ""
}

func inClass(err error, classes ...string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(SQLState(err), class) })
}

// Violates reports whether err is the violation of this constraint.
func Violates(err error, constraint string) bool {
	failure := refusal(err)
	return failure != nil && failure.ConstraintName == constraint
}

// Raised reports whether err comes from a RAISE in a function, other than that for TooFewRows.
func Raised(err error) bool {
	failure := refusal(err)
	return failure != nil && failure.Routine == "exec_stmt_raise" && failure.Code != TooFewRows
}

// Rejection returns what the database objected to, if err comes from a constraint, a column's
// type, a trigger's RAISE, a policy or a rule. It leaves out the detail, which can quote other rows.
func Rejection(err error) (reason string, rejected bool) {
	failure := refusal(err)
	if failure == nil {
		return "", false
	}
	byPolicy, byRule := failure.Routine == "ExecWithCheckOptions", failure.Code == NotSupported && strings.HasPrefix(failure.File, "rewrite")
	if !Raised(err) && !byPolicy && !byRule && !inClass(err, dataException, integrityViolation, plpgsqlError) {
		return "", false
	}
	if !strings.Contains(failure.Message, failure.ConstraintName) {
		return failure.Message + " (" + failure.ConstraintName + ")", true
	}
	return failure.Message, true
}

// NoRows reports whether a query for one row found none.
func NoRows(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// Unavailable reports whether err means that the database did not answer, or
// cannot work just now. The same request may succeed later.
func Unavailable(err error) bool {
	return OutcomeUnknown(err) || unreachable(err) || TimedOut(err) ||
		SQLState(err) == ReadOnlyTransaction || inClass(err, insufficientResources)
}

// OutcomeUnknown reports whether the work that failed with err may have
// committed. Such work must never be run again.
func OutcomeUnknown(err error) bool {
	return err != nil && !unreachable(err) && (interrupted(err) || disconnected(err))
}

// TimedOut reports whether the database rolled the work back at one of its own
// limits, statement_timeout and transaction_timeout, or at an operator's wish.
func TimedOut(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || errors.Is(err, errCommitUnanswered) {
		return false
	}
	// The second ends the session, but no COMMIT had been sent.
	return SQLState(err) == queryCanceled || failure.Code == transactionTimeout
}

// unreachable reports whether no connection could be made, so that nothing was sent.
func unreachable(err error) bool {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return connecting
}

func interrupted(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || pgconn.Timeout(err)
}

func disconnected(err error) bool {
	if TimedOut(err) {
		return false
	}
	if refusal(err) != nil {
		return inClass(err, connectionException, operatorIntervention)
	}
	_, sessionEnded := errors.AsType[*pgconn.PgError](err)
	_, network := errors.AsType[net.Error](err)
	return sessionEnded || network || errors.Is(err, errCommitUnanswered) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// observe passes err through. A lost connection mostly means a restart or a
// failover, so the idle ones are dropped too, before each fails a request. They
// are also dropped when they are read-only, since only new ones can find a new
// primary, or see that the database takes writes again.
func (d *DB) observe(err error) error {
	if err != nil && !interrupted(err) && (disconnected(err) || SQLState(err) == ReadOnlyTransaction) {
		d.pool.Reset()
	}
	if _, describing := errors.AsType[pgx.ErrPreprocessingBatch](err); describing && inClass(err, syntaxOrAccess) {
		d.sessions.shadowed.Store(d.sessions.pooled.Load())
	}
	return err
}
