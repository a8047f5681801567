package jsonbody_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/problem"
)

func TestCheckRefusesAllButOneValue(t *testing.T) {
	for _, text := range []string{``, ` `, `{`, `{}{}`, `{"a":1,}`, `{"a":1,"a":2}`, "\"\xff\"", strings.Repeat("[", 33) + strings.Repeat("]", 33)} {
		if _, err := jsonbody.Check([]byte(text)); err == nil {
			t.Errorf("%q passed", text)
		}
	}
}

func TestIntNeverRounds(t *testing.T) {
	const refused = -1
	for text, want := range map[string]int64{
		`12`: 12, `12.00`: 12, `9007199254740993`: 1<<53 + 1,
		`12.5`: refused, `1.0e2`: refused, `1e2`: refused, `-2`: refused, `"12"`: refused, `null`: refused, `18446744073709551617`: refused,
	} {
		got := int64(refused)
		err := jsonbody.Read(jsonbody.Body(text), func(r *jsonbody.Reader) { r.Int(&got, 0, 1<<60) })
		if got != want || (err != nil) != (want == refused) {
			t.Errorf("%s gave %d, %v", text, got, err)
		}
	}
}

func TestEveryFailureHasItsPointer(t *testing.T) {
	err := jsonbody.Read(jsonbody.Body(`{"a/b":{"c":[]},"list":["éé","abc",{},"past the limit"]}`), func(r *jsonbody.Reader) {
		r.Object(func(name string) {
			if name == "list" {
				r.Array(3, func(int) { r.Text(new(string), 2) })
			} else {
				r.Unknown()
			}
		}, "list", "name")
	})
	var paths []string
	for _, field := range problem.From(err).Errors {
		paths = append(paths, field.Path)
	}
	if want := []string{"/a~1b", "/list/1", "/list/2", "/list", "/name"}; !slices.Equal(paths, want) {
		t.Errorf("got %v, want %v", paths, want)
	}
}
