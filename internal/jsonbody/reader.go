// Package jsonbody reads a JSON body onto a value that exists already, and reports
// every field that fails, not only the first.
//
// Reading onto a blank value is a create or a replace. Reading onto the current
// value is a merge patch (RFC 7396): absent members stay, null empties, objects
// merge and arrays replace. So one description of the fields serves all three.
package jsonbody

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/problem"
)

// A body of nothing but mistakes must not make a larger answer.
const maxFailures = 5000

// Reader walks one body. Each method that takes a destination consumes exactly
// one value, and on failure records why and leaves the destination alone.
// The syntax has been checked, so the decoder's own errors cannot occur.
type Reader struct {
	body   Body
	source bytes.Buffer
	dec    jsontext.Decoder
	failed []problem.Field
	// failedAt holds the paths in failed, so that each is reported once.
	failedAt map[string]bool
}

// Read runs read over body, and returns the failures as one problem.
func Read(body Body, read func(*Reader)) error {
	r := newReader(body, lenient...) // Check has looked
	defer r.release()
	read(r)
	if len(r.failed) > 0 {
		return problem.Fields(r.failed...)
	}
	return nil
}

// Fail records a failure of the value that was read last.
func (r *Reader) Fail(format string, args ...any) { r.FailBelow("", format, args...) }

// FailBelow records a failure at a pointer within the value that was read last.
func (r *Reader) FailBelow(pointer, format string, args ...any) {
	r.FailAt(string(r.dec.StackPointer())+pointer, format, args...)
}

// FailAt records a failure at a pointer from the top of the body, unless that place has one.
func (r *Reader) FailAt(path, format string, args ...any) {
	if len(r.failed) == maxFailures || r.failedAt[path] {
		return
	}
	if r.failedAt == nil {
		r.failedAt = map[string]bool{}
	}
	r.failedAt[path] = true
	r.failed = append(r.failed, problem.Field{Path: path, Message: fmt.Sprintf(format, args...)})
}

// Failed reports whether any failure has been recorded.
func (r *Reader) Failed() bool { return len(r.failed) > 0 }

// Skip consumes a value and ignores it.
func (r *Reader) Skip() { _ = r.dec.SkipValue() }

// Refuse consumes a value and records a failure of it.
func (r *Reader) Refuse(format string, args ...any) {
	r.Skip()
	r.Fail(format, args...)
}

// Unknown consumes the value of a member that the object does not have.
func (r *Reader) Unknown() { r.Refuse("is not a known member") }

// Null consumes the next value only if it is null.
func (r *Reader) Null() bool {
	if r.dec.PeekKind() != 'n' {
		return false
	}
	r.Skip()
	return true
}

func (r *Reader) next() jsontext.Token {
	token, _ := r.dec.ReadToken()
	return token
}

func (r *Reader) expect(kind jsontext.Kind, what string) bool {
	found := r.dec.PeekKind()
	if found != kind {
		r.Refuse("must be %s, not %s", what, kindNames[found])
	}
	return found == kind
}

var kindNames = map[jsontext.Kind]string{
	'n': "null", 't': "a boolean", 'f': "a boolean", '"': "a string", '0': "a number", '{': "an object", '[': "an array",
}

// Object calls member for each member, which must consume its value. Within the
// body, [] is an object without members, since that is how PHP writes one.
func (r *Reader) Object(member func(name string), required ...string) {
	var seen uint
	switch {
	case r.dec.PeekKind() == '[' && r.dec.StackDepth() > 0:
		if list := r.Raw(); len(bytes.TrimSpace(list[1:len(list)-1])) > 0 {
			r.Fail("must be an object, not an array")
			return
		}
	case r.expect('{', "an object"):
		for r.next(); r.dec.PeekKind() != '}'; {
			name := r.next().String()
			if i := slices.Index(required, name); i >= 0 {
				seen |= 1 << i
			}
			member(name)
		}
		r.next()
	default:
		return
	}
	for i, name := range required {
		if seen&(1<<i) == 0 {
			r.FailBelow("/"+name, "is required")
		}
	}
}

// Array calls item for each of at most limit items, which must consume it.
func (r *Reader) Array(limit int, item func(index int)) {
	if !r.expect('[', "an array") {
		return
	}
	count := 0
	for r.next(); r.dec.PeekKind() != ']'; count++ {
		if count < limit {
			item(count)
		} else {
			r.Skip()
		}
	}
	r.next()
	if count > limit {
		r.Fail("must have at most %d items, not %d", limit, count)
	}
}

// Part is Raw for a value that CheckEnvelope has passed over. If Check refuses it, that is
// returned. Otherwise read runs on it, and its failures count as this reader's.
func (r *Reader) Part(read func(*Reader)) error {
	if r.dec.PeekKind() == 'n' {
		r.Refuse("must not be null")
		return nil
	}
	part, err := Check(r.Raw())
	if err != nil {
		return err
	}
	if p := problem.From(Read(part, read)); p != nil {
		for _, failed := range p.Errors {
			r.FailBelow(failed.Path, "%s", failed.Message)
		}
	}
	return nil
}

// Raw returns the next value, as a part of the body, to be read later. It is nil for null.
func (r *Reader) Raw() Body {
	if r.Null() {
		return nil
	}
	value, _ := r.dec.ReadValue()
	end := int(r.dec.InputOffset())
	return r.body[end-len(value) : end : end]
}
