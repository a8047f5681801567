// Package store loads and locks aggregates of any kind, and runs the transactions that
// change them. The tables are the truth: it keeps no state that matters, so any number
// of stores may share one database.
package store

import (
	"log/slog"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/coalesce"
	"github.com/orderlock/orderlock/internal/history"
	"github.com/orderlock/orderlock/internal/keylock"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/metrics"
	"github.com/orderlock/orderlock/internal/postgres"
)

const (
	// MaxWait is the longest that a request waits for a lock or a lease.
	MaxWait = 10 * time.Second
	// AnswerTimeout is how long the database may take over work that waits for nothing.
	AnswerTimeout = 4 * time.Second
	// MaxBatch is the most calls that share one query.
	MaxBatch = 256
)

// Store holds the aggregates of some kinds.
type Store struct {
	DB *postgres.DB
	// Isolation is the level of the transactions that write.
	Isolation postgres.Isolation
	Kinds     aggregate.Kinds
	History   *history.History
	Metrics   *metrics.Metrics
	Log       *slog.Logger
	// Workers is how many shared queries of one sort are worth running at once.
	Workers int

	tables      []*Table
	updatesMany map[*aggregate.Kind]bool
	triesLocks  bool
	cache       cache
	loads       coalesce.Group[*Lookup]
	schema      schemaState

	// Requests wait here, without a connection, for their turn at an aggregate or a range.
	keyLocks   keylock.Map[aggregate.Key]
	rangeLocks keylock.Map[string]
	// The slots are how many connections may sit blocked on a lock, and how many more may
	// serve transactions that only try for one. The rest are for everyone else.
	waitingSlots, tryingSlots chan struct{}
	// largeWork counts the bytes of the large transactions that are being worked on.
	largeWork *semaphore.Weighted
}

// New returns a store. Its tables are locked in the sequence given, and written in
// the reverse, so a kind comes after those that it refers to.
func New(db *postgres.DB, isolation postgres.Isolation, counts *metrics.Metrics, log *slog.Logger, tables ...*Table) *Store {
	quarter := int(db.Stat().MaxConns() / 4)
	kinds := lists.Map(tables, func(t *Table) *aggregate.Kind { return t.Kind })
	s := &Store{
		DB: db, Isolation: isolation, Kinds: kinds, History: history.New(db, kinds, log), Metrics: counts, Log: log,
		Workers: max(min(runtime.GOMAXPROCS(0), quarter/2), 1), tables: tables,
		waitingSlots: make(chan struct{}, quarter), tryingSlots: make(chan struct{}, quarter),
		largeWork: semaphore.NewWeighted(maxLargeWorkBytes),
	}
	s.updatesMany, s.triesLocks = map[*aggregate.Kind]bool{}, true
	for _, t := range tables {
		q := t.Queries(db.Lookups)
		s.updatesMany[t.Kind], s.triesLocks = q.UpdateMany != nil, s.triesLocks && q.TryLock != nil
	}
	s.loads = coalesce.Group[*Lookup]{Run: s.loadTogether, Workers: s.Workers, MaxBatch: MaxBatch, Timeout: AnswerTimeout}
	return s
}
