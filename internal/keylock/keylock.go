// Package keylock lets one request at a time through for each key, in order of arrival.
// Correctness never rests on it, since it knows only this process. It keeps a crowd at
// one aggregate from becoming a crowd in the database.
package keylock

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/orderlock/orderlock/internal/problem"
)

// Map is a lock for each key. Its zero value is ready to use.
type Map[K comparable] struct {
	mu sync.Mutex
	// A key is present while someone holds it, and lists who waits.
	queues map[K][]chan struct{}
}

// A crowd at one key must leave room in the server for everyone else.
const maxQueue = 2048

// Lock waits for the key's turn. Unless it fails, the caller must call Unlock.
func (m *Map[K]) Lock(ctx context.Context, key K, deadline time.Time) error {
	m.mu.Lock()
	if m.takeIfFree(key) {
		m.mu.Unlock()
		return nil
	}
	queue := m.queues[key]
	if len(queue) >= maxQueue {
		m.mu.Unlock()
		return problem.Overloaded()
	}
	turn := make(chan struct{})
	m.queues[key] = append(queue, turn)
	m.mu.Unlock()

	var err error
	select {
	case <-turn:
		return nil
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(time.Until(deadline)):
		err = problem.LockHeld()
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	place := slices.Index(m.queues[key], turn)
	if place < 0 {
		return nil // the turn came just then
	}
	m.queues[key] = slices.Delete(m.queues[key], place, place+1)
	return err
}

// TryLock takes the key if it is free.
func (m *Map[K]) TryLock(key K) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.takeIfFree(key)
}

func (m *Map[K]) takeIfFree(key K) bool {
	if _, taken := m.queues[key]; taken {
		return false
	}
	if m.queues == nil {
		m.queues = map[K][]chan struct{}{}
	}
	m.queues[key] = nil
	return true
}

// Unlock passes the key to the next in line.
func (m *Map[K]) Unlock(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if queue := m.queues[key]; len(queue) > 0 {
		close(queue[0])
		m.queues[key] = queue[1:]
	} else {
		delete(m.queues, key)
	}
}
