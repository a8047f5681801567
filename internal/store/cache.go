package store

import (
	"sync"

	"github.com/orderlock/orderlock/internal/aggregate"
)

// The budget, in bytes of JSON. The values take about as much again.
const cacheBytes = 24 << 20

// cache remembers the last version seen of the aggregates in use. It spares
// loading and encoding them, and never spares asking: every answer rests on
// the database confirming the tag. So no write needs to invalidate it.
type cache struct {
	mu       sync.RWMutex
	versions map[aggregate.Key]*aggregate.Snapshot
	bytes    int
	// off is set while the triggers are disabled, when a tag confirms nothing.
	off bool
}

// Cached returns the last version that this server saw, or nil. It may be stale.
func (s *Store) Cached(key aggregate.Key) *aggregate.Snapshot { return s.cache.get(key) }

// Remember notes a version that has been committed.
func (s *Store) Remember(version *aggregate.Snapshot) { s.cache.put(version) }

func (c *cache) get(key aggregate.Key) *aggregate.Snapshot {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.versions[key]
}

func (c *cache) put(s *aggregate.Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(s.Key)
	if c.off || s.Value == nil || s.Size() > cacheBytes {
		return
	}
	// Room is made at random, since a map is walked so, which costs a read nothing.
	for c.bytes+s.Size() > cacheBytes {
		for key := range c.versions {
			c.drop(key)
			break
		}
	}
	if c.versions == nil {
		c.versions = map[aggregate.Key]*aggregate.Snapshot{}
	}
	c.versions[s.Key] = s
	c.bytes += s.Size()
}

func (c *cache) reset(off bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.versions, c.bytes, c.off = nil, 0, off
}

func (c *cache) drop(key aggregate.Key) {
	if s := c.versions[key]; s != nil {
		c.bytes -= s.Size()
		delete(c.versions, key)
	}
}
