package search_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// The values of the random orders. Many begin alike, and some hold what LIKE would take for a pattern.
var (
	skus     = []string{"MUG", "MUG-2", "mug", "TEA", "THÉ", "50%", "A_1", "AB1"}
	keys     = []string{"channel", "Channel", "a/b", "a"}
	values   = []string{"web", "Web", "phone", "", "b=web", `"web"`}
	words    = []string{"Acme", "ACME Ltd", "acorn", "Émail", "éclair", "Øl", "Журнал", "a%c", "a_c", `a\c`, "abc"}
	statuses = []string{"draft", "confirmed", "shipped", "completed", "cancelled"}
	firstDay = time.Date(2024, 2, 27, 0, 0, 0, 0, time.UTC)
)

const customerCount = 12

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// skewed picks early values often and late ones seldom.
func skewed[T any](r *rand.Rand, from []T) T { return from[r.IntN(1+r.IntN(len(from)))] }

// placedAt draws from few times, so that many orders share one, and some are a microsecond or an age apart.
func placedAt(r *rand.Rand) time.Time {
	if r.IntN(20) == 0 {
		return firstDay.AddDate(pick(r, []int{-900, -55, 30, 7000}), 0, 0)
	}
	return firstDay.AddDate(0, 0, r.IntN(6)).Add(pick(r, []time.Duration{0, 0, time.Microsecond, -time.Microsecond, 9 * time.Hour}))
}

func randomOrder(r *rand.Rand, n int) M {
	lines := make([]M, 1+r.IntN(3))
	for i := range lines {
		lines[i] = M{"sku": skewed(r, skus), "quantity": 1, "unit_price": 1000}
	}
	metadata, total := M{}, 1000*len(lines)
	for range r.IntN(3) {
		metadata[skewed(r, keys)] = skewed(r, values)
	}
	order := M{"currency": "EUR", "lines": lines, "metadata": metadata, "placed_at": placedAt(r), "status": skewed(r, statuses)}
	if r.IntN(3) > 0 {
		order["customer_id"] = 1 + r.IntN(1+r.IntN(customerCount))
	}
	if r.IntN(2) == 0 {
		order["reference"] = fmt.Sprint(pick(r, words), "-", n)
	}
	if r.IntN(3) == 0 {
		order["email"] = pick(r, []string{"acme", "Buyer", "ÉCLAIR", "a_c"}) + "@example.com"
	}
	charge := func(amount int) M { return M{"kind": "charge", "amount": amount} }
	switch order["status"] {
	case "completed":
		order["payments"] = []M{charge(total)}
	case "confirmed", "shipped":
		order["payments"] = pick(r, [][]M{{}, {charge(1)}, {charge(total)}, {charge(5), {"kind": "refund", "amount": 5}}})
	}
	return order
}

// populate makes some 300 orders, by the API and by scripts, and then changes many of them both ways.
func (o *office) populate(r *rand.Rand) {
	o.t.Helper()
	var writes []M
	for i := range customerCount {
		o.clerk.Post("/customers", M{"name": words[i%len(words)], "email": fmt.Sprint(pick(r, []string{"Office", "acme"}), i, "@example.org")}).Want(201)
	}
	for n := range 220 {
		writes = append(writes, M{"method": "POST", "path": "/orders", "body": randomOrder(r, n)})
	}
	o.clerk.Post("/transactions", M{"writes": writes}).Want(200)

	script := o.Hold("SELECT")
	for n := range int64(80) {
		id := pick(r, []int64{1000, 1 << 16, 1 << 31, 1 << 40, 1 << 53, math.MaxInt64 - 80*80*80}) + n*n*n
		script.Exec(`WITH given AS (SELECT $2::jsonb AS o), root AS (
				INSERT INTO orders (id, currency, status, customer_id, reference, email, metadata, placed_at)
				SELECT $1, 'EUR', o->>'status', (o->>'customer_id')::bigint, coalesce(o->>'reference', ''), coalesce(o->>'email', ''),
					o->'metadata', (o->>'placed_at')::timestamptz FROM given RETURNING id)
			INSERT INTO order_lines (order_id, sku, quantity, unit_price)
			SELECT id, line->>'sku', 1, 1000 FROM root, given, jsonb_array_elements(o->'lines') line`, id, randomOrder(r, 1000+int(n)))
	}
	script.Commit()

	for id := 1; id <= 220; id += 1 + r.IntN(6) {
		o.editOrder(r, id)
	}
	o.clerk.Post("/customers/2/merge", M{"base_etag": "1", "patch": M{"name": "Øre", "email": "till@example.org"}}).Want(200)
	o.Exec(`UPDATE customers SET name = 'Éclat' WHERE id = 3;
		INSERT INTO payments (order_id, kind, amount) SELECT id, 'charge', 2000 FROM orders WHERE id % 9 = 0;
		UPDATE order_lines SET sku = 'TEA' WHERE order_id % 11 = 0;
		DELETE FROM order_lines WHERE order_id % 13 = 0 AND sku = 'MUG';
		UPDATE orders SET metadata = '{"channel": "phone"}', placed_at = placed_at + '24 hours', customer_id = 5 WHERE id % 17 = 0;
		DELETE FROM orders WHERE id % 19 = 0`)
}

// editOrder gives a draft other values for all that can be searched, and any other order new metadata.
func (o *office) editOrder(r *rand.Rand, id int) {
	o.t.Helper()
	order, patch := o.clerk.Get(fmt.Sprint("/orders/", id)).Want(200), M{"metadata": M{"channel": nil, "a": skewed(r, values)}}
	if order.Str("status") == "draft" {
		patch = randomOrder(r, 2000+id)
		delete(patch, "payments")
		patch["status"] = pick(r, []string{"draft", "confirmed", "cancelled"})
	}
	o.write(order, "PATCH", "", patch).Want(200)
}
