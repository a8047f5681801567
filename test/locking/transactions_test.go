package locking

import (
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestTransactions(t *testing.T) {
	t.Parallel()
	scenarios{
		"tax rests on a current address":      taxScenario,
		"a read is checked after the wait":    readCheckedAfterWait,
		"write skew never commits twice":      writeSkew,
		"opposite orders do not deadlock":     oppositeOrder,
		"a failure names its entry":           failureNamesEntry,
		"writes to one order make one step":   writesToOneOrder,
		"no write undoes an earlier one":      laterWriteKeepsEarlier,
		"a reference passes to another order": referencePasses,
		"entries carry lease tokens":          entriesCarryTokens,
		"a repeat is replayed":                transactionReplay,
		"1,000 entries is the limit":          transactionLimit,
	}.run(t)
}

func taxScenario(p *pair) {
	customer, order := p.customer(), p.order()
	setTax := patch(order, M{"tax_rate_ppm": 88750})
	moved := p.b.Patch(customer.Location(), M{"addresses": []M{{"city": "Portland", "country": "US"}}},
		apitest.IfMatch(customer.ETag())).Want(200)
	transact(p.a, []M{read(customer)}, setTax).Want(412, "version_conflict").
		Has("path", customer.Location()).Has("index", 0).Has("modified_by", "clerk-b").Has("current", moved.Get(""))
	p.unchanged(order)
	transact(p.a, []M{{"path": customer.Location(), "etag": moved.ETag()}}, setTax).Want(200).Has("results.0.body.totals.tax", 89)
	p.b.Get(customer.Location()).Has("etag", moved.ETag())
}

func readCheckedAfterWait(p *pair) {
	customer, order := p.customer(), p.order()
	script := p.hold("UPDATE customers SET name = 'Moved' WHERE id = $1", customer.Int("id"))
	pending := apitest.Go(p.t, func() *response { return transact(p.a, []M{read(customer)}, patch(order, mark("a"))) })
	p.WaitBlocked(1)
	script.Commit()
	pending.Wait().Want(412, "version_conflict").Has("current.name", "Moved")
	p.unchanged(order)
}

// race holds two transactions at the orders' locks, and lets both go at once.
func (p *pair) race(orders []*response, send func(i int) *response) []*response {
	held := p.lockRows(orders...)
	answers := apitest.Go(p.t, func() []*response { return apitest.Together(p.t, 2, send) })
	p.WaitBlocked(2)
	held.Rollback()
	return answers.Wait()
}

func writeSkew(p *pair) {
	orders := []*response{p.order(), p.order()}
	wantTally(p.t, p.race(orders, func(i int) *response {
		return transact(p.clerk(i), []M{read(orders[i])}, patch(orders[1-i], mark("skew")))
	}), map[int]int{200: 1, 412: 1})

	for range 10 {
		roots := []*response{p.order(), p.customer()}
		wantTally(p.t, apitest.Together(p.t, 2, func(i int) *response {
			return transact(p.clerk(i), []M{read(roots[i])}, patch(roots[1-i], mark("skew")))
		}), map[int]int{200: 1, 412: 1})
	}
}

// Additive writes need no tag, so both transactions must commit. A retry would
// hide a deadlock, so the test also looks at the locks.
func oppositeOrder(p *pair) {
	orders := []*response{p.order(), p.order()}
	add := func(order *response) M {
		return M{"method": "POST", "path": order.Line(0) + "/adjustments", "body": M{"delta": 1}}
	}
	first := p.lockRows(orders[0])
	answers := apitest.Go(p.t, func() []*response {
		return apitest.Together(p.t, 2, func(i int) *response {
			return transact(p.clerk(i).With(apitest.Key("opposite")), nil, add(orders[i]), add(orders[1-i]))
		})
	})
	p.WaitBlocked(2)
	// Neither holds the second order while it waits for the first.
	p.Exec("SELECT FROM orders WHERE id = $1 FOR UPDATE NOWAIT", orders[1].Int("id"))
	first.Rollback()
	wantTally(p.t, answers.Wait(), map[int]int{200: 2})
	for _, order := range orders {
		p.b.Get(order.Location()).Has("version", 3).Has("lines.0.quantity", 4)
	}
}

func failureNamesEntry(p *pair) {
	good, other, leased, gone := p.order(), p.order(M{"reference": "taken"}), p.order(), p.order()
	acquire(p.b, leased, "write").Want(201)
	p.b.Delete(gone.Location(), apitest.IfMatch(gone.ETag())).Want(204)
	const footprint = `SELECT (SELECT count(*) FROM orders) + (SELECT count(*) FROM order_lines)
		+ (SELECT count(*) FROM revisions) + (SELECT count(*) FROM idempotency_keys)`
	before := apitest.Scalar[int](p.Env, footprint)
	for _, bad := range []struct {
		entry  M
		status int
		code   string
	}{
		{write("PATCH", other.Location(), `"`, mark("x")), 400, "malformed_request"},
		{write("PATCH", "/orders/999999", `"1"`, mark("x")), 404, "not_found"},
		{write("POST", "/transactions", `"1"`, M{}), 404, "not_found"},
		{patch(gone, mark("x")), 410, "deleted"},
		{patch(leased, mark("x")), 423, "locked"},
		{M{"method": "DELETE", "path": other.Location(), "if_match": other.ETag(), "lease_token": "old"}, 409, "lease_lost"},
		{M{"method": "DELETE", "path": other.Location()}, 428, "precondition_required"},
		{write("PATCH", other.Location(), `"9"`, mark("x")), 412, "version_conflict"},
		{patch(other, M{"discount": -1}), 422, "invalid"},
		{create(apitest.Order(1, M{"customer_id": 999999})), 422, "invalid"},
		{patch(other, M{"status": "completed"}), 409, "rule_violation"},
		{create(apitest.Order(1, M{"reference": "taken"})), 409, "duplicate"},
	} {
		transact(p.a.With(apitest.Key("fails")), nil, create(apitest.Order(2)), patch(good, mark("x")), bad.entry).
			Want(bad.status, bad.code).Has("index", 2).Has("path", bad.entry["path"])
	}
	transact(p.a, []M{read(other), read(gone)}, patch(good, mark("x"))).Want(410).Has("index", 1).Has("path", gone.Location())
	p.unchanged(good, other)
	if after := apitest.Scalar[int](p.Env, footprint); after != before {
		p.t.Errorf("failed transactions left %d rows behind", after-before)
	}
}

func writesToOneOrder(p *pair) {
	order := p.order()
	overpay := write("POST", order.Location()+"/payments", order.ETag(), M{"kind": "charge", "amount": 1500})
	addLine := write("POST", order.Location()+"/lines", order.ETag(), M{"sku": "B", "quantity": 1, "unit_price": 500})
	transact(p.a, nil, overpay, patch(order, mark("x"))).Want(409, "rule_violation")
	done := transact(p.a, []M{read(order)}, overpay, addLine).Want(200)
	now := p.b.Get(order.Location()).Has("version", 2).Has("payment_status", "paid")
	done.Has("results.*.etag", []string{now.ETag(), now.ETag()}).Has("results.1.body", now.Get(""))
}

func laterWriteKeepsEarlier(p *pair) {
	order := p.order()
	on := func(method, path string, body any) M { return write(method, path, order.ETag(), body) }
	addLine := on("POST", order.Location()+"/lines", M{"sku": "B", "quantity": 1, "unit_price": 500})
	put, oldLines := on("PUT", order.Location(), order.Object()), patch(order, M{"lines": order.Get("lines")})
	for _, earlier := range []M{addLine, on("DELETE", order.Line(0), nil), on("POST", order.Line(0)+"/adjustments", M{"delta": 1})} {
		for _, later := range []M{put, oldLines} {
			transact(p.a, nil, earlier, later).Want(422, "invalid").Has("index", 1).Has("errors.0.path", "/lines")
		}
	}
	transact(p.a, nil, patch(order, M{"note": "n"}), put).Want(422, "invalid").Has("errors.0.path", "/note")
	p.unchanged(order)
	transact(p.a, nil, put, patch(order, M{"note": "n"}), oldLines, addLine, patch(order, M{"note": "m"})).Want(200).
		Has("results.0.body.lines.*.sku", []string{"A-1", "B"}).Has("results.0.body.note", "m")
}

func referencePasses(p *pair) {
	refer := func(order *response, reference string) M { return patch(order, M{"reference": reference}) }
	first, second, third := p.order(M{"reference": "PO-1"}), p.order(M{"reference": "PO-2"}), p.order(M{"reference": "PO-3"})
	transact(p.a, nil, refer(third, ""), refer(first, "PO-3"), refer(second, "PO-3")).Want(409, "duplicate").Has("index", 2)
	transact(p.a, nil, refer(first, "PO-2"), refer(second, "PO-1"), create(apitest.Order(0, M{"reference": "PO-3"})), refer(third, "")).
		Want(200).Has("results.*.body.reference", []string{"PO-2", "PO-1", "PO-3", ""})
	p.b.Get("/orders?reference=PO-1").Has("items.*.id", []int64{second.Int("id")})
}

func entriesCarryTokens(p *pair) {
	customer, order := p.customer(), p.order()
	shared := acquire(p.a, customer, "shared").Want(201)
	relied, written := read(customer), patch(order, mark("a"))
	relied["lease_token"] = shared.Str("token")
	written["lease_token"] = acquire(p.a, order, "write").Want(201).Str("token")
	transact(p.a, []M{relied}, written).Want(200)
	p.expire(shared)
	transact(p.a, []M{relied}, create(apitest.Order(1))).Want(409, "lease_lost").Has("path", customer.Location())
}

func transactionReplay(p *pair) {
	order, doomed := p.order(), p.order()
	writes := []M{create(apitest.Order(1)), patch(order, mark("once")), write("DELETE", doomed.Location(), doomed.ETag(), nil)}
	clients := []*apitest.Client{p.a, p.two.As("clerk-a").For(p.t)}
	answers := apitest.Together(p.t, 10, func(i int) *response { return transact(clients[i%2].With(apitest.Key("once")), nil, writes...) })
	for _, answer := range answers {
		answer.Want(200).Has("results.*.status", []int{201, 200, 204}).Has("", answers[0].Get(""))
	}
	transact(p.a.With(apitest.Key("once")), nil, writes[0]).Want(422, "idempotency_key_reused")
}

func transactionLimit(p *pair) {
	customer, order := p.customer(), p.order()
	reads := slices.Repeat([]M{read(customer)}, 1000)
	transact(p.a, reads, patch(order, mark("x"))).Want(422, "invalid")
	transact(p.a, reads[1:], patch(order, mark("x"))).Want(200)
}
