package locking

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// BenchmarkBatch times batches of five-line orders, each size on a new server
// and database. It reads the server's peak memory from /proc, so it needs Linux.
func BenchmarkBatch(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s := apitest.Start(b)
			path := s.As("clerk-a").Post("/customers", M{"name": "Shop"}).Want(201).Location() + "/order-batches"
			body, err := json.Marshal(M{"writes": slices.Repeat([]M{create(apitest.Order(5))}, size)})
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				s.Bare(b, 200, "POST", path, "", string(body))
			}
			b.ReportMetric(s.PeakMB(), "peak-RSS-MB")
		})
	}
}
