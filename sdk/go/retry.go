package orderlock

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/orderlock/orderlock/sdk/go/api"
)

const firstDelay = 100 * time.Millisecond

// sender repeats a request, byte for byte and under one idempotency key, while
// its failure is one that may pass. A version conflict is not such a failure.
type sender struct {
	config Config
	client *http.Client
}

func (s *sender) Do(request *http.Request) (*http.Response, error) {
	body, err := s.prepare(request)
	if err != nil {
		return nil, err
	}
	inDoubt := false // whether an attempt so far may have been applied, or may still be
	for attempt := 1; ; attempt++ {
		response, resent, err := s.attempt(request, body)
		if err == nil {
			return response, nil
		}
		inDoubt = (inDoubt || resent || mayHaveApplied(err)) && !rulesOutEveryAttempt(err, request)
		if attempt < s.config.Attempts && shouldResend(err, inDoubt) {
			if err = sleep(request.Context(), s.delay(attempt, err)); err == nil {
				continue
			}
		}
		if inDoubt && isWrite(request) {
			return nil, &UnknownOutcomeError{Key: request.Header.Get("Idempotency-Key"), Err: err}
		}
		return nil, err
	}
}

func isWrite(request *http.Request) bool {
	return request.Method != http.MethodGet && request.Method != http.MethodHead
}

// prepare sets the headers that all attempts share, and returns the body. If it
// fails, nothing has been sent.
func (s *sender) prepare(request *http.Request) ([]byte, error) {
	request.Header.Set("Authorization", "Bearer "+s.config.Token)
	if s.config.OnBehalfOf != "" && request.Header.Get("On-Behalf-Of") == "" {
		request.Header.Set("On-Behalf-Of", s.config.OnBehalfOf)
	}
	if isWrite(request) && request.Header.Get("Idempotency-Key") == "" {
		request.Header.Set("Idempotency-Key", rand.Text())
	}
	if request.Body == nil {
		return nil, request.Context().Err()
	}
	defer request.Body.Close()
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	return body, request.Context().Err()
}

// attempt hands the request to the transport once, and reports whether that
// sent it more than once. net/http does so by itself when a reused connection
// breaks or an HTTP/2 stream is reset, and returns only the last answer.
func (s *sender) attempt(request *http.Request, body []byte) (_ *http.Response, resent bool, _ error) {
	var sends atomic.Int32
	trace := &httptrace.ClientTrace{WroteHeaders: func() { sends.Add(1) }}
	traced := request.Clone(httptrace.WithClientTrace(request.Context(), trace))
	if body != nil {
		traced.Body = io.NopCloser(bytes.NewReader(body))
	}
	response, err := s.fetch(traced)
	return response, sends.Load() > 1, err
}

func (s *sender) fetch(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, exportSuffix) {
		return s.open(request)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	return readWhole(request, response)
}

// readWhole reads all of an answer, so that one which is cut short counts as lost.
func readWhole(request *http.Request, response *http.Response) (*http.Response, error) {
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices && response.StatusCode != http.StatusNotModified {
		return nil, newError(request, response, answer)
	}
	// A proxy can pass on half of a body as if it were whole.
	if isWrite(request) && response.StatusCode != http.StatusNoContent && !json.Valid(answer) {
		return nil, fmt.Errorf("orderlock: the body of a %d is cut short or is not JSON", response.StatusCode)
	}
	response.Body = io.NopCloser(bytes.NewReader(answer))
	return response, nil
}

// shouldResend reports whether the failure may pass. After a lost attempt, the
// lock behind a "busy" may be that attempt's own.
func shouldResend(err error, inDoubt bool) bool {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		return true
	}
	switch refusal.Status {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	default:
		return refusal.Code == api.ProblemCodeSerializationFailure || inDoubt && refusal.Code == api.ProblemCodeBusy
	}
}

// delay backs off with jitter, so that callers who failed together do not return together.
func (s *sender) delay(attempt int, cause error) time.Duration {
	delay := firstDelay << min(attempt-1, 16)
	delay = delay/2 + mathrand.N(delay/2)
	if refusal, ok := errors.AsType[*Error](cause); ok {
		delay = max(delay, refusal.RetryAfter)
	}
	return min(delay, s.config.MaxDelay)
}

func sleep(ctx context.Context, delay time.Duration) error {
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
