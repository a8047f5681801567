package orderlock

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/goccy/go-json"

	"github.com/orderlock/orderlock/sdk/go/api"
)

const bulkPath = "/bulk"

// bulkTimeout is how long calls wait for a bulk if they have another attempt,
// which each makes alone. The server does not let an entry wait long for a lock,
// so after this time the connection hangs, or one entry holds up the rest.
const bulkTimeout = 3 * time.Second

// bulkResult is what one entry would have got alone.
type bulkResult struct {
	Status     int             `json:"status"`
	RetryAfter int             `json:"retry_after"`
	Body       json.RawMessage `json:"body"`
}

// sendBulk sends the calls in one request, and gives each its result.
func (s *sender) sendBulk(ctx *bulkContext, calls []*pending) {
	results, sends, err := s.fetchBulk(ctx, calls)
	for i, call := range calls {
		switch {
		case err == nil:
			call.result = results[i].of(call.entry)
		case ctx.disbanded.Load():
			call.result = result{goAlone: true, inDoubt: sends > 0}
		default:
			call.result = shareOfFailure(err)
		}
		call.result.inDoubt = call.result.inDoubt || sends > 1
		close(call.ready)
	}
}

// bulkAnswers holds buffers to read answers into. Decoding copies each body out of them.
var bulkAnswers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// spareBodies holds the buffers of bodies that have been decoded, for later ones to be copied into.
var spareBodies = sync.Pool{New: func() any { return new([]byte) }}

// emptyResults returns a list with room for so many results and their bodies, which decoding appends to.
func emptyResults(count int) []bulkResult {
	results := make([]bulkResult, count)
	for i := range results {
		results[i].Body = (*spareBodies.Get().(*[]byte))[:0]
	}
	return results[:0]
}

// fetchBulk returns a result for each call, and how often the request was written.
func (s *sender) fetchBulk(ctx context.Context, calls []*pending) (_ []bulkResult, sends int, _ error) {
	if s.config.Attempts > 1 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, bulkTimeout)
		defer cancel()
	}
	ctx, counter := countSends(ctx)
	request, err := s.bulkRequest(ctx, calls)
	if err != nil {
		return nil, 0, err
	}
	response, err := s.client.Do(request)
	sends = int(counter.Load())
	if err != nil {
		return nil, sends, err
	}
	buffer := bulkAnswers.Get().(*bytes.Buffer)
	defer bulkAnswers.Put(buffer)
	buffer.Reset()
	if err := readWhole(request, response, buffer); err != nil {
		return nil, sends, err
	}
	answer := struct {
		Results []bulkResult `json:"results"`
	}{emptyResults(len(calls))}
	if json.Unmarshal(buffer.Bytes(), &answer) != nil || len(answer.Results) != len(calls) {
		return nil, sends, errCutShort(response.StatusCode)
	}
	return answer.Results, sends, nil
}

func (s *sender) bulkRequest(ctx context.Context, calls []*pending) (*http.Request, error) {
	entries := make([]*entry, len(calls))
	for i, call := range calls {
		entries[i] = call.entry
	}
	body, err := json.Marshal(struct {
		Requests []*entry `json:"requests"`
	}{entries})
	if err != nil {
		return nil, err
	}
	request, err := (&entry{Method: http.MethodPost, Path: bulkPath, Body: body}).request(ctx, s.server)
	if err != nil {
		return nil, err
	}
	s.identify(request)
	// Each write in it has a key, so net/http may resend it when an idle connection
	// turns out to be closed. An empty header tells it so, and is not sent.
	request.Header["Idempotency-Key"] = nil
	return request, nil
}

func (r bulkResult) of(e *entry) result {
	switch {
	case r.Status == http.StatusNoContent, r.Status/100 == 2 && len(r.Body) > 0:
		return result{body: r.Body}
	case r.Status < http.StatusBadRequest:
		return failed(fmt.Errorf("orderlock: a result in a bulk has the status %d and no usable body", r.Status))
	}
	refusal := newError(r.Status, r.RetryAfter, r.Body, e.AllowRefundDue)
	if refusal.Code == api.ProblemCodeBusy {
		// Alone, it waits much longer for the lock.
		return result{goAlone: true, wasLocked: true}
	}
	return failed(refusal)
}

// shareOfFailure returns what the failure of a whole bulk means for one of its calls.
func shareOfFailure(err error) result {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		return failed(err)
	}
	switch refusal.Status {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity:
		// These are about the bulk's path, its size or one of its entries, and say nothing of this call.
		return result{goAlone: true}
	default:
		return failed(new(*refusal)) // a copy, since callers may change what they are given
	}
}
