package jsonbody

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/orderlock/orderlock/internal/etag"
)

// Text reads a string of at most limit characters. null is the empty string.
func (r *Reader) Text(dst *string, limit int) bool {
	if r.Null() {
		*dst = ""
		return true
	}
	if !r.expect('"', "a string") {
		return false
	}
	text := r.next().String()
	if fault := TextFault(text, limit); fault != "" {
		r.Fail("%s", fault)
		return false
	}
	*dst = text
	return true
}

// String reads any string, for a caller that checks it later.
func (r *Reader) String(dst *string) {
	if r.expect('"', "a string") {
		*dst = r.next().String()
	}
}

// OptionalString is String for a member that may be null, for which it returns nil.
func (r *Reader) OptionalString() (text *string) {
	if !r.Null() {
		text = new(string)
		r.String(text)
	}
	return text
}

// RequiredText reads a string that holds more than white space.
func (r *Reader) RequiredText(dst *string, limit int) bool {
	var text string
	if !r.Text(&text, limit) {
		return false
	}
	if strings.TrimSpace(text) == "" {
		r.Fail("must not be blank or null")
		return false
	}
	*dst = text
	return true
}

// TextFault says why text cannot be stored, or returns "".
func TextFault(text string, limit int) string {
	switch {
	case !utf8.ValidString(text):
		return "must be valid UTF-8"
	case strings.ContainsRune(text, 0):
		return `must not contain \u0000`
	case len(text) > limit && utf8.RuneCountInString(text) > limit:
		return fmt.Sprintf("must have at most %d characters", limit)
	}
	return ""
}

// Choice reads one of the given strings.
func Choice[S ~string](r *Reader, dst *S, choices ...S) {
	if !r.expect('"', "a string") {
		return
	}
	if i := slices.Index(choices, S(r.next().String())); i >= 0 {
		*dst = choices[i]
	} else {
		r.Fail("must be %s", OneOf(choices))
	}
}

// OneOf lists choices for a message: "a, b or c".
func OneOf[S ~string](choices []S) string {
	var list strings.Builder
	for i, choice := range choices {
		switch {
		case i == 0:
		case i == len(choices)-1:
			list.WriteString(" or ")
		default:
			list.WriteString(", ")
		}
		list.WriteString(string(choice))
	}
	return list.String()
}

// Int reads a whole number from low to high. It never passes through a float,
// which would round a large or fractional amount in silence.
func (r *Reader) Int(dst *int64, low, high int64) bool {
	if !r.expect('0', "a whole number") {
		return false
	}
	whole, fraction, _ := strings.Cut(r.next().String(), ".")
	n, err := strconv.ParseInt(whole, 10, 64)
	if err != nil || strings.Trim(fraction, "0") != "" || n < low || n > high {
		r.Fail("must be a whole number from %d to %d, in plain digits", low, high)
		return false
	}
	*dst = n
	return true
}

// OptionalInt is Int, except that null leaves dst as it is.
func (r *Reader) OptionalInt(dst *int64, low, high int64) {
	if !r.Null() {
		r.Int(dst, low, high)
	}
}

// Tag reads a string that holds one ETag.
func (r *Reader) Tag(dst *etag.Tag) bool {
	if !r.expect('"', "a string") {
		return false
	}
	tag, err := etag.Parse(r.next().String())
	if err != nil {
		r.Fail("%v", err)
		return false
	}
	*dst = tag
	return true
}

// Bool reads a boolean. null is false.
func (r *Reader) Bool(dst *bool) {
	if kind := r.dec.PeekKind(); kind == 't' || kind == 'n' || r.expect('f', "a boolean") {
		*dst = r.next().Kind() == 't'
	}
}

// Number reads a number as it is spelt, or returns "".
func (r *Reader) Number() string {
	if !r.expect('0', "a number") {
		return ""
	}
	return r.next().String()
}

// Time reads a time in RFC 3339, and gives it in UTC, cut to what PostgreSQL keeps.
func (r *Reader) Time(dst *time.Time) {
	if !r.expect('"', "a string") {
		return
	}
	if parsed, ok := ParseTime(r.next().String()); ok {
		*dst = parsed
	} else {
		r.Fail("must be a date and time with its offset, such as 2026-03-04T10:00:00+01:00, after the start of the year 1 and before the end of 9999")
	}
}

// ParseTime is Time for text from elsewhere.
func ParseTime(text string) (_ time.Time, ok bool) {
	parsed, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	first, last := time.Date(1, 1, 2, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 30, 0, 0, 0, 0, time.UTC)
	return parsed.UTC().Truncate(time.Microsecond), err == nil && !parsed.Before(first) && !parsed.After(last)
}
