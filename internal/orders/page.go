package orders

import (
	"math"
)

// Page asks for part of a list. Lists page by key, never by offset, so a deep
// page costs what the first does, and concurrent writes shift nothing.
type Page struct {
	// After is the Next of the page before, or 0 to begin.
	After      int64
	Limit      int
	Descending bool
}

// List is one page of a list.
type List[T any] struct {
	Items []T
	// Next continues the list. It is 0 on the last page.
	Next int64
}

// window is a page as queries take it: the keys between two bounds.
type window struct {
	above, below, limit int64
	descending          bool
}

func (p Page) window(limit int) window {
	w := window{below: math.MaxInt64, limit: int64(limit), descending: p.Descending}
	if !p.Descending {
		w.above = p.After
	} else if p.After > 0 {
		w.below = p.After
	}
	return w
}

// A page ends with the item that takes it past this many bytes.
const maxPageBytes = 256 << 10

// paged fetches one row more than the page holds, to learn whether it is the last.
func paged[T any](p Page, key func(T) int64, fetch func(window) ([]T, error)) (List[T], error) {
	rows, err := fetch(p.window(p.Limit + 1))
	return pageOf(p, rows, false, key), err
}

// pageOf makes a page of such rows. short says that they stop early, to bound their bytes.
func pageOf[T any](p Page, rows []T, short bool, key func(T) int64) List[T] {
	if len(rows) <= p.Limit && !short {
		return List[T]{Items: rows}
	}
	rows = rows[:min(len(rows), p.Limit)]
	return List[T]{Items: rows, Next: key(rows[len(rows)-1])}
}
