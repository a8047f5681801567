package orderlock

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxFlights requests are out at once, so that the client, the server and
	// the database all have work. More would only make each bulk smaller.
	maxFlights = 3
	// slowFlight is the age at which a request stops counting among them. So one
	// that waits for a lock or hangs keeps later calls back for no longer than this.
	slowFlight = 10 * time.Millisecond
	// A bulk that has reached either of these is full, and goes at once.
	maxBulkEntries = 128
	maxBulkBytes   = 256 << 10
)

// batcher decides which calls share a request. A call goes at once unless
// maxFlights requests are out. Those that gather meanwhile go as one bulk.
type batcher struct {
	sender *sender

	mu          sync.Mutex
	queue       []*pending
	queuedBytes int
	flights     []*flight // oldest first
	// watching says that a timer will call dispatch, in case a flight turns slow.
	watching bool
	// locked counts, for each aggregate, the calls that are waiting alone for its lock.
	locked map[string]int
	// contextKeys are those whose values the transport has been seen to use. See bulkContext.
	contextKeys []any
}

// pending is a call that waits to be sent, or for its result.
type pending struct {
	ctx   context.Context
	entry *entry
	// flight is set, under the batcher's lock, when the call leaves the queue.
	flight *flight
	// ready is closed when the call is to go alone, or result has come from its bulk.
	ready  chan struct{}
	result result
}

// flight is one request: a call that goes alone, or a bulk.
type flight struct {
	began time.Time
	calls []*pending
	// waiting counts the calls that have neither taken their result nor given up.
	waiting atomic.Int32
	// cancel ends the request of a bulk. It is nil for a lone call.
	cancel context.CancelFunc
}

// attempt makes a call's first attempt.
func (b *batcher) attempt(ctx context.Context, e *entry) result {
	call := &pending{ctx: ctx, entry: e, ready: make(chan struct{})}
	if !b.enqueue(call) {
		return b.sender.attemptAlone(ctx, e)
	}
	shared := b.await(call)
	if !shared.goAlone {
		return shared
	}
	if shared.wasLocked {
		b.markLocked(e.aggregate, +1)
		defer b.markLocked(e.aggregate, -1)
	}
	alone := b.sender.attemptAlone(ctx, e)
	alone.inDoubt = alone.inDoubt || shared.inDoubt
	return alone
}

// enqueue reports false for a call that must not share a request. A write to an
// aggregate that is known to be locked would delay its whole bulk.
func (b *batcher) enqueue(call *pending) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if isWrite(call.entry.Method) && b.locked[call.entry.aggregate] > 0 || slices.ContainsFunc(b.contextKeys, call.hasValue) {
		return false
	}
	b.queue = append(b.queue, call)
	b.queuedBytes += len(call.entry.Body)
	b.dispatch()
	return true
}

func (b *batcher) markLocked(aggregate string, change int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.locked[aggregate] += change; b.locked[aggregate] == 0 {
		delete(b.locked, aggregate)
	}
}

// await returns the result of a queued call, and sends it if it is alone in its flight.
func (b *batcher) await(call *pending) result {
	select {
	case <-call.ready:
	case <-call.ctx.Done():
		if b.withdraw(call) {
			return result{err: call.ctx.Err()}
		}
	}
	defer b.leave(call.flight)
	if len(call.flight.calls) == 1 {
		return b.sender.attemptAlone(call.ctx, call.entry)
	}
	select {
	case <-call.ready:
		return call.result
	default:
		return result{err: call.ctx.Err(), inDoubt: true}
	}
}

// withdraw reports whether a cancelled call is certain never to be sent.
func (b *batcher) withdraw(call *pending) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(b.queue, call); i >= 0 {
		b.queue = slices.Delete(b.queue, i, i+1)
		b.queuedBytes -= len(call.entry.Body)
	}
	return call.flight == nil
}

// leave ends a flight when its last call is done with it. Ending it as soon as
// its answer came would let the first of its callers to return go alone, just
// ahead of all the others.
func (b *batcher) leave(f *flight) {
	if f.waiting.Add(-1) > 0 {
		return
	}
	if f.cancel != nil {
		f.cancel()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.flights = slices.DeleteFunc(b.flights, func(other *flight) bool { return other == f })
	b.dispatch()
}

// dispatch starts as many flights as may start. The caller holds the lock.
func (b *batcher) dispatch() {
	now := time.Now()
	b.flights = slices.DeleteFunc(b.flights, func(f *flight) bool { return now.Sub(f.began) >= slowFlight })
	if len(b.queue) >= maxBulkEntries || b.queuedBytes >= maxBulkBytes {
		b.launch(len(b.queue), now)
	}
	for len(b.queue) > 0 && len(b.flights) < maxFlights {
		b.launch(min(len(b.queue), b.evenShare()), now)
	}
	if len(b.queue) > 0 && !b.watching {
		b.watching = true
		time.AfterFunc(slowFlight-now.Sub(b.flights[0].began), func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.watching = false
			b.dispatch()
		})
	}
}

// evenShare is the size of a flight if all were alike. One large flight beside
// a small one would leave the server idle while the client works, and the other way round.
func (b *batcher) evenShare() int {
	calls := len(b.queue)
	for _, f := range b.flights {
		calls += len(f.calls)
	}
	return (calls + maxFlights - 1) / maxFlights
}

// launch sends the first n calls of the queue, but for those that have been cancelled.
func (b *batcher) launch(n int, now time.Time) {
	f := &flight{began: now, calls: make([]*pending, 0, n)}
	for _, call := range b.queue[:n] {
		b.queuedBytes -= len(call.entry.Body)
		if call.ctx.Err() == nil {
			call.flight, f.calls = f, append(f.calls, call)
		}
	}
	b.queue = slices.Delete(b.queue, 0, n)
	if len(f.calls) == 0 {
		return
	}
	f.waiting.Store(int32(len(f.calls)))
	b.flights = append(b.flights, f)
	if len(f.calls) == 1 {
		close(f.calls[0].ready)
		return
	}
	shared := newBulkContext(b, f.calls)
	f.cancel = shared.cancel
	go b.sender.sendBulk(shared, f.calls)
}
