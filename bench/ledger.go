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
	// put sets the counter if the record still has this tag, and returns the next
	// tag. With the tag "", a document store creates the record.
	put(c *client, record int, tag string, counter int64) (string, error)
	// get returns the record's tag, and leaves its JSON, or at least its note, in the client's answer.
	get(c *client, record int) (string, error)
}

// lineStore is a contender whose records have lines.
type lineStore interface {
	// setQuantity changes the edited line if the record still has this tag, and returns the next tag.
	setQuantity(c *client, record int, tag string, quantity int) (string, error)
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
	// lineEdits counts how often each record's edited line has grown by one.
	lineEdits []int
	// The last record is the hot one, which no client picks for its own.
	hotWrites *atomic.Int64
}

func newLedger(name string, s store, tags []string) *ledger {
	return &ledger{name, s, tags, make([]int64, len(tags)), make([]int, len(tags)), new(atomic.Int64)}
}

// through returns the same ledger, with another way to call its store.
func (l *ledger) through(s store) *ledger {
	view := *l
	view.store = s
	return &view
}

// fill gives the ledger its store, and creates the records there.
func (l *ledger) fill(in *lab, s store) error {
	l.store = s
	return forEach(in.ctx, len(l.tags), crowd, func(c *client, i int) (err error) {
		l.tags[i], err = s.put(c, i, "", 0)
		return err
	})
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

// editLine changes a quantity, which rewrites a child row and the totals as well as the root.
func (l *ledger) editLine(s lineStore) func(*client) error {
	return func(c *client) (err error) {
		i := c.pick(l.hot())
		l.lineEdits[i]++
		l.tags[i], err = s.setQuantity(c, i, l.tags[i], firstQuantity+l.lineEdits[i])
		return err
	}
}

func (l *ledger) read(c *client) error { return l.readRecord(c, c.pick(l.hot())) }

func (l *ledger) readRecord(c *client, i int) error {
	tag, err := l.get(c, i)
	if err != nil {
		return err
	}
	return l.checkTag(i, tag)
}

func (l *ledger) checkTag(i int, tag string) error {
	if tag != l.tags[i] {
		return fmt.Errorf("record %d reads as %s, after a write made it %s", i, tag, l.tags[i])
	}
	return nil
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

// audit checks that every write which the stores acknowledged is there.
func (l *lab) audit(books ...*ledger) error {
	for _, book := range books {
		book.counters[book.hot()] = book.hotWrites.Load()
		if err := forEach(l.ctx, len(book.tags), crowd, book.auditRecord); err != nil {
			return err
		}
	}
	return nil
}

func (l *ledger) readAll(in *lab) error {
	return forEach(in.ctx, len(l.tags), crowd, func(c *client, i int) error {
		_, err := l.get(c, i)
		return err
	})
}

func (l *ledger) auditRecord(c *client, i int) error {
	if l.counters[i] == 0 && l.lineEdits[i] == 0 {
		return nil
	}
	c.light = true
	if _, err := l.get(c, i); err != nil {
		return err
	}
	if stored := counterIn(c.answer.Bytes()); stored != l.counters[i] {
		return fmt.Errorf("%s lost an update: record %d holds %d after %d writes", l.name, i, stored, l.counters[i])
	}
	if l.lineEdits[i] > 0 && !bytes.Contains(c.answer.Bytes(), fmt.Appendf(nil, `"quantity":%d,`, firstQuantity+l.lineEdits[i])) {
		return fmt.Errorf("%s lost an update: record %d lacks the last of %d edits to a line", l.name, i, l.lineEdits[i])
	}
	return nil
}

// setNote stands for an answer that was not JSON, or has been decoded.
func (c *client) setNote(note string) {
	c.answer.Reset()
	c.answer.WriteString(`{"note":"` + note + `"}`)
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
