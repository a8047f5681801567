package postgres

import (
	"context"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/orderlock/orderlock/db"
	"github.com/orderlock/orderlock/internal/dbsqlc"
)

// sessions makes every connection behave alike, whatever defaults the database
// or the role has. A direct connection is set up once. A pooler may pick another
// backend for each transaction, so there the settings go with every transaction,
// and named prepared statements are given up.
type sessions struct {
	// installation is what the first connection found. All later ones use the same tables.
	installation atomic.Pointer[db.Installation]
	pooled       atomic.Bool
	// shadowed says that, behind a pooler, the default search path leads to other
	// tables or to none. pgx describes a new query before it sends the batch that
	// sets the path, so then the path must be set in a round trip of its own.
	shadowed atomic.Bool
	// known is set once a connection has filled in the fields above.
	known atomic.Bool
	// keepMode is set if the URL has chosen how queries are sent.
	keepMode bool
}

// newSessions hooks into the making of the pool's connections.
func newSessions(config *pgxpool.Config, keepMode bool) *sessions {
	s := &sessions{keepMode: keepMode}
	config.BeforeConnect = func(_ context.Context, conn *pgx.ConnConfig) error {
		if s.pooled.Load() && !keepMode {
			conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		}
		return nil
	}
	config.AfterConnect = s.setUp
	// A connection's mode is fixed, so the pool has to replace one that setUp has closed.
	config.PrepareConn = func(_ context.Context, conn *pgx.Conn) (bool, error) { return !conn.IsClosed(), nil }
	return s
}

const describeBackend = `
SELECT pg_backend_pid(), EXISTS (
    SELECT FROM pg_catalog.pg_class WHERE relnamespace = to_regnamespace($1) AND NOT pg_table_is_visible(oid))`

func (s *sessions) setUp(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	installation := s.installation.Load()
	if installation == nil {
		found, err := db.FindInstallation(ctx, conn)
		if err != nil {
			return err
		}
		installation = &found
	}
	var backend uint32
	var shadowed bool
	if err := conn.QueryRow(ctx, describeBackend, pgx.QueryExecModeExec, installation.Schema).Scan(&backend, &shadowed); err != nil {
		return err
	}
	// Having no one backend to name, a pooler greets its client with a made-up process id.
	pooled := backend != conn.PgConn().PID()
	s.installation.CompareAndSwap(nil, installation)
	if pooled {
		s.pooled.Store(true)
		s.shadowed.CompareAndSwap(false, shadowed)
	}
	s.known.Store(true)

	switch {
	case !pooled:
		return dbsqlc.New(conn).ConfigureSession(ctx, false, s.installation.Load().SearchPath)
	case !s.keepMode && conn.Config().DefaultQueryExecMode == pgx.QueryExecModeCacheStatement:
		return conn.Close(ctx)
	}
	return nil
}

// learn makes the pool's first connection, if there has been none yet.
func (s *sessions) learn(ctx context.Context, pool *pgxpool.Pool) error {
	if s.known.Load() {
		return nil
	}
	return pool.Ping(ctx)
}

// overrideBehindPooler queues for one transaction what a direct connection has for its session.
func (s *sessions) overrideBehindPooler(ctx context.Context, p *pipeline) {
	if s.pooled.Load() {
		_ = dbsqlc.New(queue{p}).ConfigureSession(ctx, true, s.installation.Load().SearchPath) // only queued
	}
}
