// Package webhooks tests deliveries to receivers on loopback.
package webhooks

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

type M = apitest.M

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

var loopback = apitest.Setenv("ORDERLOCK_WEBHOOK_NETWORKS", "127.0.0.1/32")

func start(t *testing.T, options ...apitest.ServeOption) (s *apitest.Server, admin *apitest.Client) {
	t.Helper()
	t.Parallel()
	s = apitest.Start(t, options...)
	return s, s.Admin()
}

// delivery is one request, whose sender waits until the test answers it.
type delivery struct {
	header http.Header
	body   []byte
	status chan<- int
	// abandoned is closed when its sender has hung up.
	abandoned <-chan struct{}

	Items []struct {
		ID int64 `json:"id"`
	} `json:"items"`
	Next string `json:"next_cursor"`
}

func (d *delivery) id() string { return d.header.Get("webhook-id") }

type receiver struct {
	t        *testing.T
	url      string
	arrivals chan *delivery
}

func newReceiver(t *testing.T) *receiver {
	t.Helper()
	r := &receiver{t: t, arrivals: make(chan *delivery, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		status := make(chan int, 1)
		d := &delivery{header: request.Header, status: status, abandoned: request.Context().Done()}
		d.body, _ = io.ReadAll(request.Body)
		if err := json.Unmarshal(d.body, d); err != nil {
			t.Errorf("%s %s: %v", request.Method, d.body, err)
		}
		r.arrivals <- d
		select {
		case code := <-status:
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(code)
		case <-d.abandoned:
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) any() *delivery {
	r.t.Helper()
	select {
	case d := <-r.arrivals:
		return d
	case <-time.After(30 * time.Second):
		r.t.Fatal("no delivery arrived")
		return nil
	}
}

// next returns the next delivery, which must hold the changes of these orders.
func (r *receiver) next(orders ...int64) *delivery {
	r.t.Helper()
	d := r.any()
	var got []int64
	for _, item := range d.Items {
		got = append(got, item.ID)
	}
	if !slices.Equal(got, orders) {
		r.t.Fatalf("got the changes of %v, and not of %v", got, orders)
	}
	return d
}

func (r *receiver) wantNothing() {
	r.t.Helper()
	if len(r.arrivals) > 0 {
		r.t.Errorf("got %s", (<-r.arrivals).body)
	}
}

func create(c *apitest.Client) int64 {
	return c.Post("/orders", M{"currency": "EUR"}).Want(201).Int("id")
}

func subscribe(admin *apitest.Client, url string) *apitest.Response {
	return admin.Post("/webhooks", M{"url": url}).Want(201)
}

// await returns a webhook once a member of it has this value.
func await(t *testing.T, admin *apitest.Client, hook *apitest.Response, member string, value any) (now *apitest.Response) {
	t.Helper()
	apitest.Eventually(t, fmt.Sprint(member, " to be ", value), func() bool {
		now = admin.Get(hook.Location()).Want(200)
		return fmt.Sprint(now.Get(member)) == fmt.Sprint(value)
	})
	return now
}
