package apitest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Response is a whole answer. A path into its JSON joins names and indexes with
// dots, as in "lines.0.id"; "" is the whole body, and "items.*.id" lists the id
// of every item. A path that leads nowhere ends the test.
type Response struct {
	Status int
	Header http.Header
	Body   []byte

	t       testing.TB
	request *http.Request
	parse   sync.Once
	value   any
}

func (r *Response) String() string {
	return fmt.Sprintf("%s %.200s answered %d %.2000s", r.request.Method, r.request.URL.RequestURI(), r.Status, r.Body)
}

// Want ends the test unless the response has this status and, if one is given,
// this problem code.
func (r *Response) Want(status int, code ...string) *Response {
	r.t.Helper()
	if r.Status != status || len(code) > 0 && r.Code() != code[0] {
		r.t.Fatalf("want %d %s, but %v", status, strings.Join(code, ""), r)
	}
	return r
}

// Has fails the test unless the value at path encodes to the same JSON as want.
func (r *Response) Has(path string, want any) *Response {
	r.t.Helper()
	got, wanted := encode(r.t, r.Get(path)), encode(r.t, decode(encode(r.t, want)))
	if !bytes.Equal(got, wanted) {
		r.t.Errorf("%q is %s, want %s\n%v", path, got, wanted, r)
	}
	return r
}

// ETag returns that header.
func (r *Response) ETag() string { return r.Header.Get("ETag") }

// Location returns that header.
func (r *Response) Location() string { return r.Header.Get("Location") }

// Code returns a problem's code, or "" for any other response.
func (r *Response) Code() string {
	value, _ := r.Lookup("code")
	code, _ := value.(string)
	return code
}

// Lookup returns the value at path, and whether there is one. Numbers are json.Number.
func (r *Response) Lookup(path string) (any, bool) {
	r.parse.Do(func() { r.value = decode(r.Body) })
	return walk(r.value, path)
}

// Get returns the value at path.
func (r *Response) Get(path string) any {
	r.t.Helper()
	value, found := r.Lookup(path)
	if !found {
		r.t.Fatalf("nothing is at %q: %v", path, r)
	}
	return value
}

// Str returns the string at path.
func (r *Response) Str(path string) string { r.t.Helper(); return At[string](r, path) }

// Int returns the integer at path.
func (r *Response) Int(path string) int64 { r.t.Helper(); return At[int64](r, path) }

// Len returns the length of the list at path.
func (r *Response) Len(path string) int { r.t.Helper(); return len(At[[]any](r, path)) }

// Object returns a copy of the body, to edit and send back.
func (r *Response) Object() M { r.t.Helper(); return At[M](r, "") }

// At decodes the value at path into a T.
func At[T any](r *Response, path string) (value T) {
	r.t.Helper()
	text := encode(r.t, r.Get(path))
	if err := json.Unmarshal(text, &value); err != nil || string(text) == "null" {
		r.t.Fatalf("%q is %.200s, want %T: %v", path, text, value, r)
	}
	return value
}

// decode returns nil for a text that is not JSON.
func decode(text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

func walk(value any, path string) (any, bool) {
	if path == "" {
		return value, true
	}
	step, rest, _ := strings.Cut(path, ".")
	switch value := value.(type) {
	case M:
		if member, found := value[step]; found {
			return walk(member, rest)
		}
	case []any:
		if step == "*" {
			return walkEach(value, rest)
		}
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(value) {
			return walk(value[i], rest)
		}
	}
	return nil, false
}

func walkEach(items []any, path string) (any, bool) {
	values := make([]any, len(items))
	for i, item := range items {
		var found bool
		if values[i], found = walk(item, path); !found {
			return nil, false
		}
	}
	return values, true
}
