package bulk_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// crowd returns n writes of each kind that needs no tag. None of them stands in another's way.
func crowd(order, name string, n int) (entries []entry) {
	for i := range n {
		entries = append(entries, adjust(order, 1), pay(order, 1), merge(order, M{"metadata": M{fmt.Sprint(name, i): "set"}}))
	}
	return entries
}

// history returns every version of an order, from the feed, and holds the list of revisions to it.
func (s *shop) history(order string) []M {
	s.t.Helper()
	var feed *apitest.Response
	current := s.clerk.Get(order).Want(200)
	// The feed holds a change back while any older transaction on the cluster is open.
	apitest.Eventually(s.t, "the feed to catch up", func() bool {
		feed = s.clerk.Get("/changes?include=document&limit=500&order_id=" + idOf(order)).Want(200)
		return int64(feed.Len("items")) >= current.Int("version")
	})
	versions := apitest.At[[]M](feed, "items.*.document")
	for i, version := range versions {
		s.equal("the version of a feed item", version["version"], float64(i+1))
	}
	s.clerk.Get(order+"/revisions?limit=500").Has("items.*.etag", feed.Get("items.*.etag"))
	current.Has("", versions[len(versions)-1])
	return versions
}

// wantStored fails the test unless each version that a result shows is the stored revision. It returns all versions.
func (s *shop) wantStored(order string, results []result) []M {
	s.t.Helper()
	versions := s.history(order)
	for _, r := range results {
		shown, _ := r.Body["current"].(M)
		if r.Status == 200 {
			shown = r.Body
			s.equal("the tag", r.ETag, shown["etag"])
		}
		if version, _ := shown["version"].(float64); int(version) > len(versions) {
			s.t.Errorf("an answer shows version %v, and the order has %d", version, len(versions))
		} else if shown != nil {
			s.equal("an answer", shown, versions[int(version)-1])
		}
	}
	return versions
}

// wantOwnVersions fails the test unless each success has a stored version of its own, and others made all the rest.
func (s *shop) wantOwnVersions(order string, results []result, others int) {
	s.t.Helper()
	made := map[string]bool{}
	for _, r := range results {
		if r.Status == 200 && made[r.version()] {
			s.t.Errorf("two writes were answered with version %s", r.version())
		} else if r.Status == 200 {
			made[r.version()] = true
		}
	}
	s.equal("the number of versions", len(s.wantStored(order, results)), 1+len(made)+others)
}

func TestEachWriteToAHotOrderGetsItsOwnVersion(t *testing.T) {
	t.Parallel()
	apitest.EachIsolation(t, func(t *testing.T, level string) {
		t.Helper()
		s := open(t, apitest.Isolation(level))
		for way, send := range map[string]func(...entry) []result{"one bulk": s.bulk, "separate requests": s.together} {
			order := s.order()
			entries := crowd(order, "key", 7) // past version 16, which is stored whole
			results := send(entries...)
			s.equal(way, tally(results), map[string]int{"200": 21})
			s.wantOwnVersions(order, results, 0)
			s.clerk.Get(order).Has("lines.0.quantity", 9).Has("totals.paid", 7)
			s.clerk.Get("/orders?sort=desc").Has("items.0.totals.total", 4500)

			for i, r := range results {
				path := []string{mug + "/quantity", "/payments/", "/metadata/key" + strconv.Itoa(i/3)}[i%3]
				s.wantPath(order, r.version(), path)
				r.Replayed = true
				if entries[i].Key != "" {
					s.equal("a replay", s.alone(entries[i]), r)
				}
			}
		}
	})
}

// wantPath fails the test unless a revision changed just one path, which begins as given.
func (s *shop) wantPath(order, version, prefix string) {
	s.t.Helper()
	index, _ := strconv.Atoi(version)
	paths := apitest.At[[]string](s.clerk.Get(order+"/revisions"), fmt.Sprintf("items.%d.paths", index-1))
	if len(paths) != 1 || !strings.HasPrefix(paths[0], prefix) {
		s.t.Errorf("version %s changed %q, want %s", version, paths, prefix)
	}
}

func TestHotOrder(t *testing.T) {
	open(t).runEach(
		theWritesOfOneBulkToOneOrderShareCommits,
		aRefusedWriteToAHotOrderFailsAlone,
		rivalsForOneBalanceOrVersionHaveOneWinner,
		noAnswerRestsOnAVersionThatWasNotCommitted,
		eachWriteToAHotOrderGetsItsOwnVersionOnTwoServers,
	)
}

func theWritesOfOneBulkToOneOrderShareCommits(s *shop) {
	order := s.order()
	s.bulk(crowd(order, "key", 10)...)
	if commits := apitest.Scalar[int](s.Env, "SELECT count(DISTINCT xmin::text) FROM revisions WHERE version > 1 AND id = "+idOf(order)); commits > 10 {
		s.t.Errorf("30 writes took %d commits", commits)
	}
}

func aRefusedWriteToAHotOrderFailsAlone(s *shop) {
	s.underEachForbidder(func(s *shop) {
		for way, send := range map[string]func(...entry) []result{"one bulk": s.bulk, "separate requests": s.together} {
			order := s.order()
			refused := []entry{merge(order, M{"note": "bad"}), pay(order, 1_000_000), patch(order, `"99"`, M{"shipping": 1})}
			results := send(slices.Concat(crowd(order, "a", 1), refused, crowd(order, "b", 1))...)
			s.equal(way, tally(results), map[string]int{"200": 6, "409 rule_violation": 2, "412 version_conflict": 1})
			s.wantOwnVersions(order, results, 0)
		}
	})
}

func rivalsForOneBalanceOrVersionHaveOneWinner(s *shop) {
	paid, patched := s.order(), s.order()
	var payments, patches []entry
	for i := range 6 {
		payments, patches = append(payments, pay(paid, 1000)), append(patches, patch(patched, first, M{"shipping": i + 1}))
	}
	results := s.together(slices.Concat(payments, patches)...)
	s.equal("the payments", tally(results[:6]), map[string]int{"200": 1, "409 rule_violation": 5})
	s.equal("the patches", tally(results[6:]), map[string]int{"200": 1, "412 version_conflict": 5})
	s.wantOwnVersions(paid, results[:6], 0)
	s.wantOwnVersions(patched, results[6:], 0)
}

// The first write passes every check in memory, and is then refused by the database.
// On top of it, the second would be refused, change nothing or show the bad note.
func noAnswerRestsOnAVersionThatWasNotCommitted(s *shop) {
	s.underEachForbidder(func(s *shop) {
		for _, c := range []struct {
			outcome string
			next    func(order string) entry
		}{
			{"200 v2", func(order string) entry { return patch(order, first, M{"note": "good"}) }},
			{"200 v2", func(order string) entry { return merge(order, M{"note": "good"}) }},
			{"200 v2", func(order string) entry { return merge(order, M{"discount": 900}) }},
			{"200 v2", func(order string) entry { return pay(order, 1000) }},
			{"409 rule_violation", func(order string) entry { return merge(order, M{"note": "bad"}) }},
			{"412 version_conflict", func(order string) entry { return patch(order, `"2"`, M{"discount": 900}) }},
			{"200 v1", get},
		} {
			order := s.order()
			results := s.bulk(merge(order, M{"note": "bad", "discount": 900}), c.next(order))
			s.wantStored(order, s.want(results, "409 rule_violation", c.outcome))
		}

		order := s.order()
		bad := merge(order, M{"note": "bad", "discount": 900})
		results := s.together(bad, bad, bad, merge(order, M{"note": "good"}), pay(order, 500), bad, pay(order, 500))
		s.equal("the number of successes", tally(results)["200"], 3)
		s.wantOwnVersions(order, results, 0)
	})
}

func TestRepeatedKeysOnAHotOrderApplyOnceOnTwoServers(t *testing.T) {
	t.Parallel()
	apitest.EachIsolation(t, func(t *testing.T, level string) {
		t.Helper()
		s := open(t, apitest.Isolation(level))
		servers := []*shop{s, shopOn(t, s.Serve(apitest.Isolation(level)))}
		order := s.order()
		var writes []entry
		for range 10 {
			writes = append(writes, adjust(order, 1), pay(order, 1))
		}
		// Each sender has every write, and begins at another one.
		answers := apitest.Together(t, 4, func(sender int) []result {
			start := 5 * sender
			results := servers[sender%2].untilFree(slices.Concat(writes[start:], writes[:start]))
			return slices.Concat(results[len(writes)-start:], results[:len(writes)-start])
		})

		var originals []result
		for _, results := range answers {
			for i, r := range results {
				s.equal("a repeat's order", r.Body, answers[0][i].Body)
				if !r.Replayed {
					originals = append(originals, r)
				}
			}
		}
		s.equal("the answers that were no replays", tally(originals), map[string]int{"200": len(writes)})
		s.wantOwnVersions(order, originals, 0)
		s.clerk.Get(order).Has("lines.0.quantity", 12).Has("totals.paid", 10)
	})
}

func eachWriteToAHotOrderGetsItsOwnVersionOnTwoServers(s *shop) {
	second := shopOn(s.t, s.Serve())
	scenario := func(s *shop) {
		servers := []*shop{s, s.as(second.clerk)}
		order := s.order()
		results := slices.Concat(apitest.Together(s.t, 4, func(sender int) []result {
			return servers[sender%2].untilFree(crowd(order, fmt.Sprint(sender, "-"), 3))
		})...)
		s.equal("the results", tally(results), map[string]int{"200": 36})
		s.wantOwnVersions(order, results, 0)
		s.clerk.Get(order).Has("lines.0.quantity", 14).Has("totals.paid", 12)
	}
	s.run("plain tables", scenario)
	s.underEachForbidder(scenario)
}
