// Package orderlock reads, edits and saves Orderlock's orders and customers
// without losing anyone's change.
//
// [Collection.Update] applies a function to the current version, and runs it again
// if someone else writes first.
//
// What you read keeps the ETag that it came with, and a save quotes that tag.
// If someone else wrote first, the save returns a [ConflictError], which can
// merge the edit. Package api holds the generated types and every route.
package orderlock

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// Config says where the server is and who calls it. Only URL and Token are needed.
type Config struct {
	URL   string
	Token string
	// OnBehalfOf names the user for whom a delegate key acts.
	OnBehalfOf string
	// Transport is a copy of http.DefaultTransport that keeps more connections, unless given.
	Transport http.RoundTripper
	// Attempts is how often a request is sent at most: 5 unless given.
	Attempts int
	// UpdateAttempts is how often Update runs its function at most: 100 unless given.
	UpdateAttempts int
	// Timeout bounds each attempt: one minute unless given. Of an export, it
	// bounds the wait for its start, and each wait for more.
	Timeout time.Duration
	// MaxDelay bounds each pause between attempts: 5 seconds unless given.
	MaxDelay time.Duration
	// DisableBatching sends each call as a request of its own. By default, calls
	// that are made at the same time share one POST /bulk.
	DisableBatching bool
}

// Client is safe for concurrent use. Share one, so that concurrent calls can share requests.
type Client struct {
	Orders    Orders
	Customers Customers
	// API has every route, with the same retries and errors. Each of its calls is a
	// request of its own. Pass their results to [Decode].
	API *api.Client

	timeout time.Duration
}

// New returns a client. It sends nothing yet.
func New(config Config) (*Client, error) {
	if u, err := url.Parse(config.URL); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("orderlock: the URL %q must begin with http:// or https:// and a host", config.URL)
	}
	config.Attempts = cmp.Or(config.Attempts, 5)
	config.UpdateAttempts = cmp.Or(config.UpdateAttempts, 100)
	config.Timeout = cmp.Or(config.Timeout, time.Minute)
	config.MaxDelay = cmp.Or(config.MaxDelay, 5*time.Second)
	if config.Transport == nil {
		config.Transport = defaultTransport()
	}
	s := &sender{config: config, client: &http.Client{
		Transport: config.Transport,
		Timeout:   config.Timeout,
		// A redirect can turn a write into a GET, whose 200 would pass for a save.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if !config.DisableBatching {
		s.batcher = &batcher{sender: s, locked: map[string]int{}}
	}
	generated, err := api.NewClient(config.URL, api.WithHTTPClient(s))
	if err != nil {
		return nil, err
	}
	s.server = generated.Server
	return &Client{
		Orders:    Orders{Collection[api.Order, api.OrderCreate, api.OrderPatch]{route{api: generated, sender: s, path: "/orders"}}},
		Customers: Customers{Collection[api.Customer, api.CustomerCreate, api.CustomerPatch]{route{api: generated, sender: s, path: "/customers"}}},
		API:       generated,
		timeout:   config.Timeout,
	}, nil
}

// Option adjusts one request.
type Option = api.RequestEditorFn

// Key gives a write your own Idempotency-Key in place of a random one, so that
// it is applied once even if your program restarts and sends it again.
func Key(key string) Option {
	// An event's id that is missing must not pass for no key at all.
	if strings.TrimSpace(key) == "" || strings.ContainsAny(key, "\r\n") {
		return func(context.Context, *http.Request) error {
			return fmt.Errorf("orderlock: the key %q is empty or has a line break", key)
		}
	}
	return header("Idempotency-Key", key)
}

// AllowRefundDue lets a write to an order leave a negative balance, as an
// overpayment or a cut of a paid order does. If the write meets a conflict, the
// conflict's Merge and Resolve allow it too.
func AllowRefundDue() Option {
	return func(_ context.Context, request *http.Request) error {
		// Update passes its options to its read as well.
		if isWrite(request.Method) {
			query := request.URL.Query()
			query.Set(allowRefundDue, "true")
			request.URL.RawQuery = query.Encode()
		}
		return nil
	}
}

const (
	allowRefundDue = "allow_refund_due"
	refundDueQuery = allowRefundDue + "=true"
)

func header(name, value string) Option {
	return func(_ context.Context, request *http.Request) error {
		request.Header.Set(name, value)
		return nil
	}
}

// Decode reads the result of a call on [Client.API]:
//
//	page, err := orderlock.Decode[api.OrderPage](client.API.ListOrders(ctx, nil))
func Decode[T any](response *http.Response, err error) (value T, _ error) {
	if err != nil {
		return value, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&value); err != nil {
		return value, fmt.Errorf("orderlock: reading the body of a %d: %w", response.StatusCode, err)
	}
	return value, nil
}

func discard(response *http.Response, err error) error {
	if err != nil {
		return err
	}
	return response.Body.Close()
}
