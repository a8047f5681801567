package bulk_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// amongOthers sends entries between ordinary ones, which must all succeed, and returns the results of those given.
func (s *shop) amongOthers(entries ...entry) []result {
	s.t.Helper()
	edited, hot, read, doomed := s.order(), s.order(), s.order(), s.order()
	before := []entry{patch(edited, first, M{"note": "good"}), adjust(hot, 1), post("/orders", draft())}
	after := []entry{adjust(hot, 1), get(read), remove(doomed, first), get(edited)}
	results := s.bulk(slices.Concat(before, entries, after)...)
	end := len(before) + len(entries)
	s.want(slices.Concat(results[:len(before)], results[end:]), "200 v2", "200 v2", "201 v1", "200 v3", "200 v1", "204", "200 v2")
	return results[len(before):end]
}

func TestIndependence(t *testing.T) {
	open(t).runEach(
		anEntryWhoseJSONIsBadInItselfFailsAlone,
		anEntryWithNoRouteFailsAlone,
		anEntryThatTheDatabaseRefusesFailsAlone,
		aDuplicateReferenceFailsAlone,
		aLeasedEntryFailsAlone,
		aLockedOrderCanBeReadAndALoneWriteStillWaitsForIt,
		aSlowEntrySucceedsAndFailsNobody,
		anEntryWhoseKeyIsInUseFailsAlone,
	)
}

func anEntryWhoseJSONIsBadInItselfFailsAlone(s *shop) {
	order := s.order()
	edit := func(body string) string {
		return `{"method":"POST","path":"` + order + `/merge","body":{"base_etag":"1","patch":` + body + `}}`
	}
	for name, bad := range map[string]string{
		"a name twice in the body":  edit(`{"note":"a","note":"b"}`),
		"a name twice in the entry": `{"method":"GET","method":"DELETE","path":"` + order + `","if_match":"1"}`,
		"invalid UTF-8":             edit("{\"note\":\"caf\xe9\"}"),
		"half of a surrogate pair":  edit(`{"note":"\ud83d"}`),
		"deep nesting":              edit(strings.Repeat("[", 100) + strings.Repeat("]", 100)),
	} {
		s.run(name, func(s *shop) {
			good := s.order()
			body := `{"requests":[` + encode(adjust(good, 1)) + "," + bad + "," + encode(adjust(good, 1)) + "," + encode(get(order)) + `]}`
			s.want(apitest.At[[]result](s.clerk.Post("/bulk", body).Want(200), "results"), "200 v2", "400 malformed_request", "200 v3", "200 v1")
		})
	}
}

func anEntryWithNoRouteFailsAlone(s *shop) {
	order := s.order()
	s.want(s.amongOthers(entry{Method: "UPDATE", Path: order}, entry{Path: order}, remove("/orders", first), get(""), get("/orders/%zz")),
		"405 method_not_allowed", "405 method_not_allowed", "405 method_not_allowed", "404 not_found", "404 not_found")
}

func anEntryThatTheDatabaseRefusesFailsAlone(s *shop) {
	bad := M{"note": "bad"}
	s.underEachForbidder(func(s *shop) {
		order := s.order()
		s.want(s.amongOthers(patch(order, first, bad), post("/orders", draft(bad)), get(order)), "409 rule_violation", "409 rule_violation", "200 v1")
	})
}

func aDuplicateReferenceFailsAlone(s *shop) {
	s.order(M{"reference": "old"})
	s.want(s.amongOthers(post("/orders", draft(M{"reference": "old"})), patch(s.order(), first, M{"reference": "old"})), "409 duplicate", "409 duplicate")

	fresh := M{"reference": "new"}
	rivals := s.amongOthers(post("/orders", draft(fresh)), patch(s.order(), first, fresh), post("/orders", draft(fresh)))
	s.equal("the number of refused rivals", tally(rivals)["409 duplicate"], 2)
	s.clerk.Get("/orders?reference=new").Has("items.*.reference", []string{"new"})
}

func aLeasedEntryFailsAlone(s *shop) {
	order, token := s.leased("exclusive")
	s.want(s.amongOthers(adjust(order, 1), adjust(order, 1).under(token), get(order), get(order).under(token), adjust(order, 1)),
		"423 locked", "200 v2", "423 locked", "200 v2", "423 locked")
}

// In each case the lock is held until the bulk has been answered.
func TestAnEntryThatMeetsALockIsBusyAndFailsAlone(t *testing.T) {
	s := open(t)
	for name, block := range map[string]func(s *shop) (*apitest.Held, entry){
		"a locked order": func(s *shop) (*apitest.Held, entry) {
			order := s.order()
			return s.Hold("SELECT FROM orders WHERE id = " + idOf(order) + " FOR UPDATE"), adjust(order, 1)
		},
		"a locked order that is to be deleted": func(s *shop) (*apitest.Held, entry) {
			order := s.order()
			return s.Hold("SELECT FROM orders WHERE id = " + idOf(order) + " FOR SHARE"), remove(order, first)
		},
		"a locked line": func(s *shop) (*apitest.Held, entry) {
			order := s.order()
			return s.Hold("SELECT FROM order_lines WHERE order_id = " + idOf(order) + " FOR UPDATE"), adjust(order, 1)
		},
		"a locked customer": func(s *shop) (*apitest.Held, entry) {
			id := json.Number(idOf(s.customer()))
			return s.Hold("SELECT FROM customers FOR UPDATE"), post("/orders", draft(M{"customer_id": id}))
		},
		"a reference that is not yet committed": func(s *shop) (*apitest.Held, entry) {
			return s.Hold("INSERT INTO orders (currency, reference) VALUES ('USD', 'new')"), post("/orders", draft(M{"reference": "new"}))
		},
		"an owner's trigger that blocks": func(s *shop) (*apitest.Held, entry) {
			s.t.Cleanup(s.trigger("BEFORE UPDATE ON orders FOR EACH ROW WHEN (NEW.note = 'slow')", "PERFORM pg_advisory_xact_lock(7, 7)"))
			return s.Hold("SELECT pg_advisory_xact_lock(7, 7)"), patch(s.order(), first, M{"note": "slow"})
		},
	} {
		s.run(name, func(s *shop) {
			held, blocked := block(s)
			blocked = blocked.keyed(name)
			if busy := s.want(s.amongOthers(blocked), "423 busy")[0]; busy.RetryAfter == nil {
				s.t.Errorf("%v does not say when to try again", busy)
			}
			held.Rollback()
			if again := s.alone(blocked); again.Status >= 400 || again.Replayed {
				s.t.Errorf("sent again, the entry got %v", again)
			}
		})
	}
}

// If each waited its turn, these would outlast every timeout.
func TestManyLockedEntriesWaitSideBySide(t *testing.T) {
	s := open(t)
	s.Exec("INSERT INTO orders (currency) SELECT 'USD' FROM generate_series(1, 300)")
	var entries []entry
	for _, order := range apitest.Scalar[[]string](s.Env, "SELECT array_agg('/orders/' || id) FROM orders") {
		entries = append(entries, patch(order, first, M{"note": "a"}), patch("/orders/1", first, M{"note": "a"}))
	}
	defer s.Hold("SELECT FROM orders FOR UPDATE").Rollback()
	s.equal("the results", tally(s.amongOthers(entries...)), map[string]int{"423 busy": len(entries)})
}

func aLockedOrderCanBeReadAndALoneWriteStillWaitsForIt(s *shop) {
	order := s.order()
	held := s.Hold("UPDATE orders SET note = 'uncommitted' WHERE id = " + idOf(order))
	lone := apitest.Go(s.t, func() result { return s.alone(adjust(order, 1)) })
	s.WaitBlocked(1)
	s.want(s.amongOthers(get(order), adjust(order, 1), get(order)), "200 v1", "423 busy", "200 v1")
	held.Commit()
	s.want([]result{lone.Wait()}, "200 v3")
}

func aSlowEntrySucceedsAndFailsNobody(s *shop) {
	// This is longer than an entry would wait for a lock, or a shared transaction for a statement.
	defer s.trigger("BEFORE UPDATE ON orders FOR EACH ROW WHEN (NEW.note <> OLD.note AND NEW.note = 'slow')", "PERFORM pg_sleep(0.6)")()
	order := s.order()
	s.want(s.amongOthers(patch(order, first, M{"note": "slow"}), adjust(order, 1)), "200 v2", "200 v3")
}

func anEntryWhoseKeyIsInUseFailsAlone(s *shop) {
	order := s.order()
	add := adjust(order, 1)
	held := s.Hold("SELECT FROM orders FOR UPDATE")
	original := apitest.Go(s.t, func() result { return s.alone(add) })
	s.WaitBlocked(1)
	s.want(s.amongOthers(add), "503 unavailable")
	held.Rollback()
	s.want([]result{original.Wait(), s.bulk(add)[0]}, "200 v2", "200 v2")
}
