package main

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
)

// store is a contender: records of the same size, each with a counter in its note.
type store interface {
	// put sets the counter if the record still has this tag, and returns the next tag.
	put(c *client, record int, tag string, counter int64) (string, error)
	// get returns the record's tag, and leaves its JSON in the client's answer.
	get(c *client, record int) (string, error)
}

var (
	errConflict   = errors.New("the store refused the write as stale")
	errOverloaded = errors.New("the store refused the request as too much")
)

// ledger remembers what a store has acknowledged, to hold it to that afterwards.
type ledger struct {
	name string
	store
	tags     []string
	counters []int64
	// The last record is the hot one, which no client picks for its own.
	hotWrites atomic.Int64
}

func newLedger(name string, s store, tags []string) *ledger {
	return &ledger{name: name, store: s, tags: tags, counters: make([]int64, len(tags))}
}

func (l *ledger) hot() int { return len(l.tags) - 1 }

func (l *ledger) write(c *client) error { return l.writeRecord(c, c.pick(l.hot())) }

func (l *ledger) writeRecord(c *client, i int) error {
	tag, err := l.put(c, i, l.tags[i], l.counters[i]+1)
	if err == nil {
		l.tags[i] = tag
		l.counters[i]++
	}
	return err
}

func (l *ledger) read(c *client) error { return l.readRecord(c, c.pick(l.hot())) }

func (l *ledger) readRecord(c *client, i int) error {
	tag, err := l.get(c, i)
	if err == nil && tag != l.tags[i] {
		return fmt.Errorf("record %d reads as %s, after a write made it %s", i, tag, l.tags[i])
	}
	return err
}

// increment reads the hot record and writes it back with one more, until that succeeds.
func (l *ledger) increment(c *client) error {
	for {
		tag, err := l.get(c, l.hot())
		if err == nil {
			_, err = l.put(c, l.hot(), tag, counterIn(c.answer.Bytes())+1)
		}
		if err == nil {
			l.hotWrites.Add(1)
		}
		if !errors.Is(err, errConflict) {
			return err
		}
	}
}

// audit checks that every acknowledged write is there.
func (l *ledger) audit(in *lab) error {
	l.counters[l.hot()] = l.hotWrites.Load()
	return forEach(in.ctx, len(l.tags), 16, func(c *client, i int) error {
		if l.counters[i] == 0 {
			return nil
		}
		_, err := l.get(c, i)
		if stored := counterIn(c.answer.Bytes()); err == nil && stored != l.counters[i] {
			return fmt.Errorf("%s lost an update: record %d holds %d after %d writes", l.name, i, stored, l.counters[i])
		}
		return err
	})
}

func counterIn(document []byte) int64 {
	n, _ := strconv.ParseInt(member(document, "note"), 10, 64)
	return n
}

// member returns the first string with this name, without the cost of decoding.
func member(document []byte, name string) string {
	_, rest, _ := bytes.Cut(document, []byte(`"`+name+`":"`))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(value)
}

// withCounter returns the sample order, which has the note "0", with another counter.
func withCounter(document string, counter int64) string {
	return strings.Replace(document, `"note":"0"`, `"note":"`+strconv.FormatInt(counter, 10)+`"`, 1)
}
