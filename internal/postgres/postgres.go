// Package postgres runs the generated queries: on a pool, in transactions, and
// in as few round trips as their order allows.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/orderlock/orderlock/db"
	"github.com/orderlock/orderlock/internal/dbsqlc"
)

// Isolation is a transaction isolation level, as the command line spells it.
type Isolation string

// The levels. Every guarantee of the API holds at each.
const (
	ReadCommitted  Isolation = "read-committed"
	RepeatableRead Isolation = "repeatable-read"
	Serializable   Isolation = "serializable"
)

const (
	defaultConns  = 20
	minConns      = 8
	pingTimeout   = 2 * time.Second
	commitTimeout = 10 * time.Second
	// A query outside a transaction waits for no row lock, so it is quick or stuck.
	queryTimeout = 4 * time.Second
)

// DB is a pool of connections to one database.
type DB struct {
	pool *pgxpool.Pool
	// Lookups runs queries by key, whose plans are kept. Searches runs those
	// with optional filters, which are planned for their arguments each time.
	Lookups, Searches *dbsqlc.Queries
}

// Open returns a pool for url. It connects only when it is used.
func Open(url string) (*DB, error) {
	config, err := db.ParseURL(url)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConns
	}
	if config.MaxConns < minConns {
		return nil, fmt.Errorf("pool_max_conns must be at least %d, so that requests waiting on locks cannot take every connection", minConns)
	}
	config.PingTimeout = pingTimeout
	if !strings.Contains(url, "default_query_exec_mode") {
		adaptToPooler(config)
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	d := &DB{pool: pool}
	d.Lookups, d.Searches = dbsqlc.New(autocommit{d, keepPlans}), dbsqlc.New(autocommit{d, planEachTime})
	return d, nil
}

// Close waits for the connections in use, and closes them all.
func (d *DB) Close() { d.pool.Close() }

// Stat returns the pool's counters.
func (d *DB) Stat() *pgxpool.Stat { return d.pool.Stat() }

// Ready reports whether the database answers, takes writes and has the schema
// that this build needs.
func (d *DB) Ready(ctx context.Context) error {
	var version int64
	var standby bool
	// goose's table is not in the schema that sqlc reads.
	row := d.pool.QueryRow(ctx, "SELECT max(version_id), pg_is_in_recovery() FROM goose_db_version")
	if err := row.Scan(&version, &standby); err != nil {
		return err
	}
	if standby {
		return errors.New("the database is a standby")
	}
	if version < db.SchemaVersion() {
		return fmt.Errorf("the schema is at version %d, not %d", version, db.SchemaVersion())
	}
	return nil
}

// TxOptions says how to run a transaction.
type TxOptions struct {
	// Isolation is READ COMMITTED if empty.
	Isolation Isolation
	// LockTimeout bounds each wait for a lock. Zero tries once.
	LockTimeout time.Duration
}

var begin = map[Isolation]string{
	"":             "BEGIN ISOLATION LEVEL READ COMMITTED",
	ReadCommitted:  "BEGIN ISOLATION LEVEL READ COMMITTED",
	RepeatableRead: "BEGIN ISOLATION LEVEL REPEATABLE READ",
	Serializable:   "BEGIN ISOLATION LEVEL SERIALIZABLE",
}

// InTx runs work in a transaction, and commits unless work fails. A query that
// returns no rows is only queued: its error comes from the next query that does,
// or from InTx. After an error for which Unavailable is true, the transaction
// may have committed; after any other, it has not.
func (d *DB) InTx(ctx context.Context, options TxOptions, work func(*dbsqlc.Queries) error) error {
	conn, err := d.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()

	tx := &pipeline{db: d, send: conn.SendBatch}
	tx.queued.Queue(begin[options.Isolation])
	q := dbsqlc.New(tx)
	_ = q.ConfigureTransaction(ctx, lockTimeoutSetting(options.LockTimeout)) // only queued
	err = work(q)

	// A caller that hangs up must not cut a commit short, and so hide its outcome.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	if err == nil {
		tx.queued.Queue("COMMIT")
		err = d.observe(conn.SendBatch(ctx, &tx.queued).Close())
	}
	if pg := conn.Conn().PgConn(); err != nil && !pg.IsClosed() && pg.TxStatus() != 'I' {
		_, _ = conn.Exec(ctx, "ROLLBACK", pgx.QueryExecModeSimpleProtocol) // if this fails, the pool drops the connection
	}
	return err
}

// To PostgreSQL a lock_timeout of 0 means no limit.
func lockTimeoutSetting(d time.Duration) string {
	return strconv.FormatInt(max(d.Milliseconds(), 1), 10)
}
