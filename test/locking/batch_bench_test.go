package locking

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/apitest"
)

// BenchmarkBatch times batches of five-line orders, each size on a new server
// and database. It reads the server's peak memory from /proc, so it needs Linux.
func BenchmarkBatch(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s := apitest.Start(b)
			url := s.URL + s.As("clerk-a").Post("/customers", M{"name": "Shop"}).Want(201).Location() + "/order-batches"
			body, err := json.Marshal(M{"writes": slices.Repeat([]M{create(apitest.Order(5))}, size)})
			must(b, err)
			for b.Loop() {
				post(b, url, s.Token("clerk-a", "writer"), body)
			}
			b.ReportMetric(peakMegabytes(b, s.PID()), "peak-RSS-MB")
		})
	}
}

// post does without apitest's client, whose validation would be timed too.
func post(b *testing.B, url, key string, body []byte) {
	b.Helper()
	request, err := http.NewRequestWithContext(b.Context(), http.MethodPost, url, bytes.NewReader(body))
	must(b, err)
	request.Header = http.Header{"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}}
	answer, err := http.DefaultClient.Do(request)
	must(b, err)
	defer func() { _ = answer.Body.Close() }()
	if text, err := io.ReadAll(answer.Body); err != nil || answer.StatusCode != http.StatusOK {
		b.Fatalf("%s %.500s %v", answer.Status, text, err)
	}
}

func peakMegabytes(b *testing.B, pid int) float64 {
	b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(b, err)
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kibibytes float64
	_, err = fmt.Sscan(string(rest), &kibibytes)
	must(b, err)
	return kibibytes * 1024 / 1e6
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
