package apitest

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Exec runs SQL as a script would, and commits it. Without arguments it may
// hold several statements.
func (e *Env) Exec(sql string, args ...any) {
	e.t.Helper()
	_, err := e.pool.Exec(e.t.Context(), sql, args...)
	must(e.t, err)
}

// Scalar returns the one value that a query yields.
func Scalar[T any](e *Env, sql string, args ...any) (value T) {
	e.t.Helper()
	must(e.t, e.pool.QueryRow(e.t.Context(), sql, args...).Scan(&value))
	return value
}

// Conn opens a connection of the caller's own, which the end of the test closes.
func (e *Env) Conn() *pgx.Conn {
	e.t.Helper()
	conn, err := pgx.Connect(e.t.Context(), e.DatabaseURL)
	must(e.t, err)
	e.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Held is an open transaction, whose locks make requests wait.
type Held struct {
	Tx pgx.Tx
	e  *Env
}

// Hold runs SQL in a new transaction and leaves that open.
func (e *Env) Hold(sql string, args ...any) *Held {
	e.t.Helper()
	tx, err := e.Conn().Begin(e.t.Context())
	must(e.t, err)
	held := &Held{Tx: tx, e: e}
	held.Exec(sql, args...)
	return held
}

// Exec runs more SQL in the transaction.
func (h *Held) Exec(sql string, args ...any) {
	h.e.t.Helper()
	_, err := h.Tx.Exec(h.e.t.Context(), sql, args...)
	must(h.e.t, err)
}

// Commit ends the transaction and keeps its changes.
func (h *Held) Commit() {
	h.e.t.Helper()
	must(h.e.t, h.Tx.Commit(h.e.t.Context()))
}

// Rollback ends the transaction and drops its changes.
func (h *Held) Rollback() {
	h.e.t.Helper()
	must(h.e.t, h.Tx.Rollback(h.e.t.Context()))
}

// WaitBlocked returns once at least n of this database's backends wait for a lock.
// The brief wait of a shared transaction, which gives up its place in the queue, does not count.
func (e *Env) WaitBlocked(n int) {
	e.t.Helper()
	Eventually(e.t, fmt.Sprintf("%d backends to wait for a lock", n), func() bool {
		return n <= Scalar[int](e, `SELECT count(*) FROM pg_stat_activity JOIN pg_locks USING (pid)
			WHERE datname = current_database() AND NOT granted AND waitstart < clock_timestamp() - interval '10 ms'`)
	})
}

func (e *Env) checkDrift() {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	e.pool.Reset() // the test may have terminated the database's backends
	rows, _ := e.pool.Query(ctx, "SELECT * FROM orderlock_drift")
	drifted, err := pgx.CollectRows(rows, pgx.RowToMap)
	if err != nil {
		e.t.Errorf("reading orderlock_drift: %v", err)
	} else if len(drifted) > 0 {
		e.t.Errorf("these aggregates differ from their latest revision: %v", drifted)
	}
}
