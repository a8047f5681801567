package aggregate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/etag"
)

// A kind's query gives each aggregate as one value, record_send(ROW(...)), with its
// children as arrays of rows. That costs the database less than JSON, and needs no Go
// for each column: the values are read in the order of the declared members.

var errTruncated = errors.New("the value is shorter than its type needs")

// columns reads the values of a binary record or array, in turn.
type columns struct {
	data []byte
	left int
	// gap is the bytes before each value's length. In a record they name its type.
	gap int
	err error
}

func recordColumns(data []byte) columns {
	c := columns{data: data, gap: 4}
	c.left = c.int32()
	return c
}

func arrayElements(data []byte) columns {
	c := columns{data: data}
	if dimensions := c.int32(); dimensions > 0 {
		c.take(8) // whether there are nulls, and the elements' type
		c.left = c.int32()
		c.take(4) // the first index
	}
	return c
}

func (c *columns) take(n int) []byte {
	if n > len(c.data) {
		c.err, c.data = errTruncated, nil
		return make([]byte, 4)
	}
	taken := c.data[:n:n]
	c.data = c.data[n:]
	return taken
}

func (c *columns) int32() int { return int(int32(binary.BigEndian.Uint32(c.take(4)))) }

// next returns the next value, which is nil for NULL.
func (c *columns) next() []byte {
	c.left--
	c.take(c.gap)
	if length := c.int32(); length >= 0 {
		return c.take(length)
	}
	return nil
}

func scanNext[V any](c *columns, dst *V, scan func([]byte) (V, error)) {
	var err error
	if *dst, err = scan(c.next()); err != nil {
		c.err = err
	}
}

func (r *record) scan(c *columns, owner any) error {
	if c.left != len(r.columns) {
		return fmt.Errorf("the query gives %d columns for %d declared members", c.left, len(r.columns))
	}
	for _, m := range r.columns {
		if err := m.scan(c.next(), owner); err != nil {
			return fmt.Errorf("%s: %w", m.Declared().Name, err)
		}
	}
	return c.err
}

// scan reads rows that each begin with their position and id. They come in any
// sequence, since a sort for every list would cost the database a sixth of the query.
func (l *Rows[T, R]) scan(column []byte, owner any) error {
	type placed struct {
		position int64
		id       []byte
		rest     columns
	}
	elements := arrayElements(column)
	sorted := make([]placed, 0, 8)
	for elements.left > 0 {
		c := recordColumns(elements.next())
		position, err := scanInt(c.next())
		if err != nil {
			return err
		}
		id := c.next()
		sorted = append(sorted, placed{position, id, c})
	}
	slices.SortFunc(sorted, func(a, b placed) int { return cmp.Or(cmp.Compare(a.position, b.position), bytes.Compare(a.id, b.id)) })

	rows := make([]R, len(sorted))
	for i := range sorted {
		id, err := uuid.FromBytes(sorted[i].id)
		if err = cmp.Or(err, l.members.scan(&sorted[i].rest, &rows[i])); err != nil {
			return err
		}
		setID(&rows[i], id)
		deriveRow(&rows[i])
	}
	*l.at(owner) = rows
	return elements.err
}

// Scanned is what a kind's query says of one aggregate.
type Scanned struct {
	ID  int64
	Tag etag.Tag
	// Leases is a JSON array of its live leases, or nil.
	Leases []byte
	// Value is nil if the query gives only the members above.
	Value Aggregate
	// size is the length of the record.
	size int
}

// Snapshot returns the snapshot of a row that has its value.
func (s Scanned) Snapshot() *Snapshot {
	snapshot := NewSnapshot(s.Value)
	snapshot.estimate = s.size * 4 / 3 // the JSON also has the members' names
	return snapshot
}

// Scan reads a record of id, version, tag and leases. If it goes on, that is with
// created_by, created_at, modified_by, modified_via, modified_at and the stored members.
func (k *Kind) Scan(record []byte) (s Scanned, err error) {
	c := recordColumns(record)
	scanNext(&c, &s.ID, scanInt)
	scanNext(&c, &s.Tag.Version, scanInt)
	scanNext(&c, &s.Tag.Nonce, scanText)
	if s.Leases = c.next(); c.left == 0 {
		return s, c.err
	}

	s.Value, s.size = k.blank(), len(record)
	m := s.Value.meta()
	m.ID, m.Tag = s.ID, s.Tag
	scanNext(&c, &m.CreatedBy, scanText)
	scanNext(&c, &m.CreatedAt, scanTime)
	scanNext(&c, &m.ModifiedBy, scanText)
	scanNext(&c, &m.ModifiedVia, scanText)
	scanNext(&c, &m.ModifiedAt, scanTime)
	if err := k.members.scan(&c, s.Value); err != nil {
		return s, fmt.Errorf("read %s: %w", Key{k, s.ID}, err)
	}
	s.Value.Derive()
	return s, nil
}

func scanText[S ~string](column []byte) (S, error) { return S(column), nil } //nolint:unparam // It is a Type's Scan.

func scanInt(column []byte) (int64, error) {
	if len(column) != 8 {
		return 0, errors.New("the column must be a bigint that is not NULL")
	}
	return int64(binary.BigEndian.Uint64(column)), nil
}

// PostgreSQL counts microseconds from the year 2000.
func scanTime(column []byte) (time.Time, error) {
	const year2000 = 946_684_800_000_000
	microseconds, err := scanInt(column)
	return time.UnixMicro(year2000 + microseconds).UTC(), err
}

// JSONBText returns the JSON of a jsonb column, which follows one byte for its version.
func JSONBText(column []byte) []byte { return column[min(1, len(column)):] }
