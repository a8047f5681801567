package orders

import (
	"sync"

	"github.com/orderlock/orderlock/internal/aggregate"
)

// The budget, in bytes of JSON. The decoded values take about as much again.
const cacheBytes = 14 << 20

// cache remembers the last version seen of the aggregates in use. It spares
// fetching and decoding them, and never spares asking: every answer rests on
// the database confirming the tag. So it needs no invalidation.
type cache struct {
	mu       sync.RWMutex
	versions map[aggregate.Key]*Snapshot
	bytes    int
}

func (c *cache) get(key aggregate.Key) *Snapshot {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.versions[key]
}

func (c *cache) put(s *Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(s.Key)
	if s.Deleted {
		return
	}
	// Room is made at random, since a map's order is, which costs a read nothing.
	for c.bytes+s.Size() > cacheBytes && len(c.versions) > 0 {
		for key := range c.versions {
			c.drop(key)
			break
		}
	}
	c.versions[s.Key] = s
	c.bytes += s.Size()
}

// replace exchanges two forms of one version, unless a newer one has come meanwhile.
func (c *cache) replace(old, s *Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.versions[s.Key] == old {
		c.versions[s.Key] = s
	}
}

func (c *cache) drop(key aggregate.Key) {
	if s := c.versions[key]; s != nil {
		c.bytes -= s.Size()
		delete(c.versions, key)
	}
}
