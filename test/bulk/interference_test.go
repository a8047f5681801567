package bulk_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// outsiders raise the quantity by 10 where the first server does not see it.
func outsiders(s *shop) map[string]func(order string) {
	second := shopOn(s.t, s.Serve())
	return map[string]func(string){
		"a script": func(order string) {
			s.Exec("SELECT FROM orders WHERE id = " + idOf(order) + " FOR UPDATE; UPDATE order_lines SET quantity = quantity + 10 WHERE order_id = " + idOf(order))
		},
		"a second server": func(order string) {
			if r := second.alone(adjust(order, 10)); r.Status != 200 {
				s.t.Errorf("the second server answered %v", r)
			}
		},
	}
}

func TestInterference(t *testing.T) {
	open(t).runEach(
		aHotOrderThatAnOutsiderChangedIsDecidedAfresh,
		aLeaseInTheMidstOfAHotOrderStopsTheOthers,
		anOwnersRuleHoldsForAVersionThatIsOverwrittenAtOnce,
		aReferenceIsUniqueInAVersionThatIsOverwrittenAtOnce,
	)
}

// On the version in the server's memory, the first write of each bulk would be refused, or change nothing.
func aHotOrderThatAnOutsiderChangedIsDecidedAfresh(s *shop) {
	for name, raise := range outsiders(s) {
		s.run(name, func(s *shop) {
			order := s.order()
			raise(order)
			results := s.want(s.bulk(adjust(order, -10), adjust(order, 1)), "200 v3", "200 v4")
			raise(order)
			results = append(results, s.want(s.bulk(patch(order+mug, `"4", "5"`, M{"quantity": 3}), pay(order, 1500)), "200 v6", "200 v7")...)
			raise(order)
			results = append(results, s.want(s.bulk(pay(order, 2500), pay(order, 2500), pay(order, 1)), "200 v9", "200 v10", "409 rule_violation")...)
			s.wantOwnVersions(order, results, 3)
		})
	}
}

func TestOutsidersInTheMidstOfAHotOrderLoseNothing(t *testing.T) {
	t.Parallel()
	apitest.EachIsolation(t, func(t *testing.T, level string) {
		t.Helper()
		s := open(t, apitest.Isolation(level))
		for name, raise := range outsiders(s) {
			order := s.order()
			results := slices.Concat(apitest.Together(t, 4, func(worker int) (results []result) {
				for round := range 3 {
					results = append(results, s.untilFree(crowd(order, fmt.Sprint(worker, "-", round, "-"), 1))...)
					raise(order)
				}
				return results
			})...)
			s.equal(name, tally(results), map[string]int{"200": 36})
			s.wantOwnVersions(order, results, 12)
			s.clerk.Get(order).Has("lines.0.quantity", 2+12+120).Has("totals.paid", 12)
		}
	})
}

// untilFree sends a bulk, and as an SDK does, sends again alone each entry that lost to an outsider's lock.
func (s *shop) untilFree(entries []entry) []result {
	s.t.Helper()
	results := s.bulk(entries...)
	for i := range results {
		for slices.Contains([]string{"423 busy", "412 serialization_failure"}, results[i].outcome()) {
			results[i] = s.alone(entries[i])
		}
	}
	return results
}

func aLeaseInTheMidstOfAHotOrderStopsTheOthers(s *shop) {
	for name, holder := range map[string]*apitest.Client{"on this server": s.As("clerk-b"), "on another": s.Serve().As("clerk-b")} {
		order := s.order()
		writers := apitest.Go(s.t, func() []result {
			return slices.Concat(apitest.Together(s.t, 3, func(int) (results []result) {
				for len(results) < 100 && tally(results)["423 locked"] == 0 {
					results = append(results, s.untilFree([]entry{adjust(order, 1), adjust(order, 1)})...)
				}
				return results
			})...)
		})
		apitest.Eventually(s.t, "the first write", func() bool { return s.clerk.Get(order).Int("version") > 1 })
		lease := holder.Post(order+"/leases", M{"wait_seconds": 10}).Want(201)
		results := writers.Wait()
		s.equal(name, tally(results)["200"]+tally(results)["423 locked"], len(results))
		s.clerk.Get(order).Has("", lease.Get("order"))
		s.wantOwnVersions(order, results, 0)
	}
}

func TestAnOwnersTriggerSeesAndChangesEachVersionOfAHotOrder(t *testing.T) {
	s := open(t)
	s.Exec("CREATE TABLE quantities (order_id bigint, quantity numeric)")
	s.trigger("AFTER UPDATE ON order_lines FOR EACH ROW", `INSERT INTO quantities VALUES (NEW.order_id, NEW.quantity);
		UPDATE orders SET shipping = NEW.quantity * 10 WHERE id = NEW.order_id`)
	for way, send := range map[string]func(...entry) []result{"one bulk": s.bulk, "separate requests": s.together} {
		order := s.order(M{"shipping": 20})
		results := send(crowd(order, "key", 4)...)
		s.equal(way, tally(results), map[string]int{"200": 12})
		s.wantOwnVersions(order, results, 0)
		for _, r := range results {
			s.equal("the shipping of version "+r.version(), r.Body["shipping"], 10*r.Body["lines"].([]any)[0].(M)["quantity"].(float64))
		}
		seen := apitest.Scalar[[]int](s.Env, "SELECT array_agg(quantity::int ORDER BY quantity) FROM quantities WHERE order_id = "+idOf(order))
		s.equal("the quantities that the trigger saw", seen, []int{3, 4, 5, 6})
	}
}

// The last version of each chain is allowed, so a check of that alone would pass.
func anOwnersRuleHoldsForAVersionThatIsOverwrittenAtOnce(s *shop) {
	s.underEachForbidder(func(s *shop) {
		order := s.order()
		results := s.bulk(patch(order, first, M{"note": "bad"}), patch(order, `"1", "2"`, M{"note": "good"}))
		s.wantOwnVersions(order, s.want(results, "409 rule_violation", "200 v2"), 0)
	})
}

func aReferenceIsUniqueInAVersionThatIsOverwrittenAtOnce(s *shop) {
	s.order(M{"reference": "taken"})
	order := s.order()
	s.want(s.bulk(patch(order, first, M{"reference": "taken"}), patch(order, `"1", "2"`, M{"reference": "free"})), "409 duplicate", "200 v2")
	s.want(s.bulk(patch(order, `"2"`, M{"customer_id": 999}), patch(order, `"2", "3"`, M{"customer_id": nil, "note": "a"})), "422 invalid", "200 v3")
}
