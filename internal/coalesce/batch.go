package coalesce

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"
)

// ErrShed is the error of a batch that was never run.
var ErrShed = errors.New("the call waited too long for its turn")

type batch[T any] struct {
	items  []T
	opened time.Time
	done   chan struct{}
	err    error
}

// serve runs the batch, unless it has waited longer than maxWait, and wakes its callers.
func (b *batch[T]) serve(maxWait time.Duration, run func([]T) error) {
	defer close(b.done)
	defer func() {
		// No handler is above this goroutine to keep a panic from ending the process.
		if cause := recover(); cause != nil {
			b.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if b.err = ErrShed; time.Since(b.opened) <= maxWait {
		b.err = run(b.items)
	}
}

// queue holds the batches that wait, in order of arrival.
type queue[T any] []*batch[T]

// join adds the items of one call to the last batch, or to a new one if that would pass maxBatch.
func (q *queue[T]) join(items []T, maxBatch int) *batch[T] {
	if n := len(*q); n == 0 || len((*q)[n-1].items)+len(items) > maxBatch {
		*q = append(*q, &batch[T]{opened: time.Now(), done: make(chan struct{})})
	}
	b := (*q)[len(*q)-1]
	b.items = append(b.items, items...)
	return b
}

func (q *queue[T]) pop() *batch[T] {
	b := (*q)[0]
	*q = slices.Delete(*q, 0, 1)
	return b
}
