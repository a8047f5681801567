package coalesce_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orderlock/orderlock/internal/coalesce"
)

// heldBatches is a ByKey whose batches each run until the test ends them.
type heldBatches struct {
	coalesce.ByKey[string, int]
	running map[string]chan []int
	// ends gives a batch that the test has seen its error. It panics with errPanic.
	ends chan error
}

var errPanic = errors.New("broken")

func holdBatches(maxBatch int) *heldBatches {
	h := &heldBatches{running: map[string]chan []int{"a": make(chan []int), "b": make(chan []int)}, ends: make(chan error)}
	h.MaxBatch, h.MaxWait = maxBatch, time.Second
	h.Run = func(key string, items []int) error {
		h.running[key] <- items
		err := <-h.ends
		if errors.Is(err, errPanic) {
			panic(err)
		}
		return err
	}
	return h
}

// call makes a call, and returns once that is running or waiting.
func (h *heldBatches) call(key string, items ...int) <-chan error {
	result := make(chan error, 1)
	go func() {
		defer func() {
			if recover() != nil {
				result <- errPanic
			}
		}()
		result <- h.Do(key, items...)
	}()
	synctest.Wait()
	return result
}

// end ends the key's batch with err. It must have these items, and be the key's only one that runs.
func (h *heldBatches) end(t *testing.T, key string, err error, items ...int) {
	t.Helper()
	if got := <-h.running[key]; !slices.Equal(got, items) {
		t.Errorf("got the batch %v, want %v", got, items)
	}
	synctest.Wait()
	select {
	case other := <-h.running[key]:
		t.Fatalf("the batch %v runs beside %v", other, items)
	case h.ends <- err:
	}
}

func TestCallsWithOneKeyTakeTurnsInBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, failure := holdBatches(3), errors.New("failed")
		results := []<-chan error{h.call("a", 1), h.call("a", 2), h.call("a", 3), h.call("a", 4, 5), h.call("b", 6)}
		h.end(t, "b", nil, 6)
		h.end(t, "a", nil, 1)
		results = append(results, h.call("a", 7))
		h.end(t, "a", failure, 2, 3) // one call's items stay together
		h.end(t, "a", nil, 4, 5, 7)
		for i, want := range []error{nil, failure, failure, nil, nil, nil} {
			if got := <-results[i]; !errors.Is(got, want) {
				t.Errorf("call %d gave %v, want %v", i, got, want)
			}
		}
	})
}

func TestAPanicDoesNotLeaveAKeyTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := holdBatches(1)
		first, second := h.call("a", 1), h.call("a", 2)
		h.end(t, "a", errPanic, 1)
		h.end(t, "a", errPanic, 2)
		if err := <-first; !errors.Is(err, errPanic) {
			t.Errorf("a panic on the caller's goroutine gave %v", err)
		}
		if err := <-second; err == nil || !strings.Contains(err.Error(), "panic: broken") {
			t.Errorf("a panic in a batch gave %v", err)
		}
		h.call("a", 3)
		h.end(t, "a", nil, 3)
	})
}

func TestCallsThatAreTooManyOrWaitTooLongAreShedUnrun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := holdBatches(1)
		h.call("a", 0)
		var crowd []<-chan error
		for i := range 20 {
			crowd = append(crowd, h.call("a", 1+i))
		}
		if len(crowd[0]) != 0 || len(crowd[19]) != 1 {
			t.Error("the first of the crowd must wait, and the last be refused at once")
		}
		time.Sleep(2 * h.MaxWait)
		h.end(t, "a", nil, 0)
		for i, result := range crowd {
			if err := <-result; !errors.Is(err, coalesce.ErrShed) {
				t.Errorf("call %d gave %v", i, err)
			}
		}
		h.call("a", 21)
		h.end(t, "a", nil, 21)
	})
}
