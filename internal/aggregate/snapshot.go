package aggregate

import (
	"bytes"
	"slices"
	"sync"

	"github.com/orderlock/orderlock/internal/etag"
)

// Snapshot is one version of an aggregate. It is shared, and never changed. Its JSON is
// made when it is first asked for, so a write that answers with a tag alone makes none.
type Snapshot struct {
	Key Key
	Tag etag.Tag
	// ETag is Tag as it stands in a header.
	ETag string
	// Deleted marks the version that deleted the aggregate.
	Deleted bool
	// Value is nil for a deletion, and where only the tag is wanted.
	Value Aggregate

	// estimate is about the length of the JSON, or 0 if only making it can tell.
	estimate int
	earlier  *earlierVersion
	// The lists come last in the JSON, so that a version which leaves them alone
	// can share their bytes, however many they are.
	root  lazyJSON
	lists *lazyJSON
}

type lazyJSON struct {
	once  sync.Once
	bytes []byte
}

var scratch = sync.Pool{New: func() any { return new([]byte) }}

func (l *lazyJSON) get(appendJSON func([]byte) []byte) []byte {
	l.once.Do(func() {
		buf := scratch.Get().(*[]byte)
		defer scratch.Put(buf)
		*buf = appendJSON((*buf)[:0])
		l.bytes = bytes.Clone(*buf)
	})
	return l.bytes
}

// NewSnapshot returns the snapshot of a version.
func NewSnapshot(a Aggregate) *Snapshot {
	return &Snapshot{Key: KeyOf(a), Tag: a.meta().Tag, ETag: a.meta().Tag.String(), Value: a, lists: new(lazyJSON)}
}

// TagOnly returns a snapshot without a value.
func TagOnly(key Key, tag etag.Tag, deleted bool) *Snapshot {
	return &Snapshot{Key: key, Tag: tag, ETag: tag.String(), Deleted: deleted}
}

// Next returns the snapshot of the version that these changes make of s. merging says that merges are being made on it.
func (s *Snapshot) Next(a Aggregate, changes []Change, merging bool) *Snapshot {
	next := NewSnapshot(a)
	next.estimate = s.EstimatedSize()
	for _, c := range changes {
		if next.estimate += len(c.To) - len(c.From); c.From == nil {
			next.estimate += len(c.Path)
		} else if c.To == nil {
			next.estimate -= len(c.Path)
		}
	}
	next.estimate = max(next.estimate, 0)
	if !slices.ContainsFunc(s.Key.Kind.Lists, func(l List) bool { return !l.shared(a, s.Value) }) {
		next.lists = s.lists
	}
	next.earlier = s.earlierVersionsFor(a, merging)
	return next
}

// Parts returns the JSON in two pieces, which go one after the other.
func (s *Snapshot) Parts() (root, lists []byte) {
	return s.root.get(func(buf []byte) []byte { return appendRoot(buf, s.Value, s.ETag) }),
		s.lists.get(func(buf []byte) []byte { return appendChildren(buf, s.Value) })
}

// JSON returns the document in one piece.
func (s *Snapshot) JSON() []byte { return slices.Concat(s.Parts()) }

// Size returns the length of the JSON.
func (s *Snapshot) Size() int {
	if s.Value == nil {
		return 0
	}
	root, lists := s.Parts()
	return len(root) + len(lists)
}

// EstimatedSize is about the same as Size, and mostly needs no JSON.
func (s *Snapshot) EstimatedSize() int {
	if s.estimate == 0 {
		return s.Size()
	}
	return s.estimate
}

// Weight is EstimatedSize with a share for the earlier versions that the snapshot keeps at hand.
func (s *Snapshot) Weight() int {
	if s.earlier == nil {
		return s.EstimatedSize()
	}
	return s.EstimatedSize() * (s.earlier.count + 1) / 2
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
