package sdk_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing/iotest"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// network leaves no goroutine behind after a request, so it also serves inside a synctest bubble.
var network = &http.Transport{DisableKeepAlives: true}

// wire records requests, and lets one fault befall each of the next few.
type wire struct {
	sent   []sent
	faults []fault
}

type (
	sent  struct{ key, ifMatch, body string }
	fault func(*http.Request) (*http.Response, error)
)

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.GetBody != nil {
		body = must(io.ReadAll(request.Body))
		request.Body = io.NopCloser(strings.NewReader(string(body)))
	}
	w.sent = append(w.sent, sent{request.Header.Get("Idempotency-Key"), request.Header.Get("If-Match"), string(body)})
	if len(w.faults) == 0 {
		return network.RoundTrip(request)
	}
	next := w.faults[0]
	w.faults = w.faults[1:]
	return next(request)
}

// dropped lets the server commit, and loses its answer.
func dropped(request *http.Request) (*http.Response, error) {
	response, err := network.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body.Close()
	return nil, io.ErrUnexpectedEOF
}

// cutShort lets the server commit, and loses the body of its answer.
func cutShort(request *http.Request) (*http.Response, error) {
	response, err := network.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body.Close()
	response.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
	return response, nil
}

// halved lets the server commit, and passes on half of its body as if that were all.
func halved(request *http.Request) (*http.Response, error) {
	response, err := network.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(body[:len(body)/2]))
	return response, err
}

// passed does no harm, so that a later request meets the next fault.
func passed(request *http.Request) (*http.Response, error) {
	return network.RoundTrip(request)
}

// undelivered loses the request, which to its sender looks like a lost answer.
func undelivered(*http.Request) (*http.Response, error) { return nil, io.ErrUnexpectedEOF }

// refused answers in the server's place.
func refused(status int, code api.ProblemCode) fault {
	return func(*http.Request) (*http.Response, error) {
		body := io.NopCloser(strings.NewReader(fmt.Sprintf(`{"code":%q}`, code)))
		return &http.Response{StatusCode: status, Header: http.Header{"Location": {"/orders"}}, Body: body}, nil
	}
}
