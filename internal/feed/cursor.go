package feed

import (
	"fmt"
	"strconv"
	"strings"
)

// Cursor is a place in the feed: after so many changes of one entry. The zero
// value is the beginning. The tag tells the entry from another at the same
// position, in a history that a restore or a failover has replaced.
type Cursor struct {
	position, slot int64
	tag            string
}

func (c Cursor) String() string {
	if c.position == 0 {
		return "start"
	}
	return fmt.Sprintf("%d-%d-%s", c.position, c.slot, c.tag)
}

// MarshalText writes a cursor in JSON as a string.
func (c Cursor) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// ParseCursor reads what String wrote, and nothing else.
func ParseCursor(text string) (c Cursor, ok bool) {
	if parts := strings.SplitN(text, "-", 3); len(parts) == 3 {
		c.position, _ = strconv.ParseInt(parts[0], 10, 64)
		c.slot, _ = strconv.ParseInt(parts[1], 10, 64)
		c.tag = parts[2]
	}
	return c, c.String() == text
}
