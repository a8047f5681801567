package store

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/orderlock/orderlock/internal/aggregate"
)

// The budget, in bytes of JSON. The values take about as much again.
const cacheBytes = 24 << 20

// cache remembers the last version seen of the aggregates in use. It spares
// loading and encoding them, and never spares asking: every answer rests on
// the database confirming the tag. So no write needs to invalidate it.
type cache struct {
	mu       sync.RWMutex
	versions map[aggregate.Key]*cacheEntry
	bytes    int
	// clock counts the entries that have been added. It stands still while all that are in use fit.
	clock int64
	// off is set while the triggers are disabled, when a tag confirms nothing.
	off bool
}

type cacheEntry struct {
	version *aggregate.Snapshot
	// used is the clock when the entry was last read or written.
	used atomic.Int64
}

// Cached returns the last version that this server saw, or nil. It may be stale.
func (s *Store) Cached(key aggregate.Key) *aggregate.Snapshot { return s.cache.get(key) }

// Remember notes a version that has been committed.
func (s *Store) Remember(version *aggregate.Snapshot) { s.cache.put(version) }

func (c *cache) get(key aggregate.Key) *aggregate.Snapshot {
	c.mu.RLock()
	defer c.mu.RUnlock()
	entry := c.versions[key]
	if entry == nil {
		return nil
	}
	entry.used.Store(c.clock)
	return entry.version
}

func (c *cache) put(s *aggregate.Snapshot) {
	c.putIf(s, func(*aggregate.Snapshot) bool { return true })
}

// putIf replaces what is cached for the snapshot's aggregate, if that passes the test.
func (c *cache) putIf(s *aggregate.Snapshot, replaces func(cached *aggregate.Snapshot) bool) {
	weight := s.Weight()
	c.mu.Lock()
	defer c.mu.Unlock()
	var cached *aggregate.Snapshot
	entry := c.versions[s.Key]
	if entry != nil {
		cached = entry.version
	}
	if !replaces(cached) {
		return
	}
	c.drop(s.Key)
	if c.off || s.Value == nil || weight > cacheBytes {
		return
	}
	for c.bytes+weight > cacheBytes {
		c.drop(c.longUnused())
	}
	if c.versions == nil {
		c.versions = map[aggregate.Key]*cacheEntry{}
	}
	if entry == nil {
		entry = new(cacheEntry)
		c.clock++
	}
	entry.version = s
	entry.used.Store(c.clock)
	c.versions[s.Key] = entry
	c.bytes += weight
}

// longUnused returns the least recently used of a few entries, which the map's own sequence picks at random.
// That keeps nearly what an exact LRU list would, and readers need no exclusive lock to reorder one.
func (c *cache) longUnused() (oldest aggregate.Key) {
	left, oldestUse := 5, int64(math.MaxInt64)
	for key, entry := range c.versions {
		if used := entry.used.Load(); used < oldestUse {
			oldest, oldestUse = key, used
		}
		if left--; left == 0 {
			break
		}
	}
	return oldest
}

func (c *cache) reset(off bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.versions, c.bytes, c.off = nil, 0, off
}

func (c *cache) drop(key aggregate.Key) {
	if entry := c.versions[key]; entry != nil {
		c.bytes -= entry.version.Weight()
		delete(c.versions, key)
	}
}
