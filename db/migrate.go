// Package db holds the schema, as goose migrations, and the queries from which
// sqlc generates internal/dbsqlc.
package db

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed migrations/*.sql
var migrations embed.FS

// SchemaVersion is the number of the last migration, which this build needs.
// Migrations are numbered from 1 without gaps.
func SchemaVersion() int64 {
	files, _ := migrations.ReadDir("migrations")
	return int64(len(files))
}

// Migrate brings the database at url up to date. Any number of processes may
// call it at once: one migrates while the others wait.
func Migrate(ctx context.Context, url string) error {
	config, err := ParseURL(url)
	if err != nil {
		return err
	}
	// Unnamed statements and a lock in a table keep no state on the
	// connection, so migrating works through PgBouncer too.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	conn := stdlib.OpenDB(*config.ConnConfig)
	defer conn.Close()

	locker, err := lock.NewPostgresTableLocker(lock.WithTableLockTimeout(250*time.Millisecond, 2400))
	if err != nil {
		return err
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, conn, files, goose.WithLocker(locker))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}
