package aggregate

import (
	"bytes"
	"slices"
	"sync"

	"github.com/orderlock/orderlock/internal/etag"
)

// Snapshot is one version of an aggregate, with its JSON. It is shared, and never changed.
type Snapshot struct {
	Key Key
	Tag etag.Tag
	// ETag is Tag as it stands in a header. It is empty where Value is nil.
	ETag string
	// Deleted marks the version that deleted the aggregate.
	Deleted bool
	// Value is nil for a deletion, and where only the tag is wanted.
	Value Aggregate
	// Previous is the version before, if it is at hand. Most conflicts are with that one.
	Previous Aggregate

	// One after the other, these are the JSON. The lists come last, so that a version
	// which leaves them alone can take over their bytes, however many they are.
	Root, Children []byte
}

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// NewSnapshot encodes a version. earlier, if it is not nil, is the version before.
func NewSnapshot(a Aggregate, earlier *Snapshot) *Snapshot {
	kind := a.Kind()
	s := &Snapshot{Key: KeyOf(a), Tag: a.meta().Tag, ETag: a.meta().Tag.String(), Value: a}
	pooled := scratch.Get().(*[]byte)
	defer scratch.Put(pooled)

	buf := appendRoot((*pooled)[:0], a, s.ETag)
	s.Root = bytes.Clone(buf)

	// An earlier subject's erasure makes no version here, so nothing would expel their data from memory.
	if earlier != nil && SubjectOf(a) == SubjectOf(earlier.Value) {
		s.Previous = earlier.Value
	}
	if earlier != nil && !slices.ContainsFunc(kind.Lists, func(l List) bool { return !l.shared(a, earlier.Value) }) {
		s.Children = earlier.Children
	} else {
		buf = appendChildren(buf[:0], a)
		s.Children = bytes.Clone(buf)
	}
	*pooled = buf
	return s
}

// AppendJSON appends the document of an aggregate for which no Snapshot is wanted.
func AppendJSON(buf []byte, a Aggregate) []byte {
	return appendChildren(appendRoot(buf, a, a.meta().Tag.String()), a)
}

func appendRoot(buf []byte, a Aggregate, etag string) []byte {
	start := len(buf)
	buf = appendAudit(appendMembers(appendIdentity(buf, a.meta(), etag), a.Kind().fields, a), a.meta())
	buf[start] = '{'
	return buf
}

func appendChildren(buf []byte, a Aggregate) []byte {
	return append(appendMembers(buf, a.Kind().Lists, a), '}')
}

// JSON returns the document in one piece.
func (s *Snapshot) JSON() []byte { return slices.Concat(s.Root, s.Children) }

// Size returns the length of the JSON.
func (s *Snapshot) Size() int { return len(s.Root) + len(s.Children) }

// Summary returns the JSON that a list shows.
func Summary(a Aggregate) []byte {
	buf := appendIdentity(make([]byte, 0, 512), a.meta(), a.meta().Tag.String())
	for _, m := range a.Kind().members.all {
		if m.Declared().Has(InSummary) {
			buf = appendMember(buf, m, a)
		}
	}
	return closeObject(appendAudit(buf, a.meta()), 0)
}

func appendIdentity(buf []byte, m *Meta, etag string) []byte {
	buf = AppendInt(appendName(buf, "id"), m.ID)
	buf = AppendInt(appendName(buf, "version"), m.Tag.Version)
	return AppendText(appendName(buf, "etag"), etag)
}

func appendAudit(buf []byte, m *Meta) []byte {
	buf = AppendText(appendName(m.appendCreation(buf), "modified_by"), m.ModifiedBy)
	if m.ModifiedVia != "" {
		buf = AppendText(appendName(buf, "modified_via"), m.ModifiedVia)
	}
	return AppendTime(appendName(buf, "modified_at"), m.ModifiedAt)
}

func (m *Meta) appendCreation(buf []byte) []byte {
	return AppendTime(appendName(AppendText(appendName(buf, "created_by"), m.CreatedBy), "created_at"), m.CreatedAt)
}

// AppendStamp appends the columns that each new version sets.
func (m *Meta) AppendStamp(buf Members) Members {
	buf = AppendText(appendName(buf, "tag"), m.Tag.Nonce)
	buf = AppendText(appendName(buf, "modified_by"), m.ModifiedBy)
	buf = AppendText(appendName(buf, "modified_via"), m.ModifiedVia)
	return AppendTime(appendName(buf, "modified_at"), m.ModifiedAt)
}
