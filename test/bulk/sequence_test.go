package bulk_test

import (
	"fmt"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestEntriesOnOneAggregateRunInOrder(t *testing.T) {
	t.Parallel()
	apitest.EachIsolation(t, func(t *testing.T, level string) {
		t.Helper()
		s := open(t, apitest.Isolation(level))
		order, customer := s.order(), s.customer()
		results := s.want(s.bulk(
			get(order),
			patch(order, first, M{"note": "a"}),
			patch(customer, first, M{"name": "New"}),
			get(order),
			patch(order, first, M{"note": "b"}),
			adjust(order, 1),
			patch(order, `"3"`, M{"note": "a"}),
			merge(order, M{"shipping": 5}),
			post(order+"/revisions/4/revert", nil).at(`"4"`),
			get(customer),
			get(order),
			remove(order, `"5"`),
			get(order),
			adjust(order, 1),
		), "200 v1", "200 v2", "200 v2", "200 v2", "412 version_conflict", "200 v3", "200 v3", "200 v4", "200 v5", "200 v2", "200 v5",
			"204", "410 deleted", "410 deleted")
		s.equal("the read after the first write", results[3], results[1])
		s.equal("the version in the conflict", results[4].Body["current"], results[1].Body)
		s.equal("the read after the revert", results[10], results[8])
	})
}

func TestSequence(t *testing.T) {
	open(t).runEach(
		manyOrdersKeepTheirOwnSequences,
		aKeyIsReplayedAloneAndInABulk,
		aKeyThatIsTwiceInOneBulkAppliesOnce,
	)
}

func manyOrdersKeepTheirOwnSequences(s *shop) {
	orders := apitest.Together(s.t, 8, func(int) string { return s.order() })
	var entries []entry
	var outcomes []string
	for version := 1; version <= 6; version++ {
		for _, order := range orders {
			entries = append(entries, patch(order, fmt.Sprintf(`"%d"`, version), M{"shipping": version}), get(order))
			outcomes = append(outcomes, fmt.Sprint("200 v", version+1), fmt.Sprint("200 v", version+1))
		}
	}
	s.want(s.bulk(entries...), outcomes...)
}

func aKeyIsReplayedAloneAndInABulk(s *shop) {
	overpay := pay(s.order(), 5000)
	overpay.AllowRefundDue = true
	for name, entries := range map[string][2]entry{
		"create":          {post("/orders", draft()).keyed("create 1"), post("/orders", draft()).keyed(`"create 2"`)},
		"patch":           {patch(s.order(), first, M{"note": "a"}).keyed("patch é"), merge(s.order(), M{"note": "a"}).keyed("merge")},
		"delete":          {remove(s.order(), first).keyed("delete 1"), remove(s.customer(), first).keyed("delete 2")},
		"with a query":    {overpay, post(s.order()+"/payments?allow_refund_due=true", overpay.Body).keyed("query")},
		"without changes": {patch(s.order(), first, M{}).keyed("no-op"), adjust(s.order(), 1)},
	} {
		s.run(name, func(s *shop) {
			for i, original := range []result{s.alone(entries[0]), s.bulk(entries[1])[0]} {
				if original.Status >= 400 || original.Replayed {
					s.t.Fatalf("the first request got %v", original)
				}
				original.Replayed = true
				s.writesNothing(func() {
					s.equal("the repeat alone", s.alone(entries[i]), original)
					s.equal("the repeats in a bulk", s.bulk(entries[i], entries[i]), []result{original, original})
				})
			}
		})
	}
}

func aKeyThatIsTwiceInOneBulkAppliesOnce(s *shop) {
	order := s.order()
	add, create := adjust(order, 1), post("/orders", draft()).keyed("create")
	results := s.want(s.bulk(add, create, add, create, adjust(order, 2).keyed(add.Key), get(order)),
		"200 v2", "201 v1", "200 v2", "201 v1", "422 idempotency_key_reused", "200 v2")
	s.equal("the second create's location", results[3].Location, results[1].Location)
	s.equal("whether the adjustments were replayed", []bool{results[0].Replayed, results[2].Replayed}, []bool{false, true})

	// A failure leaves its key free.
	s.want(s.bulk(adjust(order, -9).keyed("free"), adjust(order, 1).keyed("free")), "422 invalid", "200 v3")
}
