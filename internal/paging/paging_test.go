package paging_test

import (
	"math"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/paging"
)

// query does what the SQL does with a window, and stops early after most rows.
func query(keys []int64, w paging.Window, most int) (rows []int64, short bool) {
	for _, key := range keys {
		if w.Above < key && key <= w.Through && len(rows) < int(w.Limit) {
			rows = append(rows, key)
		}
	}
	return rows[:min(len(rows), most)], len(rows) > most
}

func TestPagesHoldEveryKeyOnce(t *testing.T) {
	for _, c := range []struct {
		name        string
		keys        []int64
		page        paging.Page
		most, pages int
	}{
		{"nothing", nil, paging.Page{Limit: 2}, 9, 1},
		{"a last page that is full", []int64{1, 2, 5, 9}, paging.Page{Limit: 2}, 9, 2},
		{"a last page that is not", []int64{1, 2, 5}, paging.Page{Limit: 2}, 9, 2},
		{"descending", []int64{9, 5, 2, 1}, paging.Page{Limit: 1, Descending: true}, 9, 4},
		{"the largest key", []int64{1, math.MaxInt64 - 1, math.MaxInt64}, paging.Page{Limit: 1}, 9, 3},
		{"pages that their bytes cut short", []int64{1, 2, 5}, paging.Page{Limit: 9}, 1, 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []int64
			page := c.page
			for i := 1; i <= c.pages; i++ {
				rows, short := query(c.keys, page.Window(), c.most)
				list := paging.Cut(page, rows, short, func(key int64) int64 { return key })
				if got, page.After = append(got, list.Items...), list.Next; (list.Next == 0) != (i == c.pages) {
					t.Fatalf("page %d of %d continues at %d", i, c.pages, list.Next)
				}
			}
			if !slices.Equal(got, c.keys) {
				t.Errorf("the pages hold %v", got)
			}
		})
	}
}
