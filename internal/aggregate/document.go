package aggregate

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/etag"
)

// Document is an aggregate's JSON, as the API shows it and history stores it.
// The children come last, so that a version which leaves them alone can take
// over their bytes, however many they are.
type Document struct {
	// One after the other, these are the JSON.
	Root, Children []byte
}

// JSON returns the document in one piece.
func (d Document) JSON() []byte { return slices.Concat(d.Root, d.Children) }

// Size returns the length of the JSON.
func (d Document) Size() int { return len(d.Root) + len(d.Children) }

// Encode returns an aggregate's document. Equal aggregates give equal bytes.
// sameChildren, unless it is nil, is what its children have encoded to before.
func Encode(a Aggregate, sameChildren []byte) (Document, error) {
	root, err := json.Marshal(a, deterministic)
	if err == nil && sameChildren == nil {
		if sameChildren, err = json.Marshal(a.children()); err == nil {
			sameChildren[0] = ',' // two objects become one
		}
	}
	return Document{bytes.TrimSuffix(root, []byte("}")), sameChildren}, err
}

var deterministic = json.Deterministic(true)

// Decode reverses Encode. A document without its children gives an aggregate
// without them, whose totals are still right.
func (d Document) Decode(kind Kind) (Aggregate, error) {
	a := kind.New()
	err := json.Unmarshal(slices.Concat(d.Root, []byte("}")), a, trusted)
	if err == nil && len(d.Children) > 0 {
		err = json.Unmarshal(slices.Concat([]byte("{"), d.Children[1:]), a.children(), trusted)
	}
	return a, err
}

// The server's own JSON needs no search for repeated names.
var trusted = jsontext.AllowDuplicateNames(true)

// FromTables reads the JSON that a trigger makes of an aggregate's rows, and
// works out what the tables do not hold.
func FromTables(kind Kind, tag etag.Tag, rows []byte) (Aggregate, error) {
	a := kind.New()
	if err := errors.Join(json.Unmarshal(rows, a), json.Unmarshal(rows, a.children())); err != nil {
		return nil, err
	}
	identity, audit := a.Books()
	identity.ETag = tag.String()
	audit.CreatedAt, audit.ModifiedAt = audit.CreatedAt.UTC(), audit.ModifiedAt.UTC()
	a.Derive()
	return a, nil
}
