package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// A migration takes as long as it needs, is flushed like any write, and loses its
// lock if its process freezes. Reading pg_settings skips what this version lacks.
const configureMigration = `
SELECT set_config(name, wanted.value, true)
FROM pg_catalog.pg_settings JOIN (VALUES
    ('search_path', $1::text), ('statement_timeout', '0'), ('lock_timeout', '0'), ('transaction_timeout', '0'),
    ('idle_in_transaction_session_timeout', '1min'), ('synchronous_commit', 'on')
) AS wanted (name, value) USING (name)
WHERE setting <> 'remote_apply'`

// inMigrationTx gives work a database whose statements all run in one transaction, once
// any other process's migration has ended. Settings and lock end with the transaction,
// so they hold through a pooler, and a process that dies leaves nothing behind.
func inMigrationTx(ctx context.Context, config *pgx.ConnConfig, searchPath string, work func(*sql.DB) error) error {
	tx := sql.OpenDB(&oneSession{Connector: stdlib.GetConnector(*config)})
	defer tx.Close() // which rolls back what is not committed
	tx.SetMaxOpenConns(1)
	if _, err := tx.ExecContext(ctx, "BEGIN ISOLATION LEVEL READ COMMITTED"); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, configureMigration, searchPath); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtextextended('orderlock/migrate', 0))"); err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, "COMMIT")
	return err
}

// oneSession connects only once, since a second connection would be outside the transaction.
type oneSession struct {
	driver.Connector
	connected bool
}

func (s *oneSession) Connect(ctx context.Context) (driver.Conn, error) {
	if s.connected {
		return nil, errors.New("the connection to the database was lost")
	}
	s.connected = true
	conn, err := s.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return keptConn{conn.(*stdlib.Conn)}, nil
}

// keptConn stays in the pool while it is in a transaction, where pgx would discard it.
type keptConn struct{ *stdlib.Conn }

func (keptConn) ResetSession(context.Context) error { return nil }
