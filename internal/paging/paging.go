// Package paging cuts lists into pages. They are cut by key, never by offset, so a
// deep page costs what the first does, and concurrent writes shift nothing.
package paging

import "math"

// MaxBytes bounds a page: it ends with the item that takes it past this size.
const MaxBytes = 256 << 10

// MaxDocumentBytes is the same for a page that holds aggregates, or their values.
const MaxDocumentBytes = 1 << 20

// Page asks for part of a list.
type Page struct {
	// After is the Next of the page before, or 0 to begin.
	After      int64
	Limit      int
	Descending bool
	// Ranked says that the list runs by another value before the key. AfterRank is then the NextRank of the page before.
	Ranked    bool
	AfterRank int64
	// Full asks for whole aggregates, in place of their summaries.
	Full bool
}

// List is one page of a list.
type List[T any] struct {
	Items []T
	// Next continues the list. It is 0 on the last page.
	Next, NextRank int64
}

// Window is a page as queries take it: at most Limit of the keys that are greater
// than Above and not greater than Through. So the largest key, too, can be in one.
type Window struct {
	Above, Through, Limit int64
	Descending            bool
}

// Window asks for one row more than the page holds, to learn whether it is the last.
func (p Page) Window() Window {
	w := Window{Through: math.MaxInt64, Limit: int64(p.Limit) + 1, Descending: p.Descending}
	if !p.Descending {
		w.Above = p.After
	} else if p.After > 0 {
		w.Through = p.After - 1
	}
	return w
}

// Cut makes a page of the rows in its window. short says that they stop early, to bound their bytes.
func Cut[T any](p Page, rows []T, short bool, key func(T) int64) List[T] {
	if len(rows) <= p.Limit && !short {
		return List[T]{Items: rows}
	}
	rows = rows[:min(len(rows), p.Limit)]
	return List[T]{Items: rows, Next: key(rows[len(rows)-1])}
}
