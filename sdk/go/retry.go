package orderlock

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	mathrand "math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/orderlock/orderlock/sdk/go/api"
)

const firstDelay = 100 * time.Millisecond

// sender repeats a request, byte for byte and under one idempotency key, while
// its failure is one that may pass. A version conflict is not such a failure.
type sender struct {
	config Config
	// server is the URL, with a slash at its end.
	server string
	client *http.Client
	// batcher is nil if batching is off.
	batcher *batcher
}

// Do sends any request, and always alone.
func (s *sender) Do(request *http.Request) (*http.Response, error) {
	s.identify(request)
	// Only the entries of a bulk take keys.
	if isWrite(request.Method) && request.Header.Get("Idempotency-Key") == "" && !strings.HasSuffix(request.URL.Path, bulkPath) {
		request.Header.Set("Idempotency-Key", rand.Text())
	}
	body, err := readBody(request)
	if err != nil {
		return nil, err
	}
	e := &entry{Method: request.Method, IfMatch: request.Header.Get("If-Match"), Key: request.Header.Get("Idempotency-Key")}
	last, err := s.repeat(request.Context(), e, func(int) result {
		fresh := request.Clone(request.Context())
		if body != nil {
			fresh.Body = io.NopCloser(bytes.NewReader(body))
		}
		return s.attempt(fresh)
	})
	return last.response, err
}

// send returns the body of the answer to an entry. Only its first attempt may
// share a request, so that whatever failed a bulk cannot fail the others again.
func (s *sender) send(ctx context.Context, e *entry) ([]byte, error) {
	if isWrite(e.Method) && e.Key == "" {
		e.Key = rand.Text()
	}
	last, err := s.repeat(ctx, e, func(attempt int) result {
		if attempt == 1 && s.batcher != nil && e.fitsInBulk() {
			return s.batcher.attempt(ctx, e)
		}
		return s.attemptAlone(ctx, e)
	})
	return last.body, err
}

// repeat makes attempts at the request that e describes, until one succeeds or no more may be made.
func (s *sender) repeat(ctx context.Context, e *entry, try func(attempt int) result) (result, error) {
	inDoubt := false // whether an attempt so far may have been applied, or may still be
	for attempt := 1; ; attempt++ {
		last := try(attempt)
		err := last.err
		if err == nil {
			return last, nil
		}
		inDoubt = (inDoubt || last.inDoubt) && !rulesOutEveryAttempt(err, e.IfMatch)
		safeToRepeat := e.Key != "" || !isWrite(e.Method)
		if attempt < s.config.Attempts && safeToRepeat && shouldResend(err, inDoubt) {
			if err = sleep(ctx, s.delay(attempt, err)); err == nil {
				continue
			}
		}
		if inDoubt && isWrite(e.Method) {
			return result{}, &UnknownOutcomeError{Key: e.Key, Err: err}
		}
		return result{}, err
	}
}

func isWrite(method string) bool { return method != http.MethodGet && method != http.MethodHead }

// identify says who calls.
func (s *sender) identify(request *http.Request) {
	request.Header.Set("Authorization", "Bearer "+s.config.Token)
	if s.config.OnBehalfOf != "" && request.Header.Get("On-Behalf-Of") == "" {
		request.Header.Set("On-Behalf-Of", s.config.OnBehalfOf)
	}
}

func readBody(request *http.Request) ([]byte, error) {
	if request.Body == nil {
		return nil, nil
	}
	defer request.Body.Close()
	return io.ReadAll(request.Body)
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
