// Package engine puts the general parts together, for whichever kinds of aggregate it is given.
package engine

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/orderlock/orderlock/internal/background"
	"github.com/orderlock/orderlock/internal/commit"
	"github.com/orderlock/orderlock/internal/feed"
	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/lease"
	"github.com/orderlock/orderlock/internal/metrics"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/store"
)

// Engine is all that a server needs, apart from HTTP.
type Engine struct {
	*store.Store
	Receipts *idempotency.Receipts
	Commits  *commit.Committer
	Leases   *lease.Manager
	Feed     *feed.Feed

	jobs []background.Job
}

// New returns an engine whose writes run at this isolation level. A kind's table
// comes after those of the kinds that it refers to.
func New(db *postgres.DB, isolation postgres.Isolation, log *slog.Logger, tables ...*store.Table) *Engine {
	counts := metrics.New()
	counts.WatchPool(db.Stat)
	s, receipts := store.New(db, isolation, counts, log, tables...), idempotency.NewReceipts(db)
	e := &Engine{
		Store: s, Receipts: receipts, Commits: commit.New(s, receipts),
		Leases: lease.New(s, receipts), Feed: feed.New(s),
	}
	e.AddJob(background.Job{Name: "schema", Every: time.Second, Do: e.WatchSchema})
	e.AddJob(background.Job{Name: "lease expiry", Every: time.Second, Do: e.Leases.RecordExpiries})
	e.AddJob(background.Job{Name: "script revisions", Every: time.Second, Do: e.History.DescribeScripts})
	e.AddJob(background.Job{Name: "idempotency keys", Every: time.Minute, Do: e.Receipts.Prune})
	return e
}

// AddJob adds work for Run, which must not have begun.
func (e *Engine) AddJob(job background.Job) {
	job.Wake = background.NewSignal()
	e.jobs = append(e.jobs, job)
}

// Wake starts the next round of the job with this name at once.
func (e *Engine) Wake(name string) {
	for _, job := range e.jobs {
		if job.Name == name {
			job.Wake.Send()
		}
	}
}

// Run does the background work until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, job := range e.jobs {
		running.Go(func() { job.Run(ctx, e.Log) })
	}
	e.Feed.Run(ctx)
	running.Wait()
}
