package aggregate

import (
	"cmp"
	"math"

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

// StringMap is a jsonb column that holds Metadata. Each key has a path of its own.
func StringMap() Type[Metadata] {
	return Type[Metadata]{
		Read: readMetadata, Check: checkMetadata, compareParts: compareMetadata,
		Append: func(buf []byte, m Metadata) []byte { return append(buf, cmp.Or(m, "{}")...) },
		Scan:   func(column []byte) (Metadata, error) { return storedMetadata(JSONBText(column)) },
		Decode: func(dec *jsontext.Decoder, dst *Metadata) error {
			text, err := dec.ReadValue()
			if err == nil {
				*dst, err = storedMetadata(text)
			}
			return err
		},
	}
}

func readMetadata(in *Input, dst *Metadata) {
	var changes []entry
	in.Object(func(key string) {
		var value string
		if in.Null() {
			changes = append(changes, entry{key: key})
		} else if in.Text(&value, math.MaxInt) {
			changes = append(changes, newEntry(key, value))
		}
	})
	*dst = dst.with(changes)
}

func (m Metadata) count() (keys int) {
	for range m.all {
		keys++
	}
	return keys
}

func checkMetadata(in *Input, m, old *Metadata) {
	var before Metadata
	if old != nil {
		before = *old
	}
	if keys := m.count(); keys > maxMetadataKeys && keys > before.count() {
		in.Fault("would pass the limit of %d keys", maxMetadataKeys)
		return
	}
	for _, e := range before.differences(*m) {
		if e.value == "" {
			continue
		}
		in.enter(e.key)
		if e.key == "" {
			in.Fault("must have a key that is not empty")
		} else if fault := jsonbody.TextFault(e.key, maxMetadataKey); fault != "" {
			in.Fault("is under a key that %s", fault)
		} else if fault := jsonbody.TextFault(e.text(), maxMetadataValue); fault != "" {
			in.Fault("%s", fault)
		}
		in.leave()
	}
}

func compareMetadata(c *comparison, d *Declaration, from, to Metadata, dst *Metadata) {
	valueOf := func(e entry) jsontext.Value {
		if e.value == "" {
			return nil
		}
		return jsontext.Value(e.value)
	}
	var taken []entry
	for was, now := range from.differences(to) {
		if c.offerMember(d, string(jsontext.Pointer("").AppendToken(now.key)), valueOf(was), valueOf(now)) {
			taken = append(taken, now)
		}
	}
	if taken != nil {
		*dst = dst.with(taken)
	}
}
