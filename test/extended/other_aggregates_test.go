package extended

import "testing"

func TestATriggerChangesAnotherAggregate(t *testing.T) {
	s := open(t)
	for timing, clause := range map[string]string{"at once": "", "deferred": "INITIALLY DEFERRED"} {
		copyNote := func(s *shop) {
			s.trigger("copy_note", "AFTER INSERT OR UPDATE ON orders "+clause+" FOR EACH ROW",
				"UPDATE customers SET metadata = jsonb_build_object('note', NEW.note) WHERE id = NEW.customer_id")
		}
		s.run(timing+"/it gets a version of its own", func(s *shop) {
			customer := s.customer()
			copyNote(s)
			order := s.wantCurrent(s.order(M{"customer_id": customer.Int("id"), "note": "created"}))
			s.current(pathOf(customer)).Has("version", 2).Has("metadata.note", "created")
			order = s.wantCurrent(s.patch(order, M{"note": "patched"}).Want(200))
			s.current(pathOf(customer)).Has("version", 3).Has("metadata.note", "patched")
			s.first.Post(pathOf(customer)+"/order-batches", writes(patchEntry(order, M{"note": "batched"}))).Want(200)
			s.current(pathOf(customer)).Has("version", 4).Has("metadata.note", "batched")
			s.wantPaths(pathOf(customer), "/metadata/note")
			s.patch(customer, M{"name": "Stale"}).Want(412, "version_conflict")
		})
		s.run(timing+"/a transaction writes the order and the customer that it changes", func(s *shop) {
			_, customer := s.writeBoth(copyNote)
			customer.Has("metadata.note", "both")
		})
		s.run(timing+"/a transaction writes the customer and the order that it changes", func(s *shop) {
			order, _ := s.writeBoth(func(s *shop) {
				s.trigger("copy_name", "AFTER UPDATE ON customers "+clause+" FOR EACH ROW",
					"UPDATE orders SET metadata = jsonb_build_object('name', NEW.name) WHERE customer_id = NEW.id")
			})
			order.Has("metadata.name", "Both")
		})
	}
}

// writeBoth edits an order and its customer in one transaction, and returns them as they then are.
func (s *shop) writeBoth(addTrigger func(s *shop)) (order, customer *response) {
	customer = s.customer()
	order = s.order(M{"customer_id": customer.Int("id")})
	addTrigger(s)
	answer := s.first.Post("/transactions", writes(patchEntry(order, M{"note": "both"}), patchEntry(customer, M{"name": "Both"}))).Want(200)
	order = s.current(pathOf(order)).Has("version", 2).Has("note", "both").Has("", answer.Get("results.0.body"))
	customer = s.current(pathOf(customer)).Has("version", 2).Has("name", "Both").Has("", answer.Get("results.1.body"))
	return order, customer
}
