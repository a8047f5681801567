package http

import (
	"testing"

	"github.com/orderlock/orderlock/internal/problem"
)

func FuzzPage(f *testing.F) {
	for _, seed := range []string{"cursor=a16&limit=5", "cursor=d1&sort=desc", "cursor=", "cursor=a-1", "cursor=%ff", "limit=1e3", "a;b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, query string) {
		values, err := parseQuery(query, pageParameters())
		if problem.From(err) != nil {
			return
		}
		x := &request{query: values}
		page, err := x.page()
		if problem.From(err) == nil && (err != nil || page.After < 0 || page.Limit < 1 || page.Limit > maxLimit) {
			t.Fatalf("%q gives %+v, %v", query, page, err)
		}
	})
}
