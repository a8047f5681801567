package aggregate

import (
	"cmp"
	"iter"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/jsonbody"
)

// Metadata maps the user's own keys to text. It is kept as JSON by rising key, or ""
// if it is empty, so that it can be compared with == and shared without a copy.
type Metadata string

// NewMetadata returns the metadata with these entries.
func NewMetadata(entries map[string]string) Metadata {
	changes := make([]entry, 0, len(entries))
	for key, value := range entries {
		changes = append(changes, newEntry(key, value))
	}
	return Metadata("").with(changes)
}

// storedMetadata reads an object of strings that the database holds.
func storedMetadata(text jsontext.Value) (Metadata, error) {
	if len(text) <= len("{}") {
		return "", nil
	}
	entries := make([]entry, 0, 8)
	err := jsonbody.Read(jsonbody.Body(text), func(r *jsonbody.Reader) {
		r.Object(func(key string) {
			var value string
			r.String(&value)
			entries = append(entries, newEntry(key, value))
		})
	})
	return Metadata("").with(entries), err
}

// Entries returns the keys and their values, in a map of the caller's own.
func (m Metadata) Entries() map[string]string {
	entries := map[string]string{}
	for e := range m.all {
		entries[e.key] = e.text()
	}
	return entries
}

// entry is a key, and its value as JSON. In a change, an empty value removes the key.
type entry struct{ key, value string }

func newEntry(key, text string) entry {
	return entry{key, string(AppendText(make([]byte, 0, 32), text))}
}

func (e entry) text() string { return unquote(e.value) }

// The escapes that AppendText writes are also those of Go.
func unquote(quoted string) string {
	text, _ := strconv.Unquote(quoted)
	return text
}

// all yields the entries, by rising key.
func (m Metadata) all(yield func(entry) bool) {
	for e, rest := cutEntry(string(m)); e.value != "" && yield(e); {
		e, rest = cutEntry(rest)
	}
}

// cutEntry takes the entry that follows a brace or a comma. It returns the zero entry at the end.
func cutEntry(text string) (_ entry, rest string) {
	if len(text) <= len("}") {
		return entry{}, ""
	}
	key, _ := strconv.QuotedPrefix(text[1:])
	value, _ := strconv.QuotedPrefix(text[len(key)+2:])
	return entry{unquote(key), value}, text[len(key)+len(value)+2:]
}

// differences yields what each key has in m and in other, where that is not the same.
func (m Metadata) differences(other Metadata) iter.Seq2[entry, entry] {
	return func(yield func(was, now entry) bool) {
		a, restOfA := cutEntry(string(m))
		b, restOfB := cutEntry(string(other))
		for a.value != "" || b.value != "" {
			was, now := a, b
			switch {
			case b.value == "" || a.value != "" && a.key < b.key:
				now = entry{key: a.key}
			case a.value == "" || b.key < a.key:
				was = entry{key: b.key}
			}
			if was != now && !yield(was, now) {
				return
			}
			if was.value != "" {
				a, restOfA = cutEntry(restOfA)
			}
			if now.value != "" {
				b, restOfB = cutEntry(restOfB)
			}
		}
	}
}

// with returns m after changes, whose keys are distinct.
func (m Metadata) with(changes []entry) Metadata {
	slices.SortFunc(changes, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	buf := make([]byte, 0, len(m)+32*len(changes))
	add := func(e entry) {
		if e.value != "" {
			buf = append(append(AppendText(append(buf, ','), e.key), ':'), e.value...)
		}
	}
	for e := range m.all {
		replaced := false
		for ; len(changes) > 0 && changes[0].key <= e.key; changes = changes[1:] {
			add(changes[0])
			replaced = changes[0].key == e.key
		}
		if !replaced {
			add(e)
		}
	}
	for _, e := range changes {
		add(e)
	}
	if len(buf) == 0 {
		return ""
	}
	return Metadata(closeObject(buf, 0))
}
