package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/orderlock/orderlock/db"
	"github.com/orderlock/orderlock/internal/customers"
	"github.com/orderlock/orderlock/internal/engine"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/privatedb"
)

// withDatabase runs use on the database, migrated. The private one is started
// for as long as that takes, unless it is running already.
func (g *globals) withDatabase(ctx context.Context, use func(*postgres.DB) error) (err error) {
	url := g.DatabaseURL
	if url == "" {
		private, failed := privatedb.Open(ctx, g.DataDir, g.log)
		if failed != nil {
			return failed
		}
		defer func() { err = errors.Join(err, private.Close()) }()
		url = private.URL()
	}
	pool, err := postgres.Open(url)
	if err != nil {
		return err
	}
	defer pool.Close()
	if err := db.Migrate(ctx, url, g.log); err != nil {
		return err
	}
	flushes, err := pool.Lookups.FlushesToDisk(ctx)
	if err != nil {
		return err
	}
	if !flushes {
		g.log.Warn("PostgreSQL runs with fsync off, so a crash of its machine can lose acknowledged writes")
	}
	return use(pool)
}

type migrateCommand struct{}

func (migrateCommand) Run(ctx context.Context, g *globals) error {
	return g.withDatabase(ctx, func(pool *postgres.DB) (err error) {
		g.log.Info("the schema is current", "version", db.SchemaVersion())
		// A server would do this too, but beside its requests.
		e := engine.New(pool, postgres.ReadCommitted, g.log, customers.Table, orders.Table)
		for more := pool.Ready(ctx) == nil; more && err == nil; {
			more, err = orders.RefreshTotals(ctx, e.Store)
		}
		return err
	})
}

type reconcileCommand struct{}

func (reconcileCommand) Run(ctx context.Context, g *globals) error {
	return g.withDatabase(ctx, func(pool *postgres.DB) error {
		recorded, err := db.Reconcile(ctx, pool.URL, g.log)
		if err == nil {
			fmt.Printf("Recorded %d change(s) that the triggers did not see.\n", recorded)
		}
		return err
	})
}

type dbURLCommand struct{}

func (dbURLCommand) Run(ctx context.Context, g *globals) (err error) {
	url := g.DatabaseURL
	if url == "" {
		if url, err = privatedb.RunningURL(ctx, g.DataDir); err != nil {
			return fmt.Errorf("%w; start one with `%s serve`", err, program)
		}
	}
	fmt.Println(db.LibpqURL(url))
	return nil
}
