// Package db holds the schema, as goose migrations, and the queries from which
// sqlc generates Go.
package db

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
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
func Migrate(ctx context.Context, url string, log *slog.Logger) error {
	config, err := maintenanceConfig(url, func(progress string) { log.InfoContext(ctx, "migrating", "progress", progress) })
	if err != nil {
		return err
	}
	installation, version, err := inspect(ctx, config)
	if err != nil || version >= SchemaVersion() {
		return cmp.Or(err, CheckVersion(version))
	}
	if version > 0 {
		log.InfoContext(ctx, "migrating", "from", version, "to", SchemaVersion())
	}
	files, _ := fs.Sub(migrations, "migrations") // fails only on a malformed name
	if err := apply(ctx, config, installation, files); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	if _, version, err = inspect(ctx, config); err == nil && version < SchemaVersion() {
		return fmt.Errorf("the table goose_db_version in the schema %s is another program's;"+
			" give Orderlock a schema of its own with search_path", installation.Schema)
	}
	return err
}

// MigrateWith is Migrate for a service with kinds of its own. Their migrations follow
// these, and are recorded in a table of their own.
func MigrateWith(ctx context.Context, url string, log *slog.Logger, own fs.FS, versionTable string) error {
	config, err := maintenanceConfig(url, func(progress string) { log.InfoContext(ctx, "migrating", "progress", progress) })
	if err = cmp.Or(err, Migrate(ctx, url, log)); err != nil {
		return err
	}
	installation, _, err := inspect(ctx, config)
	if err != nil {
		return err
	}
	return apply(ctx, config, installation, own, goose.WithTableName(versionTable))
}

// CheckVersion refuses a schema that is newer than this build's. Its tables may
// hold what this build would misread or overwrite.
func CheckVersion(version int64) error {
	if version > SchemaVersion() {
		return fmt.Errorf("the database's schema is at version %d, and this build knows only version %d; run a newer build", version, SchemaVersion())
	}
	return nil
}

// maintenanceConfig is for a connection that does long work, and reports it with RAISE INFO.
func maintenanceConfig(url string, report func(progress string)) (*pgx.ConnConfig, error) {
	pool, err := ParseURL(url)
	if err != nil {
		return nil, err
	}
	config := pool.ConnConfig
	// Unnamed statements keep no state on the connection, so they work through PgBouncer.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if notice.SeverityUnlocalized == "INFO" {
			report(notice.Message)
		}
	}
	return config, nil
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

// apply runs the migrations that are due. They take effect together or not at all, so
// whatever stops one, such as a name that the owner has taken, leaves the old schema whole.
func apply(ctx context.Context, config *pgx.ConnConfig, installation Installation, files fs.FS, options ...goose.ProviderOption) error {
	err := inMigrationTx(ctx, config, installation.SearchPath, func(tx *sql.DB) error {
		// WithIsolateDDL keeps goose from beginning transactions of its own.
		provider, err := goose.NewProvider(goose.DialectPostgres, tx, files, append(options, goose.WithIsolateDDL(true))...)
		if err == nil {
			_, err = provider.Up(ctx)
		}
		return err
	})
	// The detail names the objects that are in the way.
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Detail != "" {
		return fmt.Errorf("%w: %s", err, failure.Detail)
	}
	return err
}
