package db

import (
	"context"
	"database/sql"
	"errors"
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

// migrationTx is the transaction around one migration and goose's record of it.
// goose takes it for a lock on the connection that it migrates with. Settings
// and lock end with the transaction, so they hold through a pooler, and a process
// that dies leaves nothing behind.
type migrationTx struct {
	searchPath string
	// cancelled reports whether the migration has been told to stop.
	cancelled func() error
}

// SessionLock begins the transaction, and waits for any other process's migration.
func (m *migrationTx) SessionLock(ctx context.Context, conn *sql.Conn) error {
	m.cancelled = ctx.Err
	if _, err := conn.ExecContext(ctx, "BEGIN ISOLATION LEVEL READ COMMITTED"); err != nil {
		return err
	}
	if _, err := conn.ExecContext(ctx, configureMigration, m.searchPath); err != nil {
		return err
	}
	_, err := conn.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtextextended('orderlock/migrate', 0))")
	return err
}

// SessionUnlock ends the transaction. If a statement has failed, PostgreSQL turns
// the COMMIT into a rollback. A migration that was stopped between two statements
// has not failed in that way, and so is rolled back here.
func (m *migrationTx) SessionUnlock(ctx context.Context, conn *sql.Conn) error {
	end, stopped := "COMMIT", m.cancelled()
	if stopped != nil {
		end = "ROLLBACK"
	}
	_, err := conn.ExecContext(ctx, end)
	return errors.Join(stopped, err)
}
