// Package coalesce serves concurrent calls with one piece of work. A database
// spends most of a small request on the statement and the commit, and little on
// each row, so many rows in one statement cost hardly more than one.
//
// Nothing waits on a timer: a lone call runs at once, and a batch is whatever
// arrived while the workers were busy. A call never joins a batch that has
// started, so it sees everything that was committed before it was made.
package coalesce

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// Group batches the calls of one kind.
type Group[T any] struct {
	// Run serves a batch, and leaves each call's result in its item.
	Run func(ctx context.Context, items []T) error
	// Workers is how many batches may run at once, and MaxBatch their size.
	Workers, MaxBatch int
	// Timeout bounds a batch. One that has waited half as long for its turn is
	// refused unrun: its callers learn at once, and the queue gets shorter.
	Timeout time.Duration

	mu      sync.Mutex
	waiting queue[T]
	running int
}

// A batch runs beside another only once it has this many calls. Smaller ones
// would spend more on statements than running side by side saves.
const crowd = 32

// Do adds the items to the next batch, and returns that batch's error. It cannot be
// cancelled: the batch may be writing, and the caller needs the outcome.
func (g *Group[T]) Do(items ...T) error {
	g.mu.Lock()
	b := g.waiting.join(items, g.MaxBatch)
	becameCrowd := len(b.items) >= crowd && len(b.items)-len(items) < crowd
	first := g.running == 0
	if first {
		g.running++
	} else if g.running < g.Workers && becameCrowd {
		g.running++
		go g.work()
	}
	g.mu.Unlock()

	if first {
		g.lead()
	}
	<-b.done
	return b.err
}

// lead serves one batch on the caller's goroutine, which spares a lone call two
// changes of goroutine. It leaves any further ones to a worker.
func (g *Group[T]) lead() {
	b := g.take()
	if b == nil {
		return
	}
	g.serve(b)
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.waiting) == 0 {
		g.running--
	} else {
		go g.work()
	}
}

func (g *Group[T]) work() {
	for b := g.take(); b != nil; b = g.take() {
		g.serve(b)
	}
}

func (g *Group[T]) serve(b *batch[T]) {
	b.serve(g.Timeout/2, func(items []T) error {
		ctx, cancel := context.WithTimeout(context.Background(), g.Timeout)
		defer cancel()
		return g.Run(ctx, items)
	})
}

func (g *Group[T]) take() *batch[T] {
	// Callers that are ready to run get to join first. If there are none, this returns at once.
	runtime.Gosched()
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.waiting) == 0 || g.running > 1 && len(g.waiting[0].items) < crowd {
		g.running--
		return nil
	}
	return g.waiting.pop()
}
