package http

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/problem"
)

// Limits on a body, in bytes.
const (
	maxBody     = 1 << 20
	maxUnitBody = 16 << 20
)

func tooLarge(limit int64) error {
	return problem.New(problem.TooLarge, "The body is larger than the limit of %d MiB.", limit>>20)
}

// body reads the JSON of a write, and binds the idempotency key to it. Every
// write calls it. The result is nil if the request has no body.
func (x *request) body(limit int64) (jsonbody.Body, error) {
	return x.bodyPassing(jsonbody.Check, limit)
}

func (x *request) bodyPassing(check func([]byte) (jsonbody.Body, error), limit int64) (jsonbody.Body, error) {
	r := x.Request
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	budget := x.api.admission.budgetFor(r.ContentLength, limit)
	data, err := x.receive(budget, limit)
	if x.bodySize = len(data); err == nil && len(data) > smallBody {
		err = x.await(budget.parsing, int64(len(data)))
		defer x.release(budget.parsing)
	}
	if err == nil && len(data) > 0 {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, unreadable(err, limit)
	}
	if err := x.bindKey(data); err != nil || len(data) == 0 {
		return nil, err
	}
	if err := checkMediaType(r); err != nil {
		x.Header().Set("Accept-Patch", mergePatchType+", "+jsonType)
		return nil, err
	}
	return check(data)
}

// receive reads the body within its budget. A large one of known length waits
// for room for all of it: several that arrived side by side would each get a
// part, and all be refused. Others are counted as they arrive.
func (x *request) receive(budget bodyBudget, limit int64) ([]byte, error) {
	r := x.Request
	switch {
	case r.ContentLength > maxBody:
		if err := x.await(budget.received, r.ContentLength); err != nil {
			return nil, err
		}
	case r.ContentLength < 0 || r.ContentLength > smallBody:
		return io.ReadAll(&metered{Reader: http.MaxBytesReader(x.ResponseWriter, r.Body, limit), x: x, budget: budget.received})
	}
	data := make([]byte, r.ContentLength)
	_, err := io.ReadFull(r.Body, data)
	return data, err
}

func unreadable(err error, limit int64) error {
	if problem.From(err) != nil {
		return err
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge(limit)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return problem.New(problem.RequestTimeout, "The body did not arrive in time.")
	}
	return problem.New(problem.Malformed, "The body could not be read: %v.", err)
}

func checkMediaType(r *http.Request) error {
	if coding := r.Header.Get("Content-Encoding"); coding != "" && !strings.EqualFold(coding, "identity") {
		return problem.New(problem.UnsupportedMediaType, "Send the body uncompressed, without Content-Encoding.")
	}
	given := r.Header.Get("Content-Type")
	if given == jsonType || given == "" {
		return nil
	}
	name, _, _ := mime.ParseMediaType(given)
	if name == jsonType || name == mergePatchType && r.Method == http.MethodPatch {
		return nil
	}
	return problem.New(problem.UnsupportedMediaType, "Send Content-Type: application/json, not %.100q.", given)
}

// envelope reads a body that is the request's own, and no part of an aggregate.
// One with no required member may be left out.
func (x *request) envelope(limit int64, member func(r *jsonbody.Reader, name string), required ...string) error {
	body, err := x.body(limit)
	if err != nil {
		return err
	}
	return readEnvelope(body, member, required...)
}

func readEnvelope(body jsonbody.Body, member func(r *jsonbody.Reader, name string), required ...string) error {
	switch {
	case body == nil && len(required) > 0:
		return jsonbody.Missing()
	case body == nil:
		return nil
	}
	return jsonbody.Read(body, func(r *jsonbody.Reader) {
		r.Object(func(name string) { member(r, name) }, required...)
	})
}

// noMembers is the envelope of a write that takes no input.
func noMembers(r *jsonbody.Reader, _ string) { r.Unknown() }
