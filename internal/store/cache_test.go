package store

import (
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/aggregate"
)

// padded is an aggregate of any size.
type padded struct {
	aggregate.Meta
	aggregate.NoRules
	text string
}

var paddedKind = aggregate.Define[padded]("padded", aggregate.Field("text", func(p *padded) *string { return &p.text }, aggregate.Text(0)))

func (*padded) Kind() *aggregate.Kind { return paddedKind }

func versionOf(id int64, size int) *aggregate.Snapshot {
	return aggregate.NewSnapshot(&padded{Meta: aggregate.Meta{ID: id}, text: strings.Repeat("x", size)})
}

func TestCacheKeepsTheLastVersionThatItCan(t *testing.T) {
	for _, c := range []struct {
		name string
		next *aggregate.Snapshot
		kept bool
	}{
		{"a new version", versionOf(1, 30), true},
		{"a deletion", &aggregate.Snapshot{Key: aggregate.Key{Kind: paddedKind, ID: 1}, Deleted: true}, false},
		{"a tag alone", &aggregate.Snapshot{Key: aggregate.Key{Kind: paddedKind, ID: 1}}, false},
		{"a version above the budget", versionOf(1, cacheBytes+1), false},
	} {
		t.Run(c.name, func(t *testing.T) {
			var s Store
			bystander := versionOf(2, 5)
			s.Remember(bystander)
			s.Remember(versionOf(1, 10))
			s.Remember(c.next)
			want, bytes := (*aggregate.Snapshot)(nil), bystander.Size()
			if c.kept {
				want, bytes = c.next, bytes+c.next.Size()
			}
			if got := s.Cached(c.next.Key); got != want || s.cache.bytes != bytes {
				t.Errorf("the cache has %p in %d bytes, want %p in %d", got, s.cache.bytes, want, bytes)
			}
			if s.Cached(bystander.Key) != bystander {
				t.Error("another aggregate was dropped")
			}
		})
	}
}

func TestCacheStaysWithinItsBudget(t *testing.T) {
	const room = 4
	var c cache
	for id := range int64(3 * room) {
		version := versionOf(10+id, cacheBytes/room-1000)
		c.put(version)
		if want := min(int(id)+1, room); c.get(version.Key) != version || len(c.versions) != want || c.bytes != want*version.Size() {
			t.Fatalf("after version %d the cache has %d in %d bytes, want %d with that one", id, len(c.versions), c.bytes, want)
		}
	}
}

// A tenth of the cache is in use while ten times its size passes through. Dropping at
// random would lose one of those in use for every tenth or so that is added.
func TestCacheKeepsWhatIsInUseThroughAScan(t *testing.T) {
	const room, inUse, scanned = 500, 50, 5000
	const size = cacheBytes/room - 1000
	var c cache
	misses := 0
	for step := range int64(scanned) {
		if id := step % inUse; c.get(aggregate.Key{Kind: paddedKind, ID: id}) == nil {
			misses++
			c.put(versionOf(id, size))
		}
		c.put(versionOf(inUse+step, size))
	}
	if again := misses - inUse; again > scanned/15 {
		t.Errorf("those in use had to be loaded again %d times", again)
	}
}
