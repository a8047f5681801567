package orderlock

import (
	"context"
	"slices"
	"sync/atomic"
)

// bulkContext is the context of a bulk, which belongs to none of its calls.
//
// A [Config.Transport] may take a credential, an actor or a trace from a
// request's context, and a bulk cannot carry one for each call. So when the
// transport looks for a value that one of the calls has, the bulk is cancelled
// and its calls go alone. So do all later calls that have such a value.
type bulkContext struct {
	context.Context
	cancel  context.CancelFunc
	batcher *batcher
	calls   []*pending
	// disbanded says that the bulk was cancelled for that reason.
	disbanded atomic.Bool
}

func newBulkContext(b *batcher, calls []*pending) *bulkContext {
	ctx, cancel := context.WithCancel(context.Background())
	return &bulkContext{Context: ctx, cancel: cancel, batcher: b, calls: calls}
}

func (c *bulkContext) Value(key any) any {
	// Package context finds its own state by such a look-up.
	if own := c.Context.Value(key); own != nil {
		return own
	}
	if slices.ContainsFunc(c.calls, func(call *pending) bool { return call.hasValue(key) }) {
		c.batcher.keepApart(key)
		c.disbanded.Store(true)
		c.cancel()
	}
	return nil
}

func (p *pending) hasValue(key any) bool { return p.ctx.Value(key) != nil }

func (b *batcher) keepApart(key any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.contextKeys, key) {
		b.contextKeys = append(b.contextKeys, key)
	}
}
