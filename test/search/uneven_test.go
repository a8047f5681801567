package search_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// A search takes other ways through thousands of orders than through hundreds, above all where its matches lie together.
func TestSearchFindsMatchesThatAreUnevenlySpread(t *testing.T) {
	t.Parallel()
	for name, spread := range map[string]struct{ id, hour string }{
		"times rise with ids, but for a few": {"n * 110", "CASE WHEN n % 401 = 0 THEN 3000 - n ELSE n / 3 END"},
		"times fall, and ids are far apart":  {"n::bigint << 30", "-n / 2"},
	} {
		t.Run(name, func(t *testing.T) {
			o := open(t)
			o.Exec(`INSERT INTO customers (name) SELECT 'Shop ' || n FROM generate_series(1, 300) n`)
			o.Exec(fmt.Sprintf(`INSERT INTO orders (id, placed_at, currency, reference, status, metadata, customer_id)
				SELECT %s, '2024-01-01Z'::timestamptz + interval '1 hour' * (%s), 'EUR', CASE WHEN n > 300 THEN 'NEW-' ELSE 'OLD-' END || n,
					CASE WHEN n > 2300 OR n %% 401 = 0 THEN 'draft' ELSE 'cancelled' END,
					jsonb_build_object('k', CASE WHEN n %% 97 = 0 THEN 'rare' WHEN n > 300 THEN 'late' ELSE 'early' END),
					CASE WHEN n %% 40 = 0 THEN 1 + n %% 300 END
				FROM generate_series(1, 2500) n`, spread.id, spread.hour))
			o.Exec(`INSERT INTO order_lines (order_id, sku, quantity, unit_price) SELECT id, 'MUG', 1, 1 FROM orders WHERE reference ~ '[147]$';
				INSERT INTO payments (order_id, kind, amount) SELECT id, 'charge', 5 FROM orders WHERE reference ~ '[1-4]$'`)

			for conditions, where := range map[string]string{
				"status=draft":         "status = 'draft'",
				"q=old":                "reference LIKE 'OLD%'",
				"sku=MUG&status=draft": "reference ~ '[147]$' AND status = 'draft'",
				"payment_status=overpaid&sku=MUG&placed_before=2024-01-20":   "reference ~ '[14]$' AND placed_at < '2024-01-20Z'",
				"payment_status=overpaid&metadata_key=k&metadata_value=rare": "reference ~ '[1-4]$' AND metadata->>'k' = 'rare'",
				"q=shop": "customer_id IS NOT NULL",
				"q=new&metadata_key=k&metadata_value=rare":        "reference LIKE 'NEW%' AND metadata->>'k' = 'rare'",
				"status=draft&metadata_key=k&metadata_value=late": "status = 'draft' AND metadata->>'k' = 'late'",
				"q=new-1&placed_before=2024-01-20":                "reference LIKE 'NEW-1%' AND placed_at < '2024-01-20Z'",
			} {
				for sequence, orderBy := range map[string]string{
					"sort=asc": "id", "sort=desc": "id DESC", "order_by=placed_at": "placed_at, id", "order_by=placed_at&sort=desc": "placed_at DESC, id DESC",
				} {
					want := apitest.Scalar[[]int64](o.Env, "SELECT array_agg(id ORDER BY "+orderBy+") FROM orders WHERE "+where)
					path := fmt.Sprint("/orders?", conditions, "&", sequence, "&limit=", 1+len(want)/3)
					if got := o.listIDs(path); len(want) == 0 || !slices.Equal(got, want) {
						t.Errorf("%s lists\n%v, want\n%v", path, got, want)
					}
				}
			}
		})
	}
}

func TestTheLargestIDIsListedLikeAnyOther(t *testing.T) {
	o := open(t)
	const largest = 1<<63 - 1
	o.Exec(`INSERT INTO customers (id, name) VALUES (1, 'Shop'), (9223372036854775807, 'Shop');
		INSERT INTO orders (id, customer_id, currency, reference, placed_at, metadata)
		SELECT id, 9223372036854775807, 'EUR', 'R-' || id, '2024-01-01Z', '{"k": "v"}' FROM customers;
		INSERT INTO order_lines (order_id, sku, quantity, unit_price) SELECT id, 'MUG', 1, 1 FROM orders`)
	paths := []string{"/customers?limit=1", "/customers?limit=1&q=shop"}
	for _, conditions := range []string{
		"", "&status=draft", "&payment_status=unpaid", fmt.Sprint("&customer_id=", largest), "&sku=MUG", "&q=r-", "&q=shop",
		"&metadata_key=k&metadata_value=v", "&placed_from=2024-01-01", "&modified_from=2024-01-01",
	} {
		paths = append(paths, "/orders?limit=1"+conditions, "/orders?limit=1&order_by=placed_at"+conditions)
	}
	for _, path := range paths {
		if up, down := o.listIDs(path), o.listIDs(path+"&sort=desc"); !slices.Equal(slices.Concat(up, down), []int64{1, largest, largest, 1}) {
			t.Errorf("%s lists %v, and descending %v", path, up, down)
		}
	}
	if got := records[order](t, o.fetch(fmt.Sprint("/orders/export?reference=R-", largest))); !slices.Equal(idsOf(got), []int64{largest}) {
		t.Errorf("the export holds %v", idsOf(got))
	}
}
