//go:build chaos

package chaos_test

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// receiver takes a webhook's deliveries as a careful consumer would: it handles each webhook-id once.
// Now and then it fails, before or after it has handled a page.
type receiver struct {
	mu       sync.Mutex
	random   *rand.Rand
	pages    map[string][]feedItem
	handled  map[string]bool
	items    []feedItem
	failures int
	// altered lists the ids that came again with other changes.
	altered []string
}

var reachesReceiver = apitest.Setenv("ORDERLOCK_WEBHOOK_NETWORKS", "127.0.0.1/32")

func newReceiver(t *testing.T, s *site) *receiver {
	t.Helper()
	r := &receiver{random: seeded(-4), pages: map[string][]feedItem{}, handled: map[string]bool{}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	s.servers[0].Load().Admin().Post("/webhooks", apitest.M{"url": server.URL}).Want(201)
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var page struct{ Items []feedItem }
	if body, err := io.ReadAll(request.Body); err != nil || json.Unmarshal(body, &page) != nil {
		w.WriteHeader(http.StatusBadRequest) // its sender has been killed
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	id := request.Header.Get("webhook-id")
	if first, repeated := r.pages[id]; repeated && !slices.Equal(first, page.Items) {
		r.altered = append(r.altered, id)
	}
	r.pages[id] = page.Items

	// Each failure pauses the webhook for a second, so most attempts succeed. The first three fail, one in each way.
	fate := r.random.IntN(150)
	if r.failures < 3 {
		fate = r.failures
	}
	if fate != 0 && !r.handled[id] {
		r.handled[id], r.items = true, append(r.items, page.Items...)
	}
	if fate < 3 {
		r.failures++
	}
	switch fate {
	case 0, 1:
		w.WriteHeader(http.StatusServiceUnavailable)
	case 2:
		panic(http.ErrAbortHandler)
	}
}

// check waits until the webhook has caught up, and wants it to have got just what the feed's consumer has, in the same sequence.
func (r *receiver) check(t *testing.T, s *site, e *evidence) {
	t.Helper()
	admin := s.servers[0].Load().Admin()
	for hook := admin.Get("/webhooks/1").Want(200); apitest.At[float64](hook, "lag_seconds") > 0; {
		cursor := hook.Str("cursor")
		apitest.Eventually(t, "the webhook to get on", func() bool {
			hook = admin.Get("/webhooks/1").Want(200)
			return hook.Str("cursor") != cursor
		})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.items, e.feed) {
		e.found("webhook", "its %d changes are not the feed's %d", len(r.items), len(e.feed))
	}
	for _, id := range r.altered {
		e.found("webhook", "%s came again with other changes", id)
	}
	t.Logf("the webhook delivered %d changes in %d pages, and its receiver failed %d times", len(r.items), len(r.pages), r.failures)
}
