package bulk_test

import (
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func transaction(reads []M, writes ...entry) entry {
	return post("/transactions", M{"reads": append([]M{}, reads...), "writes": writes})
}

func TestRequestsOfEveryKindFailAloneInASharedCommit(t *testing.T) {
	good, bad := M{"note": "good"}, M{"note": "bad"}
	open(t).underEachForbidder(func(s *shop) {
		torn, whole, leased, doomed := s.order(), s.order(), s.order(), s.order()
		s.want(s.together(
			post("/orders", draft()),
			post("/orders", draft(bad)),
			remove(doomed, first),
			remove(s.order(M{"status": "confirmed"}), first),
			transaction(nil, patch(torn, first, good), patch(s.order(), first, bad)),
			transaction(nil, patch(whole, first, good), patch(s.order(), first, good)),
			post(leased+"/leases", nil),
			patch(s.order(), first, bad),
		), "201 v1", "409 rule_violation", "204", "409 rule_violation", "409 rule_violation", "200", "201 v1", "409 rule_violation")
		s.want(s.bulk(get(torn), get(whole), get(doomed), adjust(leased, 1)), "200 v1", "200 v2", "410 deleted", "423 locked")
	})
}

func TestRivalsInASharedCommitHaveOneWinner(t *testing.T) {
	t.Parallel()
	apitest.EachIsolation(t, func(t *testing.T, level string) {
		t.Helper()
		s := open(t, apitest.Isolation(level))
		note := M{"note": "mine"}
		leased, deleted, left, right, customer := s.order(), s.order(), s.order(), s.order(), s.customer()
		rivalries := map[string][]entry{
			"leases":  slices.Repeat([]entry{post(leased+"/leases", nil)}, 3),
			"deletes": {remove(deleted, first), patch(deleted, first, note), remove(deleted, first)},
			"creates": slices.Repeat([]entry{post("/orders", draft(M{"reference": "new"}))}, 3),
			"transactions that each read what the other writes": {
				transaction([]M{{"path": left, "etag": first}}, patch(right, first, note)),
				transaction([]M{{"path": right, "etag": first}}, patch(left, first, note)),
			},
			"a customer's deletion and its first order": {remove(customer, first), post("/orders", draft(M{"customer_id": 1}))},
		}
		for name, rivals := range rivalries {
			results := s.together(rivals...)
			if winners := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.Status >= 400 }); len(winners) != 1 {
				t.Errorf("%s: %v", name, tally(results))
			}
		}
	})
}
