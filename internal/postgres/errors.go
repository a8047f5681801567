package postgres

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// The SQLSTATEs that the write path expects.
const (
	SerializationFailure = "40001"
	DeadlockDetected     = "40P01"
	LockNotAvailable     = "55P03"
	UniqueViolation      = "23505"
	ForeignKeyViolation  = "23503"

	readOnlyTransaction = "25006"
	idleTooLong         = "25P03"
)

// SQLState returns the code of an error from PostgreSQL, or "".
func SQLState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// Violates reports whether err is the violation of this constraint.
func Violates(err error, constraint string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.ConstraintName == constraint
}

// NoRows reports whether a query for one row found none.
func NoRows(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// Unavailable reports whether err means that the database did not answer, or
// cannot work just now. The same request may succeed later.
func Unavailable(err error) bool {
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting {
		return true
	}
	return interrupted(err) || disconnected(err)
}

func interrupted(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || pgconn.Timeout(err)
}

func disconnected(err error) bool {
	if state := SQLState(err); state != "" {
		// Classes: connection exception, insufficient resources, operator intervention.
		return state[:2] == "08" || state[:2] == "53" || state[:2] == "57" || state == readOnlyTransaction || state == idleTooLong
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// observe passes err through. A lost connection mostly means a restart or a
// failover, so the idle ones are dropped too, before each fails a request.
func (d *DB) observe(err error) error {
	if err != nil && !interrupted(err) && disconnected(err) {
		d.pool.Reset()
	}
	return err
}
