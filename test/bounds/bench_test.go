package bounds

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// BenchmarkMemory reports the server's peak memory under requests that ask for
// much, and under ten times as many. It reads /proc, so it needs Linux.
func BenchmarkMemory(b *testing.B) {
	for _, times := range []int{1, 10} {
		run := func(name string, clients int, prepare func(*testing.B, *apitest.Server) func(client int) (method, path, body string)) {
			b.Run(fmt.Sprintf("%s/%d", name, clients), func(b *testing.B) {
				setup := apitest.Start(b)
				request := prepare(b, setup)
				crowd(b, setup.Serve(), clients, request)
			})
		}
		run("feed readers", 20*times, func(b *testing.B, s *apitest.Server) func(int) (string, string, string) {
			b.Helper()
			wideHistory(b, s, 520)
			// Each has a limit of its own, so that none share a reading.
			return func(i int) (string, string, string) { return "GET", fmt.Sprint("/changes?limit=", 500-i), "" }
		})
		for _, lines := range []int{25, 1000} {
			run(fmt.Sprintf("15 MiB batches of %d-line orders", lines), 10*times, batches(lines, 10*times))
		}
		run("15 MiB batches for one customer", 4*times, batches(25, 1))
		run("transactions of 1,000 line edits", times, func(b *testing.B, s *apitest.Server) func(int) (string, string, string) {
			b.Helper()
			bodies := make([]string, times)
			for i := range bodies {
				bodies[i] = encode(b, lineEdits(s.As("clerk-a")))
			}
			return func(i int) (string, string, string) { return "POST", "/transactions", bodies[i] }
		})
	}
}

func batches(lines, customers int) func(*testing.B, *apitest.Server) func(int) (string, string, string) {
	return func(b *testing.B, s *apitest.Server) func(int) (string, string, string) {
		b.Helper()
		for range customers {
			s.Bare(b, 201, "POST", "/customers", "", `{"name":"Shop"}`)
		}
		body := largeBatch(b, lines)
		return func(i int) (string, string, string) {
			return "POST", fmt.Sprintf("/customers/%d/order-batches", 1+i%customers), body
		}
	}
}

// crowd sends the requests at once. Each must be served, or turned away as too much for now.
func crowd(b *testing.B, s *apitest.Server, clients int, request func(client int) (method, path, body string)) {
	b.Helper()
	token, served := s.Token("clerk-a", "writer"), 0
	for b.Loop() {
		for _, status := range apitest.Together(b, clients, func(i int) int {
			method, path, body := request(i)
			r, _ := http.NewRequestWithContext(b.Context(), method, s.URL+path, strings.NewReader(body))
			r.Header.Set("Authorization", "Bearer "+token)
			answer, err := http.DefaultClient.Do(r)
			if err != nil {
				return http.StatusServiceUnavailable // the refusal came while the body was still being sent
			}
			defer answer.Body.Close()
			_, _ = io.Copy(io.Discard, answer.Body)
			return answer.StatusCode
		}) {
			if status == http.StatusOK {
				served++
			} else if status != http.StatusServiceUnavailable && status != http.StatusLocked {
				b.Errorf("a request got %d", status)
			}
		}
	}
	if served == 0 {
		b.Error("no request was served")
	}
	b.ReportMetric(float64(served)/float64(b.N), "served/op")
	b.ReportMetric(s.PeakMB(), "peak-RSS-MB")
}

// BenchmarkBacklog times how long a server takes to bring 2.5 million waiting entries into the feed.
func BenchmarkBacklog(b *testing.B) {
	e := apitest.New(b)
	e.Exec(`INSERT INTO orders (currency) VALUES ('USD')`)
	e.Exec(`INSERT INTO outbox (kinds, ids, versions) SELECT kinds, ids, versions FROM outbox, generate_series(1, 2500000)`)
	b.ResetTimer()
	e.Serve()
	for done := 250_000; done <= 2_500_000; done += 250_000 {
		apitest.Eventually(b, "the feed to grow", func() bool {
			return apitest.Scalar[int](e, "SELECT coalesce(max(position), 0) FROM feed") >= done
		})
	}
}
