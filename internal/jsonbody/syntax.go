package jsonbody

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/problem"
)

// Body is JSON that Check has passed, or a value from within such JSON.
type Body []byte

// No body of this API nests half as deep.
const maxDepth = 32

// Check refuses all but one well-formed JSON value, in valid UTF-8 and with no
// member named twice.
func Check(data []byte) (Body, error) {
	r := newReader(data)
	defer r.release()
	for {
		if _, err := r.dec.ReadToken(); err != nil {
			return nil, syntaxProblem(err)
		}
		depth := r.dec.StackDepth()
		if depth == 0 {
			break
		}
		if depth > maxDepth {
			return nil, problem.New(problem.Malformed, "The body nests more than %d levels deep.", maxDepth)
		}
	}
	end := r.dec.InputOffset()
	if _, err := r.dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, problem.New(problem.Malformed, "The body goes on after its JSON value ends, at byte %d.", end)
	}
	return data, nil
}

// CheckEnvelope is Check for a body whose parts stand or fall alone. It leaves
// the names of members and the encoding of text to Reader.Part.
func CheckEnvelope(data []byte) (Body, error) {
	if jsontext.Value(data).IsValid(lenient...) {
		return data, nil
	}
	return Check(data) // which says what is wrong
}

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Missing returns the problem for a request that lacks its body.
func Missing() error { return problem.New(problem.Malformed, "The body is empty; send a JSON object.") }

func syntaxProblem(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return Missing()
	}
	p := problem.New(problem.Malformed, "The body is not valid JSON: %v at byte %d", syntax.Err, syntax.ByteOffset)
	if syntax.JSONPointer != "" {
		p.Detail += ", in " + string(syntax.JSONPointer)
	}
	p.Detail += "."
	return p
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

func newReader(data []byte, options ...jsontext.Options) *Reader {
	r := readers.Get().(*Reader)
	r.body, r.source = data, *bytes.NewBuffer(data) // which the decoder reads in place
	r.dec.Reset(&r.source, options...)
	return r
}

func (r *Reader) release() {
	r.body, r.source, r.failed, r.failedAt = nil, bytes.Buffer{}, nil, nil
	r.dec.Reset(&r.source)
	readers.Put(r)
}
