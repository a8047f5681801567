package postgres

import (
	"context"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// adaptToPooler gives up named prepared statements once a connection turns out
// to lead to a pooler. They belong to one backend, and a pooler may pick another
// for each transaction. Direct connections keep them, and with them their plans.
func adaptToPooler(config *pgxpool.Config) {
	var pooled atomic.Bool
	config.BeforeConnect = func(_ context.Context, conn *pgx.ConnConfig) error {
		if pooled.Load() {
			conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		}
		return nil
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		if conn.Config().DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		// Having no one backend to name, a pooler greets its client with a made-up process id.
		var backend uint32
		err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&backend)
		if err != nil || backend == conn.PgConn().PID() {
			return err
		}
		pooled.Store(true)
		return conn.Close(ctx)
	}
	// A connection's mode is fixed, so the pool has to replace the one just closed.
	config.PrepareConn = func(_ context.Context, conn *pgx.Conn) (bool, error) { return !conn.IsClosed(), nil }
}
