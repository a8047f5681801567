package postgres

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/orderlock/orderlock/internal/tracing"
)

const commitTimeout = 10 * time.Second

// TxOptions says how to run a transaction.
type TxOptions struct {
	// Isolation is READ COMMITTED if empty.
	Isolation Isolation
	// LockTimeout bounds each wait for a lock. Zero tries once.
	LockTimeout time.Duration
}

var beginStatements = map[Isolation]string{
	"":             "BEGIN ISOLATION LEVEL READ COMMITTED",
	ReadCommitted:  "BEGIN ISOLATION LEVEL READ COMMITTED",
	RepeatableRead: "BEGIN ISOLATION LEVEL REPEATABLE READ",
	Serializable:   "BEGIN ISOLATION LEVEL SERIALIZABLE",
}

// Tx is a transaction. Its own queries run at once.
type Tx struct {
	Conn
	// Later only queues the statements that return no rows, to go out with the next
	// query or with the commit. It cannot tell how many rows they changed.
	Later Conn

	pipeline *pipeline
}

// Expecting is Later for a write that returns rows. Its caller gets none of them. Unless there
// are this many, the database ends the transaction with the SQLSTATE TooFewRows. So the
// statements that depend on the write, and the commit, can go out in the same round trip.
func (tx *Tx) Expecting(rows int) Conn { return newConn(expecting{tx.pipeline, rows}) }

// Flush sends the statements that are queued.
func (tx *Tx) Flush(ctx context.Context) error {
	_, err := tx.Exec(ctx, "SELECT")
	return err
}

// InTx runs work in a transaction, and commits unless work fails. After an error for
// which OutcomeUnknown is true, the transaction may have committed; after any other, it has not.
func (d *DB) InTx(ctx context.Context, options TxOptions, work func(*Tx) error) error {
	conn, err := d.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()

	p, err := d.begin(ctx, conn, options.Isolation)
	if err == nil {
		tx := &Tx{newConn(p), newConn(queue{p}), p}
		err = tx.Later.ConfigureTransaction(ctx, lockTimeoutSetting(options.LockTimeout))
		p.opening, p.prepared = p.queued.Len(), preparedOn(conn)
		if err = cmp.Or(err, work(tx)); err == nil {
			err = p.openBeforePreparing(ctx)
		}
	}
	if err = d.end(ctx, conn, p, err); SQLState(err) != "" {
		clear(p.prepared) // pgx forgets the statements of a batch that has failed
	}
	return err
}

// preparedOn returns the set that is kept with a connection for pipeline.prepared.
func preparedOn(conn *pgxpool.Conn) map[string]bool {
	const name = "prepared"
	data := conn.Conn().PgConn().CustomData()
	if data[name] == nil {
		data[name] = map[string]bool{}
	}
	return data[name].(map[string]bool)
}

// InSnapshot runs work that only reads, on the database as it is at the first query. Each query is planned for its arguments.
func (d *DB) InSnapshot(ctx context.Context, work func(Conn) error) error {
	return d.InTx(ctx, TxOptions{Isolation: RepeatableRead, LockTimeout: queryTimeout}, func(tx *Tx) error {
		return cmp.Or(tx.Later.ConfigureSnapshot(ctx), work(tx.Conn))
	})
}

// begin starts a transaction. As a rule it only queues the statements for that.
func (d *DB) begin(ctx context.Context, conn *pgxpool.Conn, isolation Isolation) (*pipeline, error) {
	tx := &pipeline{db: d, send: conn.SendBatch}
	tx.queued.Queue(beginStatements[isolation])
	d.sessions.overrideBehindPooler(ctx, tx)
	if !d.sessions.shadowed.Load() {
		return tx, nil
	}
	first := tx.queued
	tx.queued = pgx.Batch{}
	return tx, d.observe(conn.SendBatch(ctx, &first).Close())
}

// end commits a transaction, or rolls it back if its work has failed with err.
func (d *DB) end(ctx context.Context, conn *pgxpool.Conn, tx *pipeline, err error) error {
	// A caller that hangs up must not cut a commit short, and so hide its outcome.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	if err == nil {
		span := tracing.Start(ctx, "commit")
		err = d.observe(commit(ctx, conn.Conn(), &tx.queued))
		span.End(err)
	}
	if pg := conn.Conn().PgConn(); err != nil && !pg.IsClosed() && pg.TxStatus() != 'I' {
		_, _ = conn.Exec(ctx, "ROLLBACK", pgx.QueryExecModeSimpleProtocol) // if this fails, the pool drops the connection
	}
	return err
}

// commit sends the queued statements and COMMIT. From then on an error proves a
// rollback only if PostgreSQL itself refused, and the connection lives to say so.
func commit(ctx context.Context, conn *pgx.Conn, queued *pgx.Batch) error {
	var committed bool
	queued.Queue("COMMIT").Exec(func(tag pgconn.CommandTag) error {
		// A transaction that has failed already answers COMMIT with ROLLBACK.
		if committed = tag.String() == "COMMIT"; !committed {
			return pgx.ErrTxCommitRollback
		}
		return nil
	})
	err := conn.SendBatch(ctx, queued).Close()
	if err == nil {
		return nil
	}
	// Poolers report their own troubles as system errors and internal errors.
	unexplained := conn.PgConn().TxStatus() == 'I' && inClass(err, systemError, internalError)
	if committed || conn.IsClosed() || unexplained {
		return fmt.Errorf("%w: %w", errCommitUnanswered, err)
	}
	return err
}

// To PostgreSQL a lock_timeout of 0 means no limit.
func lockTimeoutSetting(d time.Duration) string {
	return strconv.FormatInt(max(d.Milliseconds(), 1), 10)
}
