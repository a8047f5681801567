package orders

import (
	"maps"
	"slices"
	"sync"
)

// watchers are this server's long-polls, and the end of the feed as it knows it.
type watchers struct {
	// hurry tells an idle sequencer that someone has begun to wait.
	hurry signal

	mu   sync.Mutex
	head Cursor
	// By the order that they watch, or 0 for everything.
	byOrder map[int64]map[*watch]bool
}

type watch struct {
	orderID int64
	woken   signal
}

// watch returns the head, and a watch that any change past that head will wake.
func (ws *watchers) watch(orderID int64) (*watch, Cursor) {
	w := &watch{orderID, newSignal()}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.byOrder[orderID] == nil {
		ws.byOrder[orderID] = map[*watch]bool{}
	}
	ws.byOrder[orderID][w] = true
	return w, ws.head
}

func (ws *watchers) forget(w *watch) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if delete(ws.byOrder[w.orderID], w); len(ws.byOrder[w.orderID]) == 0 {
		delete(ws.byOrder, w.orderID)
	}
}

func (ws *watchers) current() Cursor {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return ws.head
}

func (ws *watchers) any() bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return len(ws.byOrder) > 0
}

// selective reports whether anyone watches a single order.
func (ws *watchers) selective() bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return len(ws.byOrder) > 1 || len(ws.byOrder) == 1 && ws.byOrder[0] == nil
}

// advance moves the head, and wakes the watchers of the changed ids, or all if
// those are not known. Waking too many is harmless: they look, and wait again.
func (ws *watchers) advance(head Cursor, changed []int64) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.head = head
	if len(changed) == 0 {
		changed = slices.Collect(maps.Keys(ws.byOrder))
	}
	for _, id := range append(changed, 0) {
		for w := range ws.byOrder[id] {
			w.woken.signal()
		}
	}
}
