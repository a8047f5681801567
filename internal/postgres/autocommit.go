package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orderlock/orderlock/internal/dbsqlc"
)

// autocommit implements sqlc's DBTX outside a transaction. A query goes out together
// with any settings that it needs, and PostgreSQL runs them as one transaction.
type autocommit struct {
	db *DB
	// searches says that each query is planned for its arguments.
	searches bool
}

func (a autocommit) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return commandTag(a.Query(ctx, sql, args...))
}

func (a autocommit) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	p, err := a.start(ctx, cancel)
	if err != nil {
		return nil, err
	}
	if a.searches {
		_ = dbsqlc.New(queue{p}).ConfigureSearch(ctx) // only queued
	}
	return p.Query(ctx, sql, args...)
}

// start returns the pipeline for one query. cancel is called when that has ended.
func (a autocommit) start(ctx context.Context, cancel context.CancelFunc) (*pipeline, error) {
	if err := a.db.sessions.learn(ctx, a.db.pool); err != nil {
		cancel()
		return nil, err
	}
	if a.db.sessions.shadowed.Load() {
		return a.startTransaction(ctx, cancel)
	}
	p := &pipeline{db: a.db, send: a.db.pool.SendBatch, done: func(err error) error {
		cancel()
		return err
	}}
	if a.db.sessions.pooled.Load() {
		// No function can change the level, since calling one starts the transaction.
		p.queued.Queue("SET transaction_isolation = 'read committed'")
	}
	a.db.sessions.overrideBehindPooler(ctx, p)
	return p, nil
}

// startTransaction is start for a query that needs an explicit transaction around it.
func (a autocommit) startTransaction(ctx context.Context, cancel context.CancelFunc) (*pipeline, error) {
	conn, err := a.db.pool.Acquire(ctx)
	if err != nil {
		cancel()
		return nil, err
	}
	tx, err := a.db.begin(ctx, conn, ReadCommitted)
	tx.done = func(err error) error {
		defer cancel()
		defer conn.Release()
		return a.db.end(ctx, conn, tx, err)
	}
	if err != nil {
		return nil, tx.done(err)
	}
	return tx, nil
}

func (a autocommit) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	rows, err := a.Query(ctx, sql, args...)
	return firstRow{rows, err}
}
