package orders

import (
	"fmt"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
)

// Snapshot is one version of an aggregate. It is shared, and never changed.
type Snapshot struct {
	Key aggregate.Key
	Tag etag.Tag
	// Deleted marks the version that deleted the aggregate, which has no value.
	Deleted            bool `json:",omitzero"`
	aggregate.Document `json:"-"`
	// Value is nil until something needs more than the JSON: see decoded.
	Value aggregate.Aggregate `json:"-"`

	// childrenAt is the version whose revision stores these children. It is 0
	// if none does, as after a script's change.
	childrenAt int64
}

// newSnapshot encodes a version. sameChildren, if not nil, is an earlier version
// with the same children.
func newSnapshot(key aggregate.Key, tag etag.Tag, value aggregate.Aggregate, sameChildren *Snapshot) (s *Snapshot, err error) {
	s = &Snapshot{Key: key, Tag: tag, Value: value, Deleted: value == nil}
	var children []byte
	switch {
	case s.Deleted:
		return s, nil
	case sameChildren != nil && sameChildren.childrenAt != 0:
		s.childrenAt, children = sameChildren.childrenAt, sameChildren.Children
	default:
		s.childrenAt = tag.Version
	}
	s.Document, err = aggregate.Encode(value, children)
	return s, err
}

// stored is a revision's document, as the database holds it.
type stored struct {
	root, children string
	childrenAt     int64
}

func (d stored) snapshot(key aggregate.Key, tag etag.Tag) (*Snapshot, error) {
	s := &Snapshot{Key: key, Tag: tag, Deleted: d.root == "", childrenAt: d.childrenAt}
	var err error
	switch {
	case s.Deleted:
	case d.childrenAt != 0:
		s.Document = aggregate.Document{Root: []byte(d.root), Children: []byte(d.children)}
	default: // a trigger wrote it
		if s.Value, err = aggregate.FromTables(key.Kind, tag, []byte(d.root)); err == nil {
			s.Document, err = aggregate.Encode(s.Value, nil)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("decode %s at %s: %w", key, tag, err)
	}
	return s, nil
}

// decoded returns the snapshot with its Value.
func (s *Snapshot) decoded() (_ *Snapshot, err error) {
	if s.Value != nil || s.Deleted {
		return s, nil
	}
	full := *s
	if full.Value, err = s.Decode(s.Key.Kind); err != nil {
		return nil, fmt.Errorf("decode %s at %s: %w", s.Key, s.Tag, err)
	}
	return &full, nil
}
