package keylock

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orderlock/orderlock/internal/problem"
)

// The tests run in synctest's bubbles, whose clock moves only when every goroutine waits.

func later() time.Time { return time.Now().Add(time.Hour) }

func mustLock(t *testing.T, m *Map[string], key string) {
	t.Helper()
	if err := m.Lock(t.Context(), key, later()); err != nil {
		t.Error(err)
	}
}

func TestWaitersGoOneAtATimeAsTheyArrived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Map[string]
		mustLock(t, &m, "a")
		entered := make(chan int, 5)
		for i := range cap(entered) {
			go func() {
				mustLock(t, &m, "a")
				entered <- i
			}()
			synctest.Wait()
		}
		for want := range cap(entered) {
			if synctest.Wait(); len(entered) > 0 {
				t.Fatalf("waiter %d entered while the key was held", <-entered)
			}
			m.Unlock("a")
			if got := <-entered; got != want {
				t.Errorf("waiter %d entered, want %d", got, want)
			}
		}
		if m.Unlock("a"); len(m.queues) > 0 {
			t.Errorf("a free key is still remembered: %v", m.queues)
		}
	})
}

func TestAWaiterThatGivesUpLeavesTheQueue(t *testing.T) {
	for name, c := range map[string]struct {
		timeout, deadline time.Duration
		right             func(error) bool
	}{
		"its context ends":    {time.Second, time.Minute, func(err error) bool { return errors.Is(err, context.DeadlineExceeded) }},
		"its deadline passes": {time.Minute, time.Second, func(err error) bool { return problem.Is(err, problem.Busy) }},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var m Map[string]
				mustLock(t, &m, "a")
				ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
				defer cancel()
				first, second := make(chan error), make(chan error)
				go func() { first <- m.Lock(ctx, "a", time.Now().Add(c.deadline)) }()
				synctest.Wait()
				go func() { second <- m.Lock(t.Context(), "a", later()) }()
				if err := <-first; !c.right(err) {
					t.Errorf("the first waiter got %v", err)
				}
				m.Unlock("a")
				if err := <-second; err != nil {
					t.Errorf("the waiter behind it got %v", err)
				}
			})
		})
	}
}

func TestAFullQueueRefusesOnlyItsOwnKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := Map[string]{queues: map[string][]chan struct{}{"a": slices.Repeat([]chan struct{}{nil}, maxQueue)}}
		if err := m.Lock(t.Context(), "a", later()); err == nil || err.Error() != problem.Overloaded().Error() {
			t.Errorf("got %v, want the refusal for overload", err)
		}
		if err := m.Lock(t.Context(), "b", time.Now().Add(-time.Second)); err != nil {
			t.Errorf("a free key needs no time, but got %v", err)
		}
	})
}
