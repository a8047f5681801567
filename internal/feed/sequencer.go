package feed

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/orderlock/orderlock/internal/background"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/store"
)

const (
	// How often a server looks for changes while someone waits for one, and
	// otherwise. It polls because NOTIFY would make commits queue on one lock,
	// and LISTEN would need a connection of its own past any pooler.
	watchedPoll = 15 * time.Millisecond
	idlePoll    = 250 * time.Millisecond
	// Past this many new entries, waking everyone is cheaper than asking whom to.
	maxEntriesSorted = 1000
	// How many entries one step moves, so that a step is quick however many wait.
	sequenceStep = 10_000
	// How long a reader helps to work off a backlog before it reads what there is.
	maxCatchUp = 2 * time.Second
)

// sequencing is one caller's wish for a step. backlog says that more are needed.
type sequencing struct{ backlog bool }

// catchUp brings the feed up to the present. If too much is waiting for that, it
// stops early and the reader gets the older changes, as from a page that is full.
func (f *Feed) catchUp() error {
	for deadline := time.Now().Add(maxCatchUp); ; {
		var step sequencing
		if err := f.sequences.Do(&step); err != nil || !step.backlog || time.Now().After(deadline) {
			return err
		}
	}
}

// sequence moves what has been committed from the outbox to the feed, and
// wakes those who wait for it. Writers never take its lock, so it slows none.
//
// It runs at READ COMMITTED, so that the move sees the positions which the last
// holder of the lock gave out. The whole transaction is one round trip: a server
// that freezes cannot be holding the lock.
func (f *Feed) sequence(ctx context.Context, callers []*sequencing) error {
	err := f.db.InTx(ctx, postgres.TxOptions{LockTimeout: store.AnswerTimeout}, func(tx *postgres.Tx) error {
		return errors.Join(tx.Later.LockFeed(ctx), tx.Later.SequenceOutbox(ctx, sequenceStep))
	})
	if err != nil {
		return err
	}
	last := f.watchers.current()
	head, err := f.entryAt(ctx, math.MaxInt64)
	if err != nil || head == last {
		return err
	}
	for _, caller := range callers {
		caller.backlog = head.position-last.position >= sequenceStep
	}
	var changed []int64
	if news := head.position - last.position; news > 0 && news <= maxEntriesSorted && f.watchers.selective() {
		changed, err = f.db.Lookups.ListChangedIDs(ctx, last.position, head.position)
	}
	f.watchers.advance(head, changed)
	return err
}

// Run keeps the feed current until ctx ends, and then lets the long-polls answer.
func (f *Feed) Run(ctx context.Context) {
	defer close(f.stopping)
	for {
		var step sequencing
		err := f.sequences.Do(&step)
		if background.Report(ctx, f.log, "feed", err); step.backlog && ctx.Err() == nil {
			continue
		}
		pause, hurry := idlePoll, f.watchers.hurry
		if err != nil {
			pause, hurry = time.Second, nil
		} else if f.watchers.any() {
			pause, hurry = watchedPoll, nil
		}
		select {
		case <-ctx.Done():
			return
		case <-hurry:
		case <-time.After(pause):
		}
	}
}

func (f *Feed) lag() float64 {
	lag, err := f.db.Lookups.GetFeedLag(context.Background())
	if err != nil {
		return math.NaN()
	}
	return lag
}
