package orderlock

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/goccy/go-json"
)

// result is how one attempt ended.
type result struct {
	// response is nil for an entry of a bulk. body is all of its body, unless it is an export.
	response *http.Response
	body     []byte
	err      error
	// inDoubt says that the attempt may have been applied although it failed, or may still be.
	inDoubt bool
	// goAlone says that a bulk did not settle the call. wasLocked says that a lock was the reason.
	goAlone, wasLocked bool
}

// failed returns the result of an attempt that was sent.
func failed(err error) result { return result{err: err, inDoubt: mayHaveApplied(err)} }

func (s *sender) attemptAlone(ctx context.Context, e *entry) result {
	request, err := e.request(ctx, s.server)
	if err != nil {
		return result{err: err}
	}
	s.identify(request)
	return s.attempt(request)
}

// attempt hands the request to the transport once.
func (s *sender) attempt(request *http.Request) result {
	if err := request.Context().Err(); err != nil {
		return result{err: err}
	}
	ctx, sends := countSends(request.Context())
	fetched := s.fetch(request.WithContext(ctx))
	fetched.inDoubt = fetched.inDoubt || sends.Load() > 1
	return fetched
}

// countSends counts how often a request is written. net/http resends one by
// itself when a reused connection breaks or an HTTP/2 stream is reset, and
// returns only the last answer.
func countSends(ctx context.Context) (context.Context, *atomic.Int32) {
	sends := new(atomic.Int32)
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sends.Add(1) }}), sends
}

func (s *sender) fetch(request *http.Request) result {
	if strings.HasSuffix(request.URL.Path, exportSuffix) {
		return s.open(request)
	}
	response, err := s.client.Do(request) //nolint:bodyclose // readResult closes it.
	if err != nil {
		return failed(err)
	}
	return readResult(request, response)
}

func readResult(request *http.Request, response *http.Response) result {
	var buffer bytes.Buffer
	if err := readWhole(request, response, &buffer); err != nil {
		return failed(err)
	}
	// A proxy can pass on half of a body as if it were whole.
	isJSON := isWrite(request.Method) || response.StatusCode != http.StatusNotModified && hasType(request, response, "application/json")
	if isJSON && !hasNoBody(response) && !json.Valid(buffer.Bytes()) {
		return failed(errCutShort(response.StatusCode))
	}
	response.Body = io.NopCloser(&buffer)
	return result{response: response, body: buffer.Bytes()}
}

// hasType reports whether the answer should have a body of this media type.
func hasType(request *http.Request, response *http.Response, mediaType string) bool {
	return request.Method != http.MethodHead && strings.HasPrefix(response.Header.Get("Content-Type"), mediaType)
}

// hasNoBody reports whether a successful write is meant to be answered without a body.
func hasNoBody(response *http.Response) bool {
	return response.StatusCode == http.StatusNoContent ||
		response.StatusCode == http.StatusCreated && response.Header.Get("Preference-Applied") == "return=minimal"
}

// readWhole reads all of an answer, so that one which is cut short counts as lost. A refusal is an [*Error].
func readWhole(request *http.Request, response *http.Response, into *bytes.Buffer) error {
	defer response.Body.Close()
	const maxTrustedLength = 1 << 20
	into.Grow(int(min(max(response.ContentLength, 0), maxTrustedLength)) + bytes.MinRead)
	if _, err := into.ReadFrom(response.Body); err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices && response.StatusCode != http.StatusNotModified {
		if hasType(request, response, "application/problem+json") && !json.Valid(into.Bytes()) {
			return errCutShort(response.StatusCode)
		}
		retryAfter, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return newError(response.StatusCode, retryAfter, into.Bytes(), request.URL.Query().Get(allowRefundDue) == "true")
	}
	return nil
}

func errCutShort(status int) error {
	return fmt.Errorf("orderlock: the body of a %d is cut short or is not JSON", status)
}
