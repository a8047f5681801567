package orderlock

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	mathrand "math/rand/v2"
	"net/http"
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
	inDoubt := false // whether an attempt so far may have been applied
	for attempt := 1; ; attempt++ {
		response, err := s.once(request, body)
		if err == nil {
			return response, nil
		}
		inDoubt = unanswered(err) || inDoubt && !settles(err)
		if attempt < s.config.Attempts && passing(err, inDoubt) {
			if err = s.pause(request.Context(), attempt, err); err == nil {
				continue
			}
		}
		if key := request.Header.Get("Idempotency-Key"); inDoubt && key != "" {
			return nil, &UnknownOutcomeError{Key: key, Err: err}
		}
		return nil, err
	}
}

// prepare sets the headers that all attempts share, and returns the body.
func (s *sender) prepare(request *http.Request) ([]byte, error) {
	request.Header.Set("Authorization", "Bearer "+s.config.Token)
	if s.config.OnBehalfOf != "" && request.Header.Get("On-Behalf-Of") == "" {
		request.Header.Set("On-Behalf-Of", s.config.OnBehalfOf)
	}
	writes := request.Method != http.MethodGet && request.Method != http.MethodHead
	if writes && request.Header.Get("Idempotency-Key") == "" {
		request.Header.Set("Idempotency-Key", rand.Text())
	}
	if request.Body == nil {
		return nil, nil
	}
	defer request.Body.Close()
	return io.ReadAll(request.Body)
}

// once reads the whole answer, so that one which is cut short counts as lost.
func (s *sender) once(request *http.Request, body []byte) (*http.Response, error) {
	attempt := request.Clone(request.Context())
	if body != nil {
		attempt.Body = io.NopCloser(bytes.NewReader(body))
	}
	response, err := s.client.Do(attempt)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices && response.StatusCode != http.StatusNotModified {
		return nil, newError(response, answer)
	}
	response.Body = io.NopCloser(bytes.NewReader(answer))
	return response, nil
}

// pause backs off with jitter, so that callers who failed together do not return together.
func (s *sender) pause(ctx context.Context, attempt int, cause error) error {
	delay := firstDelay << min(attempt-1, 16)
	delay = delay/2 + mathrand.N(delay/2)
	if refusal, ok := errors.AsType[*Error](cause); ok {
		delay = max(delay, refusal.RetryAfter)
	}
	select {
	case <-time.After(min(delay, s.config.MaxDelay)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// unanswered reports a failure of the network, a gateway or the database.
func unanswered(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return !ok || refusal.Status >= http.StatusBadGateway && refusal.Status <= http.StatusGatewayTimeout
}

// passing reports whether to send again. After a lost attempt, the lock behind
// a "busy" may be that attempt's own.
func passing(err error, inDoubt bool) bool {
	code := Code(err)
	return unanswered(err) || code == api.ProblemCodeSerializationFailure || inDoubt && code == api.ProblemCodeBusy
}

// settles reports whether the server refused after it had looked for the key,
// which shows that no earlier attempt was applied.
func settles(err error) bool {
	switch Code(err) {
	case "", api.ProblemCodeUnauthenticated, api.ProblemCodeForbidden, api.ProblemCodeRequestTimeout,
		api.ProblemCodeBusy, api.ProblemCodeSerializationFailure, api.ProblemCodeInternal:
		return false
	default:
		return true
	}
}
