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
	c.putIf(s, func(*aggregate.Snapshot) bool { return true })
}

// putIf replaces what is cached for the snapshot's aggregate, if that passes the test.
func (c *cache) putIf(s *aggregate.Snapshot, replaces func(cached *aggregate.Snapshot) bool) {
	weight := s.Weight()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !replaces(c.versions[s.Key]) {
		return
	}
	c.drop(s.Key)
	if c.off || s.Value == nil || weight > cacheBytes {
		return
	}
	// Room is made at random, since a map is walked so, which costs a read nothing.
	for c.bytes+weight > cacheBytes {
		for key := range c.versions {
			c.drop(key)
			break
		}
	}
	if c.versions == nil {
		c.versions = map[aggregate.Key]*aggregate.Snapshot{}
	}
	c.versions[s.Key] = s
	c.bytes += weight
}

func (c *cache) reset(off bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.versions, c.bytes, c.off = nil, 0, off
}

func (c *cache) drop(key aggregate.Key) {
	if s := c.versions[key]; s != nil {
		c.bytes -= s.Weight()
		delete(c.versions, key)
	}
}
