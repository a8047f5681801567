package history_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestAnErasedCustomerIsInNoDumpAndInNoAnswerOfAnyServer(t *testing.T) {
	s := start(t)
	other := s.Serve()
	admin, elsewhere := s.Admin(), other.Admin()
	customer := newCustomer(admin, secret)
	theirs := M{"customer_id": customer.id()}
	customer.patch(M{"name": secret + "renamed", "metadata": M{secret + "key": nil}, "addresses": []M{address(secret + "moved")}})
	s.Exec("UPDATE customer_addresses SET phone = $1", secret+"script")

	completed := longLivedOrder(s, elsewhere, theirs)
	cancelled := newOrder(admin, personal(secret), theirs)
	cancelled.patch(M{"status": "cancelled"})
	deleted := newOrder(admin, personal(secret), theirs)
	deleted.write("DELETE", "", nil).Want(204)
	// This order has their data from before it named them.
	adopted := newOrder(admin, personal(secret))
	adopted.patch(theirs)
	// Only revisions hold anything personal of this one.
	tidied := newOrder(admin, theirs, M{"note": secret})
	tidied.patch(M{"note": ""})
	s.Exec("INSERT INTO orders (currency, customer_id, note, metadata) SELECT 'EUR', 1, $1, $2::jsonb FROM generate_series(1, 2)", secret, metadata(secret))
	s.Exec("DELETE FROM orders WHERE id = (SELECT max(id) FROM orders)")
	bystander := newOrder(admin, personal("kept-"), M{"customer_id": newCustomer(admin, "kept-").id()})
	untouched := bystander.get()

	statement := admin.Post(customer.path+"/statements", nil).Want(202).Location()
	replays := keyedWrites(elsewhere, customer.as(elsewhere), theirs)
	before := map[string]*response{}
	for _, path := range everyRead(s) {
		before[path] = elsewhere.Get(path)
	}
	if !bytes.Contains(dump(t, s), []byte(secret)) {
		t.Fatal("the search of the dump finds nothing even before the erasure")
	}
	s.Exec("UPDATE orders SET metadata = $2::jsonb WHERE id = $1", cancelled.id(), metadata(secret+"last-moment"))

	clean(t, customer.erase()).Want(200).
		Has("version", 5).Has("name", "erased").Has("email", "").Has("addresses", []any{}).Has("metadata", M{}).Has("tax_rate_ppm", 7)

	// The replays and the old versions come first, while the other server has seen nothing newer.
	for _, replay := range replays {
		if r := clean(t, replay()); r.Header.Get("Idempotent-Replayed") != "true" {
			t.Errorf("this is no replay: %v", r)
		}
	}
	for _, r := range []record{customer, completed, cancelled, adopted, tidied} {
		checkOldVersions(t, r.as(elsewhere), before)
	}
	wantGone(t, s, elsewhere, admin)
	clean(t, elsewhere.Get(statement).Want(200))
	for _, search := range []string{"/orders?q=" + secret, "/customers?q=" + secret, "/orders?metadata_key=" + secret + "key&metadata_value=" + secret + "value"} {
		elsewhere.Get(search).Want(200).Has("items", []any{})
	}
	bystander.get().Has("", untouched.Get(""))
	bystander.version(1).Has("", untouched.Get(""))
	wantNoSecret(t, "a server's log", []byte(s.Log.String()+other.Log.String()))
}

// keyedWrites sends writes that have an Idempotency-Key, and returns functions that send them again.
func keyedWrites(c *client, customer record, theirs M) (replays []func() *response) {
	send := func(status int, method, path string, body any, options ...apitest.Option) *response {
		keyed := c.With(apitest.Key(fmt.Sprint(secret, len(replays))))
		replay := func() *response { return keyed.Do(method, path, body, options...).Want(status) }
		replays = append(replays, replay)
		return replay()
	}
	body := apitest.Order(0, personal(secret), theirs)
	order := send(201, "POST", "/orders", body).Location()
	send(200, "PATCH", order, M{"note": secret + "keyed"}, apitest.IfMatch(`"1"`))
	send(200, "PATCH", order, M{"note": secret + "keyed"}, apitest.IfMatch(`"2"`))
	send(200, "POST", order+"/merge", M{"base_etag": "1", "patch": M{"metadata": metadata(secret + "merged")}})
	send(200, "POST", order+"/revisions/2/revert", nil, apitest.IfMatch(`"3"`))
	send(200, "POST", "/transactions", M{"writes": []M{
		{"method": "POST", "path": "/orders", "body": body},
		{"method": "PATCH", "path": customer.path, "if_match": customer.get().ETag(), "body": M{"email": secret + "keyed@example.com"}},
	}})
	return replays
}

// checkOldVersions fails if a 412, a merge or a revert on any version shows personal data, or if a version has lost something else.
func checkOldVersions(t *testing.T, r record, before map[string]*response) {
	t.Helper()
	for n := 1; before[fmt.Sprint(r.path, "/revisions/", n)] != nil; n++ {
		was := before[fmt.Sprint(r.path, "/revisions/", n)]
		clean(t, r.client.Patch(r.path, M{"tax_rate_ppm": 1}, apitest.IfMatch(was.ETag()))).Want(412)
		clean(t, r.client.Post(r.path+"/merge", M{"base_etag": was.ETag(), "patch": M{}, "dry_run": true})).Want(200)
		clean(t, r.revert(n+1, M{"dry_run": true}))
		is := clean(t, r.version(n)).Want(200)
		for _, path := range []string{
			"version", "etag", "modified_by", "modified_at", "tax_rate_ppm", "customer_id", "status", "totals", "payments",
			"lines.*.id", "lines.*.total", "shipments.*.items", "shipments.*.carrier", "shipping_address.country",
		} {
			if want, found := was.Lookup(path); found {
				is.Has(path, want)
			}
		}
	}
}

func TestErasingAnOrderLeavesItsMoneyAndItsCustomer(t *testing.T) {
	s := start(t)
	customer := newCustomer(s.Admin(), "kept-")
	order := longLivedOrder(s, s.As("clerk-a"), M{"customer_id": customer.id(), "reference": "R-1"}).as(s.Admin())
	before, named := order.get(), customer.get()
	cursor := order.client.Get("/changes?after=now").Want(200).Str("next_cursor")

	erased := order.erase().Want(200).Has("version", before.Int("version")+1).Has("modified_by", "admin").
		Has("email", "").Has("note", "").Has("metadata", M{}).Has("lines.0.metadata", M{}).Has("shipments.0.tracking", "").
		Has("shipping_address.country", "NO").Has("billing_address", nil)
	for _, path := range []string{"reference", "customer_id", "status", "totals", "payments", "placed_at", "lines.0.sku", "shipments.0.id"} {
		erased.Has(path, before.Get(path))
	}
	wantGone(t, s, order.client)
	customer.get().Has("", named.Get(""))
	order.client.Get("/changes?after="+cursor).Want(200).Has("items.*.etag", []string{erased.ETag()})
	order.revisions("").Has("items.4.paths", []string{"/lines/" + lineB + "/quantity", "/lines/" + lineB + "/metadata"})
	order.revisions("path=/metadata&limit=1").Has("items.0.version", 7)

	// Each erasure is a version, and what is written after one is kept until the next.
	order.erase().Want(200).Has("version", erased.Int("version")+1)
	order.patch(M{"note": secret + "anew"}).Has("note", secret+"anew")
	order.erase().Want(200)
	wantNoSecret(t, "the dump", dump(t, s))
}

func TestAnOrderThatMovedAwayLosesOnlyTheRevisionsThatNamedTheCustomer(t *testing.T) {
	s := start(t)
	admin := s.Admin()
	customer, next := newCustomer(admin, secret), newCustomer(admin, "kept-")
	var (
		orders []record
		kept   []*response
	)
	for _, to := range []any{next.id(), nil, next.id()} {
		order := newOrder(admin, personal("kept-"), M{"customer_id": next.id()})
		kept = append(kept, order.get())
		order.write("PUT", "", apitest.Order(0, personal(secret), M{"customer_id": customer.id(), "note": "in both"})).Want(200)
		order.patch(M{"metadata": metadata(secret + "more")})
		// This revision and the next change neither the note nor each other's members, and must still read whole.
		kept = append(kept, order.write("PUT", "", apitest.Order(0, personal("kept-"), M{"customer_id": to, "note": "in both"})).Want(200))
		kept = append(kept, order.patch(M{"shipping": 1}))
		orders = append(orders, order)
	}
	orders[2].write("DELETE", "", nil).Want(204)
	admin.Post(orders[1].path+"/leases", nil).Want(201)

	customer.erase().Want(200)
	cold := s.Serve().Admin()
	wantGone(t, s, admin, cold)
	for _, version := range kept {
		cold.Get(fmt.Sprint("/orders/", version.Int("id"), "/revisions/", version.Int("version"))).Want(200).Has("", version.Get(""))
	}
	order := orders[0]
	order.get().Has("", kept[2].Get(""))
	order.version(3).Has("note", "").Has("customer_id", 1)
	order.patch(M{"discount": 1}).Has("note", "in both")
	clean(t, order.client.Patch(order.path, M{"shipping": 2}, apitest.IfMatch(`"3"`))).Want(412)
	clean(t, order.revert(4, nil))
}

// A server that has not heard of an order since it created it still has that version in memory.
func TestAStaleCacheShowsNothingErased(t *testing.T) {
	s := start(t)
	admin, stale := s.Admin(), s.Serve().Admin()
	customer := newCustomer(admin, secret)
	body := apitest.Order(0, personal(secret), M{"customer_id": customer.id()})
	// Each question has an order of its own, since its answer may refresh the cache.
	var questions []func() *response
	for fate, change := range map[string]func(record){
		"stays":   func(record) {},
		"moves":   func(r record) { r.write("PUT", "", apitest.Order(1)).Want(200) },
		"deleted": func(r record) { r.write("DELETE", "", nil).Want(204) },
	} {
		for i, ask := range []func(c *client, order *response) *response{
			func(c *client, _ *response) *response { return c.Post("/orders", body).Want(201) },
			func(c *client, o *response) *response { return c.Get(o.Location()) },
			func(c *client, o *response) *response { return c.Get(o.Location() + "/revisions/1").Want(200) },
			func(c *client, o *response) *response {
				return c.Get(o.Location() + "/revisions?include=changes").Want(200)
			},
			func(c *client, o *response) *response {
				return c.Get(fmt.Sprint("/changes?include=document&order_id=", o.Int("id"))).Want(200)
			},
			func(_ *client, o *response) *response {
				return stale.Patch(o.Location(), M{}, apitest.IfMatch(o.ETag()))
			},
			func(_ *client, o *response) *response {
				return stale.Post(o.Location()+"/merge", M{"base_etag": o.ETag(), "patch": M{"shipping": 1}})
			},
			func(_ *client, o *response) *response {
				return stale.Post(o.Location()+"/revisions/2/revert", nil, apitest.IfMatch(`"2"`))
			},
		} {
			keyed := stale.With(apitest.Key(fmt.Sprint(fate, i)))
			order := keyed.Post("/orders", body).Want(201)
			change(record{admin, order.Location()})
			questions = append(questions, func() *response { return ask(keyed, order) })
		}
	}
	customer.erase().Want(200)
	for _, ask := range questions {
		clean(t, ask())
	}
	wantNoSecret(t, "the dump", dump(t, s))
}

func TestADeletedCustomerOrOrderIsErasedWithoutATag(t *testing.T) {
	s := start(t)
	admin := s.Admin()
	customer := newCustomer(admin, secret)
	theirs, guests := newOrder(admin, personal(secret), M{"customer_id": customer.id()}), newOrder(admin, personal(secret))
	for _, r := range []record{theirs, guests, customer} {
		r.write("DELETE", "", nil).Want(204)
	}
	for range 2 {
		admin.Post(customer.path+"/erasure", nil).Want(204)
		admin.Post(guests.path+"/erasure", nil).Want(204)
	}
	wantGone(t, s, admin)
	admin.Get(customer.path).Want(410)
	customer.version(1).Want(200).Has("name", "erased")
	guests.revisions("").Has("items.*.action", []string{"created", "deleted"})
}

func TestNoMergeOrRevertBringsErasedDataBack(t *testing.T) {
	s := start(t)
	admin, clerk := s.Admin(), s.As("clerk-a")
	customer := newCustomer(clerk, secret)
	order := newOrder(clerk, personal(secret), M{"customer_id": customer.id()})
	order.patch(M{"note": secret + "second", "discount": 5})
	forms := map[record]*response{customer: customer.get(), order: order.get()}
	customer.as(admin).erase().Want(200)

	for r, form := range forms {
		edited := form.Object()
		edited["tax_rate_ppm"] = 1
		for _, edit := range []M{{"edited": edited}, {"patch": M{"email": secret + "buyer@example.com"}}, {"patch": M{"metadata": metadata(secret)}}} {
			edit["base_etag"] = form.ETag()
			clean(t, clerk.Post(r.path+"/merge", edit)).Want(409, "rule_violation").Has("rule", "erased")
		}
		clerk.Put(r.path, edited, apitest.IfMatch(form.ETag())).Want(412).Has("mergeable", false)
		clerk.Put(r.path, edited, apitest.IfMatch(r.get().ETag())).Want(412)
		clean(t, r.revert(int(form.Int("version"))+1, nil))
		clean(t, clerk.Post(r.path+"/merge", M{"base_etag": form.ETag(), "patch": M{"tax_rate_ppm": 1}})).Want(200).Has("tax_rate_ppm", 1)
	}
	clean(t, order.revert(2, nil)).Want(200).Has("discount", 0)
	wantGone(t, s, clerk)

	// A form that was loaded after the erasure may hold new personal data.
	clerk.Post(order.path+"/merge", M{"base_etag": "3", "patch": M{"note": "new"}}).Want(200).Has("note", "new")
}
