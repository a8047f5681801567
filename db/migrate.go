// Package db holds the schema, as goose migrations, and the queries from which
// sqlc generates internal/dbsqlc.
package db

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrations embed.FS

// SchemaVersion is the number of the last migration, which this build needs.
// Migrations are numbered from 1 without gaps.
func SchemaVersion() int64 {
	files, _ := migrations.ReadDir("migrations")
	return int64(len(files))
}

// Migrate brings the database at url up to date, and writes nothing to one that
// is. Any number of processes may call it at once: one migrates while the others wait.
func Migrate(ctx context.Context, url string) error {
	config, err := ParseURL(url)
	if err != nil {
		return err
	}
	// Unnamed statements keep no state on the connection, so they work through PgBouncer.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	installation, version, err := inspect(ctx, config.ConnConfig)
	if err != nil || version >= SchemaVersion() {
		return err
	}
	if err := applyAfter(ctx, config.ConnConfig, installation, version); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	if _, version, err = inspect(ctx, config.ConnConfig); err == nil && version < SchemaVersion() {
		return fmt.Errorf("the table goose_db_version in the schema %s is another program's;"+
			" give Orderlock a schema of its own with search_path", installation.Schema)
	}
	return err
}

// inspect finds the tables, and the number of the last migration that they have had.
func inspect(ctx context.Context, config *pgx.ConnConfig) (installation Installation, version int64, err error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return installation, 0, err
	}
	defer conn.Close(ctx)
	if installation, err = FindInstallation(ctx, conn); err != nil || !installation.Exists {
		return installation, 0, err
	}
	err = conn.QueryRow(ctx, "SELECT coalesce(max(version_id), 0) FROM "+installation.Schema+".goose_db_version").Scan(&version)
	return installation, version, err
}

// applyAfter runs the migrations that follow a version. It names each, because
// goose's Up would look for its table outside a migrationTx, and so in the wrong schema.
func applyAfter(ctx context.Context, config *pgx.ConnConfig, installation Installation, version int64) error {
	conn := stdlib.OpenDB(*config)
	defer conn.Close()
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	// WithIsolateDDL keeps goose from beginning transactions of its own.
	tx := &migrationTx{searchPath: installation.SearchPath}
	provider, err := goose.NewProvider(goose.DialectPostgres, conn, files, goose.WithSessionLocker(tx), goose.WithIsolateDDL(true))
	if err != nil {
		return err
	}
	for next := version + 1; next <= SchemaVersion(); next++ {
		if _, err := provider.ApplyVersion(ctx, next, true); err != nil && !errors.Is(err, goose.ErrAlreadyApplied) {
			return err
		}
	}
	return nil
}
