package feed

import (
	"maps"
	"slices"
	"sync"

	"github.com/orderlock/orderlock/internal/background"
)

// watchers are this server's long-polls, and the end of the feed as it knows it.
type watchers struct {
	// hurry tells an idle sequencer that someone has begun to wait.
	hurry background.Signal

	mu   sync.Mutex
	head Cursor
	// By the id of the aggregate that they watch, or 0 for everything.
	byID map[int64]map[*watch]bool
}

type watch struct {
	id    int64
	woken background.Signal
}

// watch returns the head, and a watch that any change past that head will wake.
func (ws *watchers) watch(id int64) (*watch, Cursor) {
	w := &watch{id, background.NewSignal()}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.byID[id] == nil {
		ws.byID[id] = map[*watch]bool{}
	}
	ws.byID[id][w] = true
	return w, ws.head
}

func (ws *watchers) forget(w *watch) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if delete(ws.byID[w.id], w); len(ws.byID[w.id]) == 0 {
		delete(ws.byID, w.id)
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
	return len(ws.byID) > 0
}

// selective reports whether anyone watches a single aggregate.
func (ws *watchers) selective() bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return len(ws.byID) > 1 || len(ws.byID) == 1 && ws.byID[0] == nil
}

// advance moves the head, and wakes the watchers of the changed ids, or all if
// those are not known. Waking too many is harmless: they look, and wait again.
func (ws *watchers) advance(head Cursor, changed []int64) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.head = head
	if len(changed) == 0 {
		changed = slices.Collect(maps.Keys(ws.byID))
	}
	for _, id := range append(changed, 0) {
		for w := range ws.byID[id] {
			w.woken.Send()
		}
	}
}
