package conflicts_test

import (
	"fmt"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// bare times requests to one order.
type bare struct {
	*apitest.Server
	path    string
	created string // the tag of version 1
}

func newBare(b *testing.B, s *apitest.Server, lineCount int) *bare {
	b.Helper()
	order := s.As("clerk-a").For(b).Post("/orders", apitest.Order(lineCount)).Want(201)
	return &bare{s, order.Location(), order.ETag()}
}

func (o *bare) send(b *testing.B, method, path, tag, body string, status int) string {
	b.Helper()
	return o.Bare(b, status, method, o.path+path, tag, body)
}

func (o *bare) write(b *testing.B, tag string, n int) string {
	b.Helper()
	return o.send(b, "PATCH", "", tag, fmt.Sprintf(`{"note":"%d"}`, n), 200)
}

func (o *bare) conflict(b *testing.B, base string) {
	b.Helper()
	o.send(b, "PATCH", "", base, `{"shipping":1}`, 412)
}

func (o *bare) merge(b *testing.B, base, patch string) string {
	b.Helper()
	return o.send(b, "POST", "/merge", "", fmt.Sprintf(`{"base_etag":%q,"patch":%s}`, base, patch), 200)
}

// BenchmarkLargeOrder times requests on an order of 1,000 lines. Every 412 and
// merge has a base of its own, which someone else's untimed write has overtaken.
func BenchmarkLargeOrder(b *testing.B) {
	s := apitest.Start(b)
	for _, kind := range []string{"write", "412", "merge"} {
		b.Run(kind, func(b *testing.B) {
			o := newBare(b, s, 1000)
			tag := o.created
			for n := 0; b.Loop(); n++ {
				b.StopTimer()
				base := tag
				tag = o.write(b, base, 2*n)
				b.StartTimer()
				switch kind {
				case "write":
					tag = o.write(b, tag, 2*n+1)
				case "412":
					o.conflict(b, base)
				case "merge":
					tag = o.merge(b, base, fmt.Sprintf(`{"shipping":%d}`, n+1))
				}
			}
		})
	}
}

// BenchmarkFarBehind times a caller whose version is 10,000 writes old, on a
// server that did not make them. The first of those writes is the last to touch
// its path, so naming its author takes the whole history.
func BenchmarkFarBehind(b *testing.B) {
	s := apitest.Start(b)
	o := newBare(b, s, 10)
	tag := o.send(b, "PATCH", "", o.created, `{"discount":1}`, 200)
	for n := range 9_999 {
		tag = o.write(b, tag, n)
	}
	second := s.Serve()
	o.Server = second
	idle := second.PeakMB()

	for _, kind := range []string{"412", "merge"} {
		b.Run(kind, func(b *testing.B) {
			for n := 0; b.Loop(); n++ {
				if kind == "412" {
					o.conflict(b, o.created)
				} else {
					o.merge(b, o.created, fmt.Sprintf(`{"metadata":{"k%d":"set"}}`, n%100))
				}
			}
			b.ReportMetric(idle, "idle-RSS-MB")
			b.ReportMetric(second.PeakMB(), "peak-RSS-MB")
		})
	}
}
