package aggregate

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/orderlock/orderlock/internal/jsonbody"
)

// MaxText is the usual limit on text, in characters.
const MaxText = 200

// MaxInt is the largest whole number that every JSON reader keeps exact.
const MaxInt = 1<<53 - 1

// AppendText appends a JSON string.
func AppendText[S ~string](buf []byte, text S) []byte {
	if text == "" {
		return append(buf, '"', '"')
	}
	buf, _ = jsontext.AppendQuote(buf, string(text)) // fails only on invalid UTF-8, which neither a body nor the database holds
	return buf
}

// AppendInt appends a JSON number.
func AppendInt(buf []byte, n int64) []byte { return strconv.AppendInt(buf, n, 10) }

// AppendTime appends a time as RFC 3339 writes it.
func AppendTime(buf []byte, t time.Time) []byte {
	return append(t.AppendFormat(append(buf, '"'), time.RFC3339Nano), '"')
}

// Text is a text column of at most limit characters.
func Text(limit int) Type[string] {
	return Type[string]{
		Read: func(in *Input, dst *string) { in.Text(dst, math.MaxInt) },
		Check: func(in *Input, text, _ *string) {
			if fault := jsonbody.TextFault(*text, limit); fault != "" {
				in.Fault("%s", fault)
			}
		},
		Append: AppendText[string],
		Scan:   scanText[string],
	}
}

// NonBlankText is Text that holds more than white space.
func NonBlankText(limit int) Type[string] {
	t := Text(limit)
	checkLength := t.Check
	t.Check = func(in *Input, text, old *string) {
		if checkLength(in, text, old); strings.TrimSpace(*text) == "" {
			in.Fault("must not be blank or null")
		}
	}
	return t
}

// Code is Text that names something. A new value is tidied, so that one which was
// pasted with a space, or typed with combining accents, is the same code.
func Code(limit int) Type[string] {
	t := Text(limit)
	checkLength := t.Check
	t.Check = func(in *Input, text, old *string) {
		*text = Tidy(*text)
		checkLength(in, text, old)
	}
	return t
}

// Tidy trims text and puts it in Unicode NFC, as tidy() does in SQL.
func Tidy(text string) string {
	// A byte order mark comes with the first cell of a file, and a zero-width space with text from a web page.
	return norm.NFC.String(strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }))
}

// Choice is a text column that holds one of the given words. The first is the default.
func Choice[S ~string](choices ...S) Type[S] {
	return Type[S]{
		Default: choices[0],
		Read:    func(in *Input, dst *S) { jsonbody.Choice(in.Reader, dst, choices...) },
		Append:  AppendText[S],
		Scan:    scanText[S],
	}
}

// Int is a bigint column, from low to high.
func Int(low, high int64) Type[int64] {
	return Type[int64]{Read: func(in *Input, dst *int64) { in.Int(dst, low, high) }, Append: AppendInt, Scan: scanInt}
}

// Bool is a boolean column.
func Bool() Type[bool] {
	return Type[bool]{
		Read: func(in *Input, dst *bool) { in.Bool(dst) }, Append: strconv.AppendBool,
		Scan: func(column []byte) (bool, error) { return string(column) == "\x01", nil },
	}
}

// Time is a timestamptz column. It is read with any offset, and shown in UTC. Its
// default is the zero time, for the kind to replace.
func Time() Type[time.Time] {
	return Type[time.Time]{Read: func(in *Input, dst *time.Time) { in.Time(dst) }, Append: AppendTime, Scan: scanTime, Decode: decodeTime}
}

// Creator is a text column that the server sets to the actor who added the row.
func Creator() Type[string] {
	t := Text(MaxText)
	t.Read, t.initial = func(in *Input, _ *string) { in.Skip() }, func(by Author) string { return by.Actor }
	return t
}

// CreationTime is a timestamptz column that the server sets when the row is added.
func CreationTime() Type[time.Time] {
	t := Time()
	t.Read, t.initial = func(in *Input, _ *time.Time) { in.createdAt() }, func(by Author) time.Time { return by.At }
	return t
}

// Times are kept in UTC, so that equal ones are ==.
func decodeTime(dec *jsontext.Decoder, dst *time.Time) error {
	err := json.UnmarshalDecode(dec, dst)
	*dst = dst.UTC()
	return err
}

// Optional is a value that may be null.
type Optional[V comparable] struct {
	Value V
	Valid bool
}

// Some returns an Optional that holds value.
func Some[V comparable](value V) Optional[V] { return Optional[V]{value, true} }

// Nullable is a column of the given type that may be NULL, which is its default.
func Nullable[V comparable](of Type[V]) Type[Optional[V]] {
	return Type[Optional[V]]{
		Read: func(in *Input, dst *Optional[V]) {
			of.Read(in, &dst.Value)
			dst.Valid = true
		},
		Check: func(in *Input, value, old *Optional[V]) {
			switch {
			case !value.Valid || of.Check == nil:
			case old != nil && old.Valid:
				of.Check(in, &value.Value, &old.Value)
			default:
				of.Check(in, &value.Value, nil)
			}
		},
		Append: func(buf []byte, value Optional[V]) []byte {
			if !value.Valid {
				return append(buf, "null"...)
			}
			return of.Append(buf, value.Value)
		},
		Scan: func(column []byte) (Optional[V], error) {
			if column == nil {
				return Optional[V]{}, nil
			}
			value, err := of.Scan(column)
			return Some(value), err
		},
		Decode: func(dec *jsontext.Decoder, dst *Optional[V]) error {
			if *dst = (Optional[V]{Valid: dec.PeekKind() != 'n'}); !dst.Valid {
				return dec.SkipValue()
			}
			return of.decode(dec, &dst.Value)
		},
	}
}

// Object is a jsonb column that holds an object with the given members of V. A PATCH
// merges into it, but it has one path, so halves of two objects never merge.
func Object[V comparable](members ...Member) Type[V] {
	r := newRecord(members)
	decode := func(dec *jsontext.Decoder, dst *V) error { return r.decode(dec, dst, nil) }
	return Type[V]{
		Read: func(in *Input, dst *V) { r.read(in, dst, nil, nil) },
		Check: func(in *Input, value, old *V) {
			if old == nil {
				r.check(in, value, nil)
			} else {
				r.check(in, value, old)
			}
		},
		Append: func(buf []byte, value V) []byte { return closeObject(appendMembers(buf, r.all, &value), len(buf)) },
		Scan: func(column []byte) (value V, err error) {
			err = decode(newDecoder(JSONBText(column)), &value)
			return value, err
		},
		Decode: decode,
	}
}
