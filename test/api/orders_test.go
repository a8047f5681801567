package api_test

import (
	"fmt"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestOrderRules(t *testing.T) {
	_, a := start(t)
	pay := func(kind string, amount int) M { return M{"kind": kind, "amount": amount} }
	in := func(status string, payments ...M) M { return M{"status": status, "payments": payments} }
	hook := M{"kind": "charge", "amount": 500, "reference": "ch_1"}
	const patch, payment, remove = "PATCH", "POST", "DELETE"
	for name, c := range map[string]struct {
		order  M
		method string
		body   any
		status int
	}{
		"confirm":                   {in("draft"), patch, M{"status": "confirmed"}, 200},
		"confirm without lines":     {M{"lines": nil}, patch, M{"status": "confirmed"}, 409},
		"skip a step":               {in("draft"), patch, M{"status": "shipped"}, 409},
		"step back":                 {in("confirmed"), patch, M{"status": "draft"}, 409},
		"cancel after shipping":     {in("shipped"), patch, M{"status": "cancelled"}, 409},
		"cancel before refunding":   {in("confirmed", hook), patch, M{"status": "cancelled"}, 409},
		"cancel after refunding":    {in("confirmed", hook, pay("refund", 500)), patch, M{"status": "cancelled"}, 200},
		"complete with a balance":   {in("shipped", hook), patch, M{"status": "completed"}, 409},
		"complete when settled":     {in("shipped", hook, pay("credit", 1500)), patch, M{"status": "completed"}, 200},
		"price after shipping":      {in("shipped"), patch, M{"shipping": 1}, 409},
		"address after cancelling":  {in("cancelled"), patch, M{"billing_address": M{"city": "Oslo"}}, 409},
		"note after shipping":       {in("shipped"), patch, M{"note": "x", "metadata": M{"k": "v"}}, 200},
		"currency after a payment":  {in("draft", hook), patch, M{"currency": "EUR"}, 409},
		"discount above subtotal":   {M{"shipping": 9}, patch, M{"discount": 2001}, 409},
		"total below what is paid":  {in("draft", hook), patch, M{"discount": 1501}, 409},
		"drop payments":             {in("draft", hook), patch, M{"payments": []M{}}, 422},
		"charge the balance":        {in("draft", hook), payment, pay("charge", 1500), 200},
		"overcharge":                {in("draft", hook), payment, pay("charge", 1501), 409},
		"refund more than was paid": {in("draft", hook), payment, pay("refund", 501), 409},
		"redelivered webhook":       {in("draft", hook), payment, hook, 409},
		"charge a cancelled order":  {in("cancelled"), payment, hook, 409},
		"delete a cancelled order":  {in("cancelled"), remove, nil, 204},
		"delete a confirmed order":  {in("confirmed"), remove, nil, 409},
		"delete with payments":      {in("draft", hook), remove, nil, 409},
	} {
		t.Run(name, func(t *testing.T) {
			a := a.For(t)
			order := create(a, c.order)
			path := order.Location()
			if c.method == payment {
				path += "/payments"
			}
			if a.Do(c.method, path, c.body, at(order)).Want(c.status); c.status >= 400 {
				unchanged(a, order)
			}
		})
	}
}

func TestPutRoundTrip(t *testing.T) {
	_, a := start(t)
	order := a.Post("/orders", `{"currency":"USD","shipping":500,"tax_rate_ppm":88750,"note":"<é>","billing_address":{"city":"Oslo"},
		"lines":[{"sku":"A-1","quantity":2,"unit_price":1250}],"payments":[{"kind":"charge","amount":1000}]}`).Want(201).
		Has("totals", M{"subtotal": 2500, "tax": 222, "total": 3222, "credited": 0, "paid": 1000, "balance": 2222,
			"taxes": []M{{"rate_ppm": 0, "net": 500, "tax": 0}, {"rate_ppm": 88750, "net": 2500, "tax": 222}}}).
		Has("payment_status", "partial")
	path := order.Location()
	a.Put(path, order.Body, at(order)).Want(200).Has("", order.Object())
	a.Get(path+"/revisions").Has("items.*.version", []int{1})

	edited := order.Object()
	edited["billing_address"], edited["totals"], edited["created_by"] = nil, M{"total": 1}, "clerk-b"
	delete(edited, "payments")
	delete(edited, "note")
	a.Put(path, edited, at(order)).Want(200).Has("note", "").Has("billing_address", nil).Has("created_by", "clerk-a").
		Has("payments", order.Get("payments")).Has("totals", order.Get("totals")).Has("lines", order.Get("lines"))
}

func TestPatchChangesOnlyWhatItNames(t *testing.T) {
	_, a := start(t)
	order := create(a, M{"note": "kept", "metadata": M{"a": "1", "b": "2"}, "shipping_address": M{"city": "Oslo"}})
	a.Patch(order.Location(), `{"metadata":{"a":null,"c":"3"},"shipping_address":{"country":"NO"}}`,
		at(order), apitest.ContentType("application/merge-patch+json")).Want(200).
		Has("note", "kept").Has("metadata", M{"b": "2", "c": "3"}).Has("shipping_address.city", "Oslo").Has("lines", order.Get("lines"))
}

func TestLineRoutes(t *testing.T) {
	_, a := start(t)
	order := create(a)
	r := a.Post(order.Location()+"/lines", M{"sku": "B", "quantity": 1, "unit_price": 7}, at(order)).Want(200)
	a.Post(order.Line(0)+"/adjustments", M{"delta": -2}, at(r)).Want(422)
	r = a.Post(order.Line(0)+"/adjustments", M{"delta": 3}, at(r)).Want(200)
	r = a.Delete(order.Line(1), at(r)).Want(200).Has("lines.*.total", []int{2500, 7}).Has("version", 4)
	a.Delete(order.Line(1), at(r)).Want(404)
}

func TestCustomersAndReferences(t *testing.T) {
	_, a := start(t)
	customer := a.Post("/customers", M{"name": "Acme", "tax_rate_ppm": 50000, "addresses": []M{{"city": "Oslo"}}}).Want(201)
	a.Put(customer.Location(), customer.Body, at(customer)).Want(200).Has("version", 1)
	order := create(a, M{"customer_id": 1, "reference": "PO-1"}).Has("tax_rate_ppm", 0)
	a.Post("/orders", apitest.Order(0, M{"reference": "PO-1"})).Want(409, "duplicate")
	a.Post("/orders", apitest.Order(0, M{"customer_id": 99})).Want(422, "invalid")
	a.Delete(customer.Location(), at(customer)).Want(409, "rule_violation")
	a.Delete(order.Location(), at(order)).Want(204)
	a.Delete(customer.Location(), at(customer)).Want(204)
}

func TestListsPageByKey(t *testing.T) {
	_, a := start(t)
	a.Post("/customers", M{"name": "Acme"}).Want(201)
	first := create(a)
	for i := 2; i <= 4; i++ {
		create(a, M{"reference": fmt.Sprint("PO ", i), "status": "confirmed"})
	}
	create(a, M{"customer_id": 1})
	page := a.Get("/orders?limit=3").Has("items.*.id", []int{1, 2, 3})
	a.Delete(first.Location(), at(first)).Want(204) // an offset would now skip order 4
	a.Get("/orders?limit=2&cursor="+page.Str("next_cursor")).Has("items.*.id", []int{4, 5}).Has("next_cursor", nil)
	for query, ids := range map[string][]int{
		"sort=desc&limit=2": {5, 4}, "status=confirmed": {2, 3, 4}, "customer_id=1": {5}, "reference=PO+3": {3},
	} {
		a.Get("/orders?"+query).Has("items.*.id", ids)
	}
	a.Get("/orders?status=shipped").Has("items", []M{})
	a.Get("/customers").Has("items.*.name", []string{"Acme"})
}
