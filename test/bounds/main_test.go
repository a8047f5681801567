// Package bounds checks that no request, list or answer grows without a limit.
// Its benchmarks report the server's peak memory under the same requests.
package bounds

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

type M = apitest.M

func encode(t testing.TB, body any) string {
	t.Helper()
	text, err := json.Marshal(body)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// wideHistory makes order 1, and then revisions of it that each change 2,000 paths.
func wideHistory(t testing.TB, s *apitest.Server, revisions int) {
	t.Helper()
	tag := s.Bare(t, 201, "POST", "/orders", "", encode(t, apitest.Order(1000)))
	for n := range revisions {
		order := apitest.Order(1000)
		for _, line := range order["lines"].([]M) {
			line["quantity"], line["unit_price"] = n+3, n
		}
		tag = s.Bare(t, 200, "PATCH", "/orders/1", tag, encode(t, order))
	}
}

// lineEdits returns a transaction that edits each line of a new 1,000-line order.
func lineEdits(a *apitest.Client) M {
	order := a.Post("/orders", apitest.Order(1000)).Want(201)
	writes := make([]M, 1000)
	for i := range writes {
		writes[i] = M{"method": "PATCH", "path": order.Line(i), "if_match": order.ETag(), "body": M{"quantity": 3}}
	}
	return M{"writes": writes}
}

// largeBatch returns a batch of nearly 15 MiB, whose orders each have this many lines.
func largeBatch(t testing.TB, lines int) string {
	t.Helper()
	write := encode(t, M{"method": "POST", "path": "/orders", "body": apitest.Order(lines)})
	return fmt.Sprintf(`{"writes":[%s]}`, strings.Join(slices.Repeat([]string{write}, min(15<<20/(len(write)+1), 10_000)), ","))
}
