package history_test

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestARevertThatCollidesIsResolvedLikeAMerge(t *testing.T) {
	s := start(t)
	order := newOrder(s.As("clerk-a"), M{"note": "first"})
	order.patch(M{"note": "second", "shipping": 100})
	current := order.as(s.As("clerk-b")).patch(M{"note": "third", "reference": "R-1"})

	order.revert(2, nil).Want(409, "merge_conflict").Has("conflicts.*.path", []string{"/note"}).
		Has("conflicts.0.base", "second").Has("conflicts.0.theirs", "third").Has("conflicts.0.yours", "first").
		Has("conflicts.0.modified_by", "clerk-b")
	order.revert(2, M{"resolutions": M{"/note": "yours"}, "dry_run": true}).Want(200).Has("note", "first").Has("etag", current.ETag())
	order.get().Has("", current.Get(""))

	order.revert(2, M{"resolutions": M{"/note": "theirs"}}).Want(200).
		Has("version", 4).Has("modified_by", "clerk-a").Has("note", "third").Has("shipping", 0).Has("reference", "R-1")
	order.revert(2, M{"resolutions": M{"/note": "yours"}}).Want(200).Has("version", 5).Has("note", "first")
	order.revert(2, nil).Want(200).Has("version", 5)
}

func TestARevertIsAWriteLikeAnyOther(t *testing.T) {
	s := start(t)
	clerk := s.As("clerk-a")
	order := newOrder(clerk)
	old, current := order.get(), order.patch(M{"note": "wrong"})
	revert, tag := order.path+"/revisions/2/revert", apitest.IfMatch(current.ETag())

	clerk.Post(revert, nil).Want(428)
	clerk.Post(revert, nil, apitest.IfMatch(old.ETag())).Want(412, "version_conflict")
	clerk.Post(revert, nil, tag, apitest.IfNoneMatch(current.ETag())).Want(412)
	clerk.Post(revert, M{"patch": M{}}, tag).Want(422)
	s.Reader().Post(revert, nil, tag).Want(403)
	for _, path := range []string{"/orders/1/revisions/3", "/orders/1/revisions/0", "/orders/1/revisions/x", "/orders/9/revisions/2"} {
		clerk.Post(path+"/revert", nil, tag).Want(404)
	}
	order.revert(1, nil).Want(409, "rule_violation").Has("rule", "not_revertible")
	lease := clerk.Post(order.path+"/leases", nil).Want(201)
	s.As("clerk-b").Post(revert, nil, tag).Want(423, "locked")
	order.get().Has("", current.Get(""))

	holder := clerk.With(tag, apitest.LeaseToken(lease.Str("token")), apitest.Key("undo"))
	done := holder.Post(revert, nil).Want(200).Has("version", 3).Has("note", "")
	holder.Post(revert, nil).Want(200).Has("", done.Get(""))

	clerk.Delete(lease.Location()).Want(204)
	order.write("DELETE", "", nil).Want(204)
	clerk.Post(order.path+"/revisions/4/revert", nil, apitest.IfMatch(done.ETag())).Want(410)
}

func TestAPaymentIsNeverUndone(t *testing.T) {
	s := start(t)
	order := newOrder(s.Admin())
	order.write("POST", "/payments", M{"kind": "charge", "amount": 100}).Want(200)
	s.Exec("INSERT INTO payments (order_id, kind, amount) VALUES (1, 'charge', 5); UPDATE orders SET note = 'with a payment'")
	s.Exec("UPDATE payments SET amount = 6 WHERE amount = 5")
	s.Exec("DELETE FROM payments WHERE amount = 6")
	for version := 2; version <= 5; version++ {
		order.revert(version, nil).Want(409, "rule_violation").Has("rule", "not_revertible")
	}
	order.get().Has("version", 5)
}

func TestOnlyAnAdminUndoesAStepOfStatus(t *testing.T) {
	s := start(t)
	clerk, admin := s.As("clerk-a"), s.Admin()
	for _, steps := range [][]string{{"confirmed"}, {"cancelled"}, {"confirmed", "shipped"}, {"confirmed", "shipped", "completed"}} {
		order := newOrder(clerk, M{"discount": 2000})
		var before *response
		for _, status := range steps {
			before = order.get()
			order.patch(M{"status": status, "note": status})
		}
		order.revert(1+len(steps), nil).Want(403, "forbidden")
		order.revert(1+len(steps), M{"dry_run": true}).Want(403, "forbidden")
		wantContent(order.as(admin).revert(1+len(steps), nil).Want(200), before)
	}

	// The write that froze an order may have changed what it froze.
	order := newOrder(admin, M{"status": "confirmed"})
	before := order.get()
	order.patch(M{"status": "shipped", "shipping": 500})
	wantContent(order.revert(2, nil).Want(200), before)
	// Being an admin waives nothing in any other write.
	order.write("PATCH", "", M{"status": "draft"}).Want(409).Has("rule", "status_step")
}

func TestARevertKeepsTheOrdersRules(t *testing.T) {
	s := start(t)
	admin := s.Admin()
	order := newOrder(admin, M{"payments": []M{{"kind": "charge", "amount": 2000}}})
	order.patch(M{"note": "prepaid"})
	order.write("PATCH", "?allow_refund_due=true", M{"discount": 100}).Want(200)
	order.patch(M{"discount": 0})
	order.revert(4, nil).Want(409, "rule_violation").Has("rule", "negative_balance")
	order.write("POST", "/revisions/4/revert?allow_refund_due=true", nil).Want(200).Has("payment_status", "overpaid")

	order = newOrder(admin, M{"status": "confirmed"})
	order.write("PATCH", "/lines/"+lineA, M{"quantity": 5}).Want(200)
	order.write("POST", "/shipments", M{"items": []M{{"line_id": lineA, "quantity": 4}}}).Want(200)
	order.revert(2, nil).Want(409, "rule_violation").Has("rule", "shipped_above_quantity")

	order = newOrder(admin, M{"status": "confirmed"})
	order.patch(M{"shipping": 500})
	order.patch(M{"status": "shipped"})
	order.revert(2, nil).Want(409, "merge_conflict")
	order.revert(2, M{"resolutions": M{"/shipping": "yours"}}).Want(409, "rule_violation").Has("rule", "frozen")

	order = newOrder(admin, M{"reference": "R-1"})
	order.patch(M{"reference": "R-2"})
	newOrder(admin, M{"reference": "R-1"})
	order.revert(2, nil).Want(409, "duplicate")

	customer := create(admin, "/customers", M{"name": "Mill"})
	order = newOrder(admin, M{"customer_id": customer.id()})
	order.patch(M{"customer_id": nil})
	customer.write("DELETE", "", nil).Want(204)
	order.revert(2, nil).Want(422, "invalid")
}

func TestACustomersRevisionIsRevertedAlike(t *testing.T) {
	customer := create(start(t).As("clerk-a"), "/customers", M{"name": "Mill", "addresses": []M{{"city": "Oslo"}, {"city": "Bodø"}, {"city": "Alta"}}})
	before := customer.get()
	customer.patch(M{"name": "Yard", "addresses": []any{before.Get("addresses.2"), before.Get("addresses.1")}})
	customer.patch(M{"email": "kept@example.com"})
	customer.revert(2, nil).Want(200).Has("name", "Mill").Has("addresses", before.Get("addresses")).Has("email", "kept@example.com")
}
