package coalesce

import (
	"runtime"
	"sync"
	"time"
)

// ByKey batches the calls that have the same key, and runs one batch at a time for each key.
type ByKey[K comparable, T any] struct {
	// Run serves a batch, and leaves each call's result in its item.
	Run      func(key K, items []T) error
	MaxBatch int
	// MaxWait is how long a batch may wait for its turn before it is refused unrun.
	MaxWait time.Duration

	mu sync.Mutex
	// A key is present while a batch of it runs.
	waiting map[K]queue[T]
}

// A crowd at one key must leave room in the server for everyone else.
const maxBatchesOfKey = 8

// Do is like Group's. A call that finds its key free runs on the caller's goroutine.
func (g *ByKey[K, T]) Do(key K, items ...T) error {
	g.mu.Lock()
	if g.claim(key) {
		g.mu.Unlock()
		defer g.Release(key)
		return g.Run(key, items)
	}
	waiting := g.waiting[key]
	if len(waiting) > maxBatchesOfKey {
		g.mu.Unlock()
		return ErrShed
	}
	b := waiting.join(items, g.MaxBatch)
	g.waiting[key] = waiting
	g.mu.Unlock()
	<-b.done
	return b.err
}

// TryClaim reports whether the key was free. If so, its calls wait until Release.
func (g *ByKey[K, T]) TryClaim(key K) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.claim(key)
}

func (g *ByKey[K, T]) claim(key K) bool {
	if _, running := g.waiting[key]; running {
		return false
	}
	if g.waiting == nil {
		g.waiting = map[K]queue[T]{}
	}
	g.waiting[key] = nil
	return true
}

// Release lets the calls that wait for a claimed key run.
func (g *ByKey[K, T]) Release(key K) {
	if b := g.take(key); b != nil {
		go g.work(key, b)
	}
}

func (g *ByKey[K, T]) work(key K, first *batch[T]) {
	for b := first; b != nil; b = g.take(key) {
		b.serve(g.MaxWait, func(items []T) error { return g.Run(key, items) })
		runtime.Gosched() // callers that are ready to run get to join first
	}
}

// take returns the key's next batch, or frees the key.
func (g *ByKey[K, T]) take(key K) *batch[T] {
	g.mu.Lock()
	defer g.mu.Unlock()
	waiting := g.waiting[key]
	if len(waiting) == 0 {
		delete(g.waiting, key)
		return nil
	}
	b := waiting.pop()
	g.waiting[key] = waiting
	return b
}
