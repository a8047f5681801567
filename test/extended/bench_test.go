package extended

import (
	"fmt"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// BenchmarkScript shows whether scripts take linear time: if they do, us/row is
// about the same at both sizes. Each run has a new database, whose statistics
// and cached plans date from when it held 60 orders.
//
//	go test ./test/extended -run '^$' -bench Script -benchtime 1x
func BenchmarkScript(b *testing.B) {
	const (
		insertOrder = "INSERT INTO orders (currency) SELECT 'USD'"
		insertLine  = "INSERT INTO order_lines (order_id, sku, quantity, unit_price) SELECT 1, 'A-' || n, 1, 100"
	)
	for _, rows := range []struct {
		name, insert string
		sizes        []int
	}{
		{"orders", insertOrder, []int{2000, 8000}},
		{"lines", insertLine, []int{1000, 10_000}},
	} {
		for _, form := range []struct{ name, sql string }{
			{"one statement", "%[1]s FROM generate_series(1, %[2]d) n"},
			{"a statement each", "DO $$ BEGIN FOR n IN 1..%[2]d LOOP %[1]s; END LOOP; END $$"},
		} {
			for _, size := range rows.sizes {
				b.Run(fmt.Sprintf("%s/%s/%d", rows.name, form.name, size), func(b *testing.B) {
					for b.Loop() {
						b.StopTimer()
						env := apitest.New(b)
						env.Exec(insertOrder + " FROM generate_series(1, 60)")
						env.Exec("ANALYZE")
						b.StartTimer()
						env.Exec(fmt.Sprintf(form.sql, rows.insert, size))
					}
					b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "us/row")
				})
			}
		}
	}
}
