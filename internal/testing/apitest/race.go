package apitest

import (
	"sync"
	"testing"
	"time"
)

// Pending is a call that runs in the background.
type Pending[T any] struct {
	t        testing.TB
	done     chan struct{}
	result   T
	returned bool
}

// Go starts fn in the background. A failed Want in it ends that goroutine, and
// Wait then ends the test.
func Go[T any](t testing.TB, fn func() T) *Pending[T] {
	t.Helper()
	p := &Pending[T]{t: t, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.result = fn()
		p.returned = true
	}()
	// A goroutine that reported after its test had ended would panic.
	t.Cleanup(func() { <-p.done })
	return p
}

// Done reports whether the call has ended.
func (p *Pending[T]) Done() bool { return isClosed(p.done) }

// Wait returns the call's result.
func (p *Pending[T]) Wait() T {
	<-p.done
	if !p.returned {
		p.t.FailNow()
	}
	return p.result
}

// Together calls fn in n goroutines that are released at the same moment, and
// returns the results by index.
func Together[T any](t testing.TB, n int, fn func(i int) T) []T {
	t.Helper()
	var ready sync.WaitGroup
	ready.Add(n)
	calls := make([]*Pending[T], n)
	for i := range calls {
		calls[i] = Go(t, func() T {
			ready.Done()
			ready.Wait()
			return fn(i)
		})
	}
	results := make([]T, n)
	for i, call := range calls {
		results[i] = call.Wait()
	}
	return results
}

// Tally counts responses by status.
func Tally(responses []*Response) map[int]int {
	counts := map[int]int{}
	for _, r := range responses {
		counts[r.Status]++
	}
	return counts
}

// Eventually polls until done reports true. If it never does, the test ends
// with a message that says what it was waiting for.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", patience, what)
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
