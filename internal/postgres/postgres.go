// Package postgres runs the generated queries: on a pool, in transactions, and
// in as few round trips as their order allows.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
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
	defaultConns = 20
	minConns     = 8
	pingTimeout  = 2 * time.Second
	// A query outside a transaction waits for no row lock, so it is quick or stuck.
	queryTimeout = 4 * time.Second
)

// DB is a pool of connections to one database.
type DB struct {
	// URL is what the pool was opened with.
	URL string

	pool     *pgxpool.Pool
	sessions *sessions
	// Lookups runs queries by key, whose plans are kept. Searches runs those
	// with optional filters, which are planned for their arguments each time.
	Lookups, Searches Conn
}

// Conn is somewhere to run queries: the pool, or a transaction. It has the general
// ones as methods, and a kind passes it to its own generated package's New.
type Conn struct {
	dbsqlc.DBTX
	*dbsqlc.Queries
}

func newConn(on dbsqlc.DBTX) Conn { return Conn{on, dbsqlc.New(on)} }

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
	// By itself pgx would keep a connection after a PANIC, or a FATAL in another language.
	config.ConnConfig.OnPgError = func(_ *pgconn.PgConn, failure *pgconn.PgError) bool { return !fatal(failure) }
	sessions := newSessions(config, strings.Contains(url, "default_query_exec_mode"))
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	d := &DB{URL: url, pool: pool, sessions: sessions}
	d.Lookups, d.Searches = newConn(autocommit{db: d}), newConn(autocommit{db: d, searches: true})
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
	var standby, readOnly bool
	// goose's table is not in the schema that sqlc reads.
	row := d.Lookups.QueryRow(ctx,
		"SELECT max(version_id), pg_is_in_recovery(), current_setting('transaction_read_only')::boolean FROM goose_db_version")
	if err := row.Scan(&version, &standby, &readOnly); err != nil {
		return err
	}
	if standby {
		return errors.New("the database is a standby")
	}
	if readOnly {
		d.pool.Reset() // Only a new connection can see that this has changed.
		return errors.New("the database is read-only: default_transaction_read_only is on")
	}
	if version < db.SchemaVersion() {
		return fmt.Errorf("the schema is at version %d, not %d", version, db.SchemaVersion())
	}
	return db.CheckVersion(version)
}
