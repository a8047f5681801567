package orders

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/orderlock/orderlock/internal/problem"
)

// turnstile lets one request at a time through for each key, in order of
// arrival. Correctness never rests on it, since it knows only this process. It
// keeps a crowd at one aggregate from becoming a crowd in the database.
type turnstile[K comparable] struct {
	mu sync.Mutex
	// A key is present while someone is inside, and lists who waits.
	queues map[K][]chan struct{}
}

// A crowd at one key must leave room in the server for everyone else.
const maxQueue = 2048

// enter waits for the key's turn. Unless it fails, the caller must leave.
func (t *turnstile[K]) enter(ctx context.Context, key K, deadline time.Time) error {
	t.mu.Lock()
	queue, taken := t.queues[key]
	if !taken {
		if t.queues == nil {
			t.queues = map[K][]chan struct{}{}
		}
		t.queues[key] = nil
		t.mu.Unlock()
		return nil
	}
	if len(queue) >= maxQueue {
		t.mu.Unlock()
		return problem.Overloaded()
	}
	turn := make(chan struct{})
	t.queues[key] = append(queue, turn)
	t.mu.Unlock()

	var err error
	select {
	case <-turn:
		return nil
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(time.Until(deadline)):
		err = errBusy()
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	place := slices.Index(t.queues[key], turn)
	if place < 0 {
		return nil // the turn came just then
	}
	t.queues[key] = slices.Delete(t.queues[key], place, place+1)
	return err
}

func (t *turnstile[K]) leave(key K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if queue := t.queues[key]; len(queue) > 0 {
		close(queue[0])
		t.queues[key] = queue[1:]
	} else {
		delete(t.queues, key)
	}
}
