package locking

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestCustomers(t *testing.T) {
	t.Parallel()
	scenarios{
		"one tag admits one write":           oneCustomerWriteWins,
		"edits merge, and history is kept":   customerMerge,
		"one with orders cannot be deleted":  customerDeletion,
		"deletion races a new order cleanly": deletionRacesOrder,
	}.run(t)
}

func oneCustomerWriteWins(p *pair) {
	customer := p.customer()
	wantTally(p.t, apitest.Together(p.t, 50, func(i int) *response { return edit(p.clerk(i), customer) }), map[int]int{200: 1, 412: 49})
}

func customerMerge(p *pair) {
	customer := p.customer()
	path := customer.Location()
	p.b.Patch(path, M{"name": "Store"}, apitest.IfMatch(customer.ETag())).Want(200)
	edit(p.a, customer).Want(412, "version_conflict").Has("changes.*.path", []string{"/name"}).Has("mergeable", true)
	p.a.Post(path+"/merge", M{"base_etag": customer.ETag(), "patch": M{"name": "Mall"}}).Want(409, "merge_conflict")
	p.a.Post(path+"/merge", M{"base_etag": customer.ETag(), "patch": mark("a")}).Want(200).
		Has("name", "Store").Has("metadata.mark", "a").Has("version", 3)
	p.b.Get(path+"/revisions/1").Want(200).Has("", customer.Get(""))
}

func customerDeletion(p *pair) {
	customer := p.customer()
	order := p.order(M{"customer_id": customer.Int("id")})
	p.b.Delete(customer.Location(), apitest.IfMatch(customer.ETag())).Want(409, "rule_violation")
	transact(p.b, nil, write("DELETE", customer.Location(), customer.ETag(), nil), patch(order, M{"customer_id": nil})).Want(200)
	edit(p.a, customer).Want(410, "deleted").Has("modified_by", "clerk-b")
}

func deletionRacesOrder(p *pair) {
	customer := p.customer()
	script := p.hold("INSERT INTO orders (currency, customer_id) VALUES ('USD', $1)", customer.Int("id"))
	deletion := apitest.Go(p.t, func() *response { return p.b.Delete(customer.Location(), apitest.IfMatch(customer.ETag())) })
	p.WaitBlocked(1)
	script.Commit()
	deletion.Wait().Want(409, "rule_violation")
	p.unchanged(customer)
}
