//go:build deploy

package deploy

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// The server is patient for 30 seconds, which is too long for the tests in test/search.
func TestASlowReaderCannotKeepAnExportsSnapshot(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	s.Exec("INSERT INTO orders (currency, note) SELECT 'EUR', repeat('茶', 10000) FROM generate_series(1, 2100)")
	begin := func() io.Reader {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+"/orders/export", nil)
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Authorization", "Bearer "+s.Token("reader", "reader"))
		answer, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = answer.Body.Close() })
		return answer.Body
	}
	stalled, trickling := begin(), begin()
	began := apitest.Scalar[time.Time](s.Env, "SELECT now()")
	s.Reader().Get("/orders/export?sku=none").Want(503)

	apitest.Eventually(t, "both snapshots to be given up", func() bool {
		_, _ = io.CopyN(io.Discard, trickling, 1000) // It fails once the server has cut the connection.
		time.Sleep(100 * time.Millisecond)
		return apitest.Scalar[bool](s.Env, `SELECT count(*) = 0 FROM pg_stat_activity
			WHERE datname = current_database() AND backend_type = 'client backend' AND xact_start < $1`, began)
	})
	for _, body := range []io.Reader{stalled, trickling} {
		if n, err := io.Copy(io.Discard, body); err == nil {
			t.Errorf("an export that was cut off ended as usual, after %d more bytes", n)
		}
	}
	s.Reader().Get("/orders/export?sku=none").Want(200)
}
