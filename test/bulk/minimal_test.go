package bulk_test

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

var minimal = apitest.Header("Prefer", "return=minimal")

func TestMinimalAnswers(t *testing.T) {
	open(t).runEach(
		aMinimalAnswerHasTheTagAndNoBody,
		thePreferHeaderIsReadAsRFC7240Says,
		aTransactionIsMinimalAndALeaseIsNot,
	)
}

func aMinimalAnswerHasTheTagAndNoBody(s *shop) {
	brief := s.as(s.clerk.With(minimal))
	for way, c := range map[string]struct {
		send  func(entry) result
		saved string
	}{
		"alone":     {brief.alone, "204"},
		"in a bulk": {func(e entry) result { return brief.bulk(e)[0] }, "200"},
	} {
		s.run(way, func(s *shop) {
			created := c.send(post("/orders", draft()))
			order := created.Location
			add := adjust(order, 1)
			results := s.want([]result{
				created, c.send(patch(order, created.ETag, M{"note": "a"})), c.send(add), c.send(add), c.send(merge(order, M{"shipping": 5})),
				c.send(patch(order, `"4"`, M{})), c.send(post(order+"/revisions/4/revert", nil).at(`"4"`)),
			}, "201 v1", c.saved+" v2", c.saved+" v3", c.saved+" v3", c.saved+" v4", c.saved+" v4", c.saved+" v5")
			for _, r := range results {
				s.equal("the body", r.Body, M(nil))
				s.equal("the tag", r.ETag, s.clerk.Get(order+"/revisions/"+r.version()).ETag())
			}
			// The preference is no part of what a key stands for.
			s.equal("the version in a full replay", s.alone(add).Body["version"], 3.0)

			s.equal("a read", c.send(get(order)), s.alone(get(order)))
			s.equal("a problem's version", c.send(patch(order, first, M{"note": "b"})).Body["current_version"], 5.0)
			dryRun := post(order+"/merge", M{"base_etag": first, "patch": M{"discount": 7}, "dry_run": true})
			s.equal("a dry run", c.send(dryRun), s.alone(dryRun))
			s.want([]result{c.send(remove(order, `"5"`))}, "204")
		})
	}
}

func thePreferHeaderIsReadAsRFC7240Says(s *shop) {
	order := s.order()
	for _, c := range []struct {
		lines   []string
		applied bool
	}{
		{[]string{"return=minimal"}, true},
		{[]string{`RETURN = "minimal"`}, true},
		{[]string{"wait=5, return=minimal; why=speed"}, true},
		{[]string{"respond-async", "return=minimal"}, true},
		{[]string{"return=representation"}, false},
		{[]string{"return=representation, return=minimal"}, false}, // only the first counts
		{[]string{"return=minimalist"}, false},
		{[]string{"no-return=minimal"}, false},
		{[]string{""}, false},
	} {
		answer := s.clerk.Patch(order, M{}, apitest.IfMatch(first), apitest.Header("Prefer", c.lines...))
		if (answer.Status == 204) != c.applied || (answer.Header.Get("Preference-Applied") == "return=minimal") != c.applied {
			s.t.Errorf("with %q, %v and the headers %v", c.lines, answer, answer.Header)
		}
	}
}

func aTransactionIsMinimalAndALeaseIsNot(s *shop) {
	order := s.order()
	answer := s.clerk.Post("/transactions", M{"writes": []entry{patch(order, first, M{"note": "a"}), post("/orders", draft())}}, minimal).Want(200)
	created := answer.Str("results.1.location")
	s.equal("the results", apitest.At[[]result](answer, "results"), []result{
		{Status: 200, ETag: s.clerk.Get(order).ETag()},
		{Status: 201, ETag: s.clerk.Get(created).Want(200).ETag(), Location: created},
	})
	s.clerk.Post(order+"/leases", nil, minimal).Want(201).Has("order.version", 2)
}
