package orders

import (
	"sync"

	"github.com/orderlock/orderlock/internal/aggregate"
)

// A generation's budget, in bytes of JSON. The decoded values take about as much again.
const generationBytes = 14 << 20

// cache remembers the last version seen of the aggregates in use. It spares
// fetching and decoding them, and never spares asking: every answer rests on
// the database confirming the tag. So it needs no invalidation.
//
// When the young generation is full it becomes the old one, and the old one is
// dropped. What is still in use has moved to the young one by then.
type cache struct {
	mu         sync.Mutex
	young, old map[aggregate.Key]*Snapshot
	youngBytes int
}

func (c *cache) get(key aggregate.Key) *Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s, ok := c.young[key]; ok {
		return s
	}
	s := c.old[key]
	if s != nil {
		c.keep(s)
	}
	return s
}

func (c *cache) put(s *Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keep(s)
}

func (c *cache) keep(s *Snapshot) {
	if c.young == nil || c.youngBytes > generationBytes {
		c.young, c.old, c.youngBytes = map[aggregate.Key]*Snapshot{}, c.young, 0
	}
	if replaced, ok := c.young[s.Key]; ok {
		c.youngBytes -= replaced.Size()
	} else {
		delete(c.old, s.Key)
	}
	if s.Deleted {
		delete(c.young, s.Key)
		return
	}
	c.young[s.Key] = s
	c.youngBytes += s.Size()
}
