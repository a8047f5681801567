package aggregate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/jsonbody"
)

// Limits on metadata.
const (
	maxMetadataKeys = 100
	// In characters.
	maxMetadataKey   = 100
	maxMetadataValue = 1000
)

// Metadata maps the user's own keys to text. It is kept as canonical JSON, or ""
// if it is empty, so that it can be compared with == and shared without a copy.
type Metadata string

// NewMetadata returns the metadata with these entries.
func NewMetadata(entries map[string]string) Metadata {
	text, _ := json.Marshal(entries) // a map of valid strings always encodes
	m, _ := canonicalMetadata(text)
	return m
}

func canonicalMetadata(text jsontext.Value) (Metadata, error) {
	if len(text) <= len("{}") {
		return "", nil
	}
	text = text.Clone()
	err := text.Canonicalize()
	return Metadata(text), err
}

// Entries returns the keys and their values, in a map of the caller's own.
func (m Metadata) Entries() map[string]string {
	entries := map[string]string{}
	if m != "" {
		_ = json.Unmarshal([]byte(m), &entries) // it was made from such a map
	}
	return entries
}

// StringMap is a jsonb column that holds Metadata. Each key has a path of its own.
func StringMap() Type[Metadata] {
	return Type[Metadata]{
		Read: readMetadata, Check: checkMetadata, compareParts: compareMetadata,
		Append: func(buf []byte, m Metadata) []byte { return append(buf, cmp.Or(m, "{}")...) },
		Scan:   func(column []byte) (Metadata, error) { return canonicalMetadata(JSONBText(column)) },
		Decode: func(dec *jsontext.Decoder, dst *Metadata) error {
			text, err := dec.ReadValue()
			if err == nil {
				*dst, err = canonicalMetadata(text)
			}
			return err
		},
	}
}

func readMetadata(in *Input, dst *Metadata) {
	entries := dst.Entries()
	in.Object(func(key string) {
		var value string
		if in.Null() {
			delete(entries, key)
		} else if in.Text(&value, math.MaxInt) {
			entries[key] = value
		}
	})
	*dst = NewMetadata(entries)
}

func checkMetadata(in *Input, m, old *Metadata) {
	if *m == "" {
		return
	}
	var before map[string]string
	if old != nil {
		before = old.Entries()
	}
	entries := m.Entries()
	if len(entries) > max(len(before), maxMetadataKeys) {
		in.Fault("would pass the limit of %d keys", maxMetadataKeys)
		return
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if was, existed := before[key]; existed && was == entries[key] {
			continue
		}
		in.enter(key)
		if key == "" {
			in.Fault("must have a key that is not empty")
		} else if fault := jsonbody.TextFault(key, maxMetadataKey); fault != "" {
			in.Fault("is under a key that %s", fault)
		} else if fault := jsonbody.TextFault(entries[key], maxMetadataValue); fault != "" {
			in.Fault("%s", fault)
		}
		in.leave()
	}
}

func compareMetadata(c *comparison, d *Declaration, from, to Metadata, dst *Metadata) {
	was, now := from.Entries(), to.Entries()
	valueOf := func(entries map[string]string, key string) jsontext.Value {
		if value, ok := entries[key]; ok {
			return AppendText(nil, value)
		}
		return nil
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now))
	slices.Sort(keys)
	var result map[string]string
	for _, key := range slices.Compact(keys) {
		before, after := valueOf(was, key), valueOf(now, key)
		if string(before) == string(after) || !c.offerMember(d, string(jsontext.Pointer("").AppendToken(key)), before, after) {
			continue
		}
		if result == nil {
			result = dst.Entries()
		}
		if delete(result, key); after != nil {
			result[key] = now[key]
		}
	}
	if result != nil {
		*dst = NewMetadata(result)
	}
}
