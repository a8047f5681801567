package db

import (
	"context"
	"log/slog"

	"github.com/jackc/pgx/v5"
)

// Reconcile gives a new version to each aggregate whose tables were changed with the
// triggers disabled, and returns how many there were. Servers may run meanwhile.
func Reconcile(ctx context.Context, url string, log *slog.Logger) (recorded int64, err error) {
	config, err := maintenanceConfig(url, func(progress string) { log.InfoContext(ctx, "reconciling", "progress", progress) })
	if err != nil {
		return 0, err
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	installation, err := FindInstallation(ctx, conn)
	if err != nil {
		return 0, err
	}
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, configureMigration, installation.SearchPath); err != nil {
			return err
		}
		return tx.QueryRow(ctx, "SELECT reconcile()").Scan(&recorded)
	})
	return recorded, err
}
