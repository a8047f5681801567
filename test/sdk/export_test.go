package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

func TestAnExportIsAskedForAgainUntilItBegins(t *testing.T) {
	d := newDesk(t)
	d.wire.faults = []fault{refused(http.StatusServiceUnavailable, api.ProblemCodeUnavailable), undelivered}
	equal(t, must(collect(d.a.Orders.Export(t.Context(), orderlock.OrderFilter{}))), []api.Order{d.order.Value})
}

func TestABrokenExportFailsInBothFormats(t *testing.T) {
	d := newDesk(t)
	for _, broken := range []fault{cutShort, halved} {
		d.wire.faults, d.wire.sent = []fault{broken, broken}, nil
		equal(t, errors.Is(errorOf(collect(d.a.Orders.Export(t.Context(), orderlock.OrderFilter{}))), orderlock.ErrBrokenExport), true)
		equal(t, errors.Is(saveUnpaid(t.Context(), d.a, io.Discard), orderlock.ErrBrokenExport), true)
		equal(t, len(d.wire.sent), 2) // a repeat would yield the first orders twice
	}
}

func TestAnExportThatIsAbortedBetweenRecordsFails(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, `{"id":1}`)
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}))
	defer server.Close()
	client := must(orderlock.New(orderlock.Config{URL: server.URL}))
	orders, err := collect(client.Orders.Export(t.Context(), orderlock.OrderFilter{}))
	equal(t, []any{len(orders), errors.Is(err, orderlock.ErrBrokenExport)}, []any{1, true})
}

// paced answers with one order after each pause, until the request is cancelled.
func paced(pauses ...time.Duration) *orderlock.Client {
	answer := func(request *http.Request) (*http.Response, error) {
		body, server := io.Pipe()
		go func() {
			for _, pause := range pauses {
				select {
				case <-time.After(pause):
					fmt.Fprintln(server, `{"id":1}`)
				case <-request.Context().Done():
					server.CloseWithError(context.Cause(request.Context()))
					return
				}
			}
			server.Close()
		}()
		return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
	}
	return must(orderlock.New(orderlock.Config{URL: "http://127.0.0.1", Transport: &wire{faults: []fault{answer}}, Timeout: time.Minute}))
}

func TestTheTimeoutBoundsAnExportsSilenceAndNotItsLength(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		count := 0
		for _, err := range paced(50*time.Second, 50*time.Second, 50*time.Second).Orders.Export(t.Context(), orderlock.OrderFilter{}) {
			equal(t, err, nil)
			if count++; count == 2 {
				time.Sleep(time.Hour) // the caller's own work is not the server's silence
			}
		}
		equal(t, count, 3)

		orders, err := collect(paced(0, time.Hour).Orders.Export(t.Context(), orderlock.OrderFilter{}))
		equal(t, []any{len(orders), errors.Is(err, orderlock.ErrBrokenExport), errors.Is(err, context.DeadlineExceeded)}, []any{1, true, true})
	})
}

// synctest fails the test if the answer's goroutine is left waiting.
func TestLeavingTheLoopEndsTheExport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, err := range paced(0, time.Hour).Orders.Export(context.WithoutCancel(t.Context()), orderlock.OrderFilter{}) {
			equal(t, err, nil)
			break
		}
	})
}
