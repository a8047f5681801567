package bulk_test

import (
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestWhatEntriesDoToEachOther(t *testing.T) {
	open(t).runEach(theFirstOfTwoCreatesGetsTheReference, aKeyIsReadAsItsHeaderWouldBe, aRepeatLeavesTheOthersTheirSharedCommit,
		entriesDoNotWaitForEachOthersLocks, indirectRulesSeeEveryVersion)
}

func create(body M) entry { return post("/orders", body) }

func theFirstOfTwoCreatesGetsTheReference(s *shop) {
	twin := create(draft(M{"reference": "R-1"}))
	s.want(s.bulk(twin, twin), "201 v1", "409 duplicate")
}

func aKeyIsReadAsItsHeaderWouldBe(s *shop) {
	results := s.want(s.bulk(create(draft()).keyed(" spaced "), create(draft()).keyed("broken\n")), "201 v1", "400 malformed_request")
	s.clerk.Post("/orders", draft(), apitest.Key("spaced")).Want(201).Has("id", results[0].Body["id"])
}

func aRepeatLeavesTheOthersTheirSharedCommit(s *shop) {
	order := s.order()
	entries := []entry{adjust(order, 1)}
	s.bulk(entries...)
	for range 20 {
		entries = append(entries, adjust(order, 1))
	}
	s.equal("the results", tally(s.bulk(entries...)), map[string]int{"200": 21})
	s.clerk.Get(order).Has("version", 22)
	s.equal("the commits", apitest.Scalar[int](s.Env, "SELECT count(DISTINCT xmin::text) FROM revisions WHERE version > 2 AND id = "+idOf(order)), 1)
}

// The refusal ends the shared transaction. Side by side, the others would then deadlock over the stock.
func entriesDoNotWaitForEachOthersLocks(s *shop) {
	s.Exec("CREATE TABLE stock AS VALUES ('X', 1000), ('Y', 1000), ('Z', 0); ALTER TABLE stock ADD CHECK (column2 >= 0)")
	defer s.trigger("AFTER INSERT ON order_lines FOR EACH ROW", "UPDATE stock SET column2 = column2 - 1 WHERE column1 = NEW.sku")()
	of := func(skus ...string) entry {
		var lines []M
		for _, sku := range skus {
			lines = append(lines, M{"sku": sku, "quantity": 1, "unit_price": 1})
		}
		return create(draft(M{"lines": lines}))
	}
	entries := append(slices.Repeat([]entry{of("X", "Y"), of("Y", "X")}, 15), of("Z"))
	s.equal("the results", tally(s.bulk(entries...)), map[string]int{"201": 30, "409 rule_violation": 1})
}

func indirectRulesSeeEveryVersion(s *shop) {
	s.equal("a rule on the tables as they come", apitest.Scalar[bool](s.Env, "SELECT has_owners_constraints()"), false)
	for add, drop := range map[string]string{
		"ALTER DOMAIN quantity ADD CHECK (VALUE <> 16) NOT VALID":                           "ALTER DOMAIN quantity DROP CONSTRAINT quantity_check1",
		"ALTER TABLE order_totals ADD CONSTRAINT house_rule CHECK (total < 7000) NOT VALID": "ALTER TABLE order_totals DROP CONSTRAINT house_rule",
	} {
		s.Exec(add)
		apitest.Eventually(s.t, "the rule to hold within a chain", func() bool {
			order := s.order()
			return s.bulk(adjust(order, 14), adjust(order, -5))[0].Status == 409
		})
		s.Exec(drop)
	}
}
