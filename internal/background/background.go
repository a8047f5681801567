// Package background runs a server's periodic work. Every job is safe to run on any
// number of servers at once, and to cut off at any point.
package background

import (
	"context"
	"log/slog"
	"time"

	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

// Job is work that is done again and again.
type Job struct {
	Name string
	// Every is the pause between two rounds. Wake, if it is set, cuts a pause short.
	Every time.Duration
	Wake  Signal
	// Do does one round, and reports whether the next should follow at once.
	Do func(context.Context) (more bool, err error)
}

// Run does the job until ctx ends.
func (j Job) Run(ctx context.Context, log *slog.Logger) {
	for ctx.Err() == nil {
		more, err := j.Do(ctx)
		if Report(ctx, log, j.Name, err); more && err == nil {
			continue
		}
		select {
		case <-ctx.Done():
		case <-j.Wake:
		case <-time.After(j.Every):
		}
	}
}

// Report logs a job's failure, unless it only met another server at the same work.
func Report(ctx context.Context, log *slog.Logger, job string, err error) {
	if err != nil && ctx.Err() == nil && !problem.Is(err, problem.Busy) && postgres.SQLState(err) != postgres.LockNotAvailable {
		log.WarnContext(ctx, "background work failed, and will be tried again", "job", job, "error", err)
	}
}

// Signal wakes someone who waits. Signals that nobody has taken yet count as one.
type Signal chan struct{}

// NewSignal returns a signal that has not been sent.
func NewSignal() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Sleep waits for d, or fails when ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
