package history_test

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestAnErasureOfAFormerCustomerInventsNoChanges(t *testing.T) {
	admin := start(t).Admin()
	rightful, mistaken := create(admin, "/customers", M{"name": "Shop"}), create(admin, "/customers", M{"name": "Other shop"})
	order := newOrder(admin, M{"customer_id": rightful.id(), "note": "keep", "email": "buyer@example.com"})
	order.patch(M{"customer_id": mistaken.id()})
	order.patch(M{"customer_id": rightful.id()})
	mistaken.erase().Want(200)

	order.revisions("include=changes").Has("items.1.changes.*.path", []string{"/customer_id"}).Has("items.2.changes.*.path", []string{"/customer_id"})
	admin.Patch(order.path, M{"shipping": 1}, apitest.IfMatch(`"2"`)).Want(412).Has("changes.*.path", []string{"/customer_id"})
	admin.Post(order.path+"/merge", M{"base_etag": "2", "patch": M{"note": ""}}).Want(409).Has("rule", "erased")
	order.revert(3, nil).Want(200).Has("customer_id", mistaken.id()).Has("note", "keep").Has("email", "buyer@example.com")
}

func TestWhatATriggerCopiesToTheCustomerIsErasedToo(t *testing.T) {
	s := start(t)
	customer := create(s.Admin(), "/customers", M{"name": "Shop"})
	newOrder(s.Admin(), M{"customer_id": customer.id(), "email": "buyer@example.com"})
	s.Exec(`CREATE FUNCTION copy_email() RETURNS trigger LANGUAGE plpgsql AS
			'BEGIN UPDATE customers SET email = OLD.email WHERE id = NEW.customer_id; RETURN NULL; END';
		CREATE TRIGGER copy_email AFTER UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION copy_email()`)
	erased := customer.erase().Want(200).Has("email", "")
	customer.get().Has("", erased.Object())
	if left := apitest.Scalar[int](s.Env, "SELECT count(*) FROM revisions WHERE root LIKE '%buyer@%'"); left != 0 {
		t.Errorf("%d revisions still hold the email", left)
	}
}
