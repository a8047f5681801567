// Package orders is the service: the one write path, and the leases, history,
// statements and feed around it. It knows no HTTP.
//
// To follow a write, read unit.go, commit.go, decide.go and save.go.
package orders

import (
	"log/slog"
	"math"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/coalesce"
	"github.com/orderlock/orderlock/internal/metrics"
	"github.com/orderlock/orderlock/internal/postgres"
)

const (
	// MaxWait is the longest that a request waits for a lock or a lease.
	MaxWait = 10 * time.Second
	// How long the database may take over work that waits for nothing.
	answerTimeout = 4 * time.Second
	maxBatch      = 256
)

// Service reads and writes aggregates. It keeps no state that matters: any
// number of them may share one database.
type Service struct {
	db        *postgres.DB
	isolation postgres.Isolation
	metrics   *metrics.Metrics
	log       *slog.Logger

	cache   cache
	loads   coalesce.Group[*loading]
	saves   coalesce.Group[*plan]
	recalls coalesce.Group[*recalling]
	// sharedReads serves those who want the same part of the history or the feed.
	sharedReads singleflight.Group

	// Where requests wait without a connection: for their turn at an aggregate,
	// at a customer's range lock, and behind a repeat of themselves.
	turns      turnstile[aggregate.Key]
	rangeTurns turnstile[int64]
	repeats    turnstile[digest]
	// How many connections may serve transactions that take locks, and how
	// many more may sit blocked on one. The rest are for everyone else.
	lockers, waiters chan struct{}
	// largeUnits counts the bytes of the large units that are being worked on.
	largeUnits *semaphore.Weighted

	statements statementWorkers

	sequences   coalesce.Group[*sequencing]
	watchers    watchers
	feedReaders *semaphore.Weighted
	// stopping is closed when Run ends, and lets long-polls answer early.
	stopping chan struct{}
}

// New returns a service whose writes run at this isolation level.
func New(db *postgres.DB, isolation postgres.Isolation, counts *metrics.Metrics, log *slog.Logger) *Service {
	share := db.Stat().MaxConns() / 4
	s := &Service{
		db: db, isolation: isolation, metrics: counts, log: log,
		cache:   cache{versions: map[aggregate.Key]*Snapshot{}},
		lockers: make(chan struct{}, share), waiters: make(chan struct{}, share),
		feedReaders: semaphore.NewWeighted(int64(share)), largeUnits: semaphore.NewWeighted(maxLargeUnitBytes),
	}
	s.statements.wake, s.stopping = newSignal(), make(chan struct{})
	s.watchers = watchers{hurry: newSignal(), byOrder: map[int64]map[*watch]bool{}}
	workers := max(min(runtime.GOMAXPROCS(0), int(share)/2), 1)
	savers := workers
	if isolation == postgres.Serializable {
		savers = 1 // two would abort each other over the index pages that they share
	}
	s.loads = coalesce.Group[*loading]{Run: s.loadTogether, Workers: workers, MaxBatch: maxBatch, Timeout: answerTimeout}
	s.saves = coalesce.Group[*plan]{Run: s.saveTogether, Workers: savers, MaxBatch: maxBatch, Timeout: answerTimeout}
	s.recalls = coalesce.Group[*recalling]{Run: s.recallTogether, Workers: 1, MaxBatch: maxBatch, Timeout: answerTimeout}
	s.sequences = coalesce.Group[*sequencing]{Run: s.sequence, Workers: 1, MaxBatch: math.MaxInt, Timeout: answerTimeout}
	counts.Gauge("feed_lag_seconds", "The age of the oldest committed change that is not in the feed yet.", s.feedLag)
	return s
}
