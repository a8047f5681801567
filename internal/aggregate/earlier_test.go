package aggregate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
)

// memo is an aggregate of any size, about any subject.
type memo struct {
	aggregate.Meta
	aggregate.NoRules
	text    string
	subject int64
}

var memoKind = aggregate.Define[memo]("memo", aggregate.Field("text", func(m *memo) *string { return &m.text }, aggregate.Text(0)))

func (*memo) Kind() *aggregate.Kind { return memoKind }

func (m *memo) Subject() aggregate.Key { return aggregate.Key{Kind: memoKind, ID: m.subject} }

// versions is the history of a memo.
type versions []*aggregate.Snapshot

func newMemo(size int) versions {
	return versions{aggregate.NewSnapshot(&memo{Meta: aggregate.Meta{ID: 1, Tag: etag.Tag{}.Next()}, text: strings.Repeat("x", size)})}
}

func (v versions) last() *aggregate.Snapshot { return v[len(v)-1] }

// then adds a version about this subject, this long after the last.
func (v versions) then(pause time.Duration, subject int64) versions {
	next := *v.last().Value.(*memo)
	next.Tag, next.ModifiedAt, next.subject = next.Tag.Next(), next.ModifiedAt.Add(pause), subject
	return append(v, v.last().Next(&next, nil, true))
}

// atHand counts the earlier versions that the last one has. They must be the newest, with no gap.
func (v versions) atHand(t *testing.T) (count int) {
	t.Helper()
	for i, earlier := range v[:len(v)-1] {
		if got := v.last().At(earlier.Tag); got == earlier.Value {
			count++
		} else if got != nil || count > 0 {
			t.Fatalf("version %d has %v for version %d", len(v), got, i+1)
		}
	}
	return count
}

func TestOnlyAHotAggregateKeepsMoreThanOneEarlierVersion(t *testing.T) {
	v := newMemo(10)
	for i, step := range []struct {
		pause   time.Duration
		subject int64
		want    int
	}{
		{time.Hour, 0, 1}, {time.Hour, 0, 1}, {0, 0, 2}, {aggregate.HotInterval, 0, 3}, {aggregate.HotInterval + 1, 0, 1}, {0, 0, 2},
		// The versions that are about another subject must not stay in memory.
		{0, 7, 0}, {0, 7, 1}, {0, 7, 2},
	} {
		if v = v.then(step.pause, step.subject); v.atHand(t) != step.want {
			t.Errorf("after step %d there are %d earlier versions, want %d", i, v.atHand(t), step.want)
		}
	}
}

func TestAVersionIsFoundByItsOwnTagOrNumber(t *testing.T) {
	v := newMemo(10).then(0, 0).then(0, 0)
	for tag, want := range map[etag.Tag]aggregate.Aggregate{
		v[0].Tag: v[0].Value, v[1].Tag: v[1].Value, {Version: 1}: v[0].Value,
		{Version: 1, Nonce: "other"}: nil, {Version: 2, Nonce: "other"}: nil, v[2].Tag: nil,
	} {
		if got := v[1].At(tag); got != want {
			t.Errorf("version 2 has %v for %s, want %v", got, tag, want)
		}
	}
}

func TestEarlierVersionsAreBounded(t *testing.T) {
	for _, c := range []struct {
		name        string
		size, limit int
	}{
		{"by their number", 10, aggregate.MaxEarlierVersions},
		{"by their size", aggregate.MaxEarlierBytes/10 - 1000, 10},
		{"to one, however large", aggregate.MaxEarlierBytes, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			v := newMemo(c.size)
			for range c.limit {
				v = v.then(0, 0)
			}
			longer := v.then(0, 0)
			// Snapshots are shared, so cutting the list must leave that of the version before alone.
			if full, cut := v.atHand(t), longer.atHand(t); full != c.limit || cut != c.limit/2+1 {
				t.Errorf("%d earlier versions were cut to %d, want %d and %d", full, cut, c.limit, c.limit/2+1)
			}
			if weight, size := v.last().Weight(), v.last().EstimatedSize(); weight < size*c.limit/2 {
				t.Errorf("%d versions of %d bytes weigh only %d", c.limit, size, weight)
			}
		})
	}
}

func TestOnlyAMergeBeginsToKeepEarlierVersions(t *testing.T) {
	v := newMemo(10)
	for i, step := range []struct {
		merged bool
		want   int
	}{{false, 0}, {false, 0}, {true, 1}, {false, 2}} {
		next := *v.last().Value.(*memo)
		next.Tag = next.Tag.Next()
		if v = append(v, v.last().Next(&next, nil, step.merged)); v.atHand(t) != step.want {
			t.Errorf("after step %d there are %d earlier versions, want %d", i, v.atHand(t), step.want)
		}
	}
}
