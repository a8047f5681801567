package orders

import (
	"context"
	"sync"
	"time"

	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

// Run does the background work until ctx ends. Every job is safe to run on any
// number of servers at once, and to cut off at any point.
func (s *Service) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	start := func(name string, every time.Duration, wake signal, job func(context.Context) (more bool, err error)) {
		jobs.Go(func() {
			for ctx.Err() == nil {
				more, err := job(ctx)
				if s.report(ctx, name, err); more && err == nil {
					continue
				}
				select {
				case <-ctx.Done():
				case <-wake:
				case <-time.After(every):
				}
			}
		})
	}
	start("statements", time.Second, s.statements.wake, s.startStatements)
	start("lease expiry", time.Second, nil, func(ctx context.Context) (bool, error) { return s.recordExpiries(ctx, 0) })
	start("script revisions", time.Second, nil, s.describeScripts)
	start("idempotency keys", time.Minute, nil, s.pruneReceipts)
	jobs.Go(func() { s.runSequencer(ctx) })
	<-ctx.Done()
	close(s.stopping)
	jobs.Wait()
	s.statements.running.Wait()
}

// report logs a job's failure, unless it only met another server at the same work.
func (s *Service) report(ctx context.Context, job string, err error) {
	if err != nil && ctx.Err() == nil && !problem.Is(err, problem.Busy) && postgres.SQLState(err) != postgres.LockNotAvailable {
		s.log.WarnContext(ctx, "background work failed, and will be tried again", "job", job, "error", err)
	}
}

// signal wakes a job before its time.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) signal() {
	select {
	case s <- struct{}{}:
	default:
	}
}
