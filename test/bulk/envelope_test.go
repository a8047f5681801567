package bulk_test

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestEnvelope(t *testing.T) {
	open(t).runEach(
		aMalformedBulkWritesNothing,
		anEmptyPreconditionIsNotDropped,
		aBulkTakesAThousandEntries,
		anAnswerOfSeveralRoundsIsWholeAndInOrder,
		aReaderMayReadInABulkAndNotWrite,
		eachEntryActsForTheBulksCaller,
	)
}

func aMalformedBulkWritesNothing(s *shop) {
	good := encode(post("/orders", draft()).keyed("good"))
	after := func(bad string) string { return `{"requests":[` + good + "," + bad + `]}` }
	for name, c := range map[string]struct {
		body   string
		status int
		// named is a part of the problem that points to the cause.
		named string
	}{
		"no body":                  {"", 400, "body"},
		"not JSON":                 {"requests", 400, "JSON"},
		"cut short":                {`{"requests":[` + good + `,`, 400, "JSON"},
		"text after the end":       {`{"requests":[` + good + `]} {}`, 400, "JSON"},
		"a bare list":              {`[` + good + `]`, 422, "object"},
		"no requests":              {`{}`, 422, "/requests"},
		"requests of another type": {`{"requests":` + good + `}`, 422, "/requests"},
		"an unknown member":        {`{"requests":[` + good + `],"atomic":true}`, 422, "/atomic"},
		"an entry that is null":    {after(`null`), 422, "/requests/1"},
		"an entry that is text":    {after(`"GET /orders/1"`), 422, "/requests/1"},
		"no method":                {after(`{"path":"/orders/1"}`), 422, "/requests/1/method"},
		"no path":                  {after(`{"method":"GET"}`), 422, "/requests/1/path"},
		"a path that is a number":  {after(`{"method":"GET","path":1}`), 422, "/requests/1/path"},
		"a tag that is a list":     {after(`{"method":"GET","path":"/orders/1","if_match":["1"]}`), 422, "/requests/1/if_match"},
		"a header as a member":     {after(`{"method":"GET","path":"/orders/1","If-Match":"1"}`), 422, "/requests/1/If-Match"},
		"too many entries":         {`{"requests":[` + strings.Repeat(good+",", 1000) + good + `]}`, 422, "/requests"},
		"requests given twice":     {`{"requests":[` + good + `],"requests":[]}`, 422, "/requests"},
		"broken JSON in an entry":  {after(`{"method":"POST","path":"/orders","body":{note}}`), 400, "JSON"},
	} {
		s.run(name, func(s *shop) {
			s.writesNothing(func() {
				if refusal := s.clerk.Post("/bulk", c.body).Want(c.status); !strings.Contains(string(refusal.Body), c.named) {
					s.t.Errorf("the problem does not name %s: %v", c.named, refusal)
				}
			})
		})
	}

	s.writesNothing(func() {
		body := `{"requests":[` + good + `]}`
		for _, header := range []string{"If-Match", "If-None-Match", "Lease-Token", "Idempotency-Key"} {
			s.clerk.Post("/bulk", body, apitest.Header(header, first)).Want(400, "malformed_request")
		}
		// Of unknown length, it is read to the limit, so that the refusal does not cut the sending short.
		s.clerk.Post("/bulk", io.MultiReader(strings.NewReader(body+strings.Repeat(" ", 16<<20)))).Want(413, "too_large")
		s.clerk.Post("/bulk?allow_refund_due=true", body).Want(400, "malformed_request")
		s.clerk.Post("/bulk", body, apitest.ContentType("text/plain")).Want(415)
		s.clerk.Post("/bulk", body, apitest.OnBehalfOf("clerk-b")).Want(403)
		s.Anonymous().Post("/bulk", body).Want(401)
		s.clerk.Post("/bulk", `{"requests":[]}`).Want(200).Has("results", []M{})
	})
}

func anEmptyPreconditionIsNotDropped(s *shop) {
	order := s.order()
	for _, member := range []string{"if_match", "lease_token", "idempotency_key"} {
		e := M{"method": "POST", "path": order + "/merge", "body": merge(order, M{"note": "a"}).Body, member: ""}
		s.writesNothing(func() {
			s.clerk.Post("/bulk", M{"requests": []M{e}}).Want(200).Has("results.0.body.code", "malformed_request")
		})
	}
}

func aBulkTakesAThousandEntries(s *shop) {
	s = s.unchecked()
	results := s.bulk(slices.Repeat([]entry{post("/customers", M{"name": "Shop"})}, 1000)...)
	locations := map[string]bool{}
	for _, r := range results {
		locations[r.Location] = true
	}
	s.equal("the results", tally(results), map[string]int{"201": 1000})
	s.equal("the number of customers", len(locations), 1000)
}

func anAnswerOfSeveralRoundsIsWholeAndInOrder(s *shop) {
	s = s.unchecked()
	metadata := M{}
	for i := range 100 {
		metadata[strconv.Itoa(i)] = strings.Repeat("v", 1000)
	}
	large := s.order(M{"metadata": metadata})
	var entries []entry
	var outcomes []string
	for version := 2; version < 92; version++ { // 18 MB of results
		entries = append(entries, adjust(large, 1), get(large))
		outcomes = append(outcomes, fmt.Sprint("200 v", version), fmt.Sprint("200 v", version))
	}
	for _, r := range s.want(s.bulk(entries...), outcomes...) {
		s.equal("the metadata", r.Body["metadata"], metadata)
	}
}

func aReaderMayReadInABulkAndNotWrite(s *shop) {
	order := s.edited()
	s.writesNothing(func() {
		s.want(s.as(s.Reader()).bulk(
			get(order), post("/orders", draft()), adjust(order, 1), merge(order, M{"shipping": 5}), remove(order, `"2"`),
			post(order+"/revisions/2/revert", nil).at(`"2"`), get(order),
		), "200 v2", "403 forbidden", "403 forbidden", "403 forbidden", "403 forbidden", "403 forbidden", "200 v2")
	})
}

func eachEntryActsForTheBulksCaller(s *shop) {
	order := s.order()
	add := adjust(order, 1)
	for _, actor := range []string{"clerk-a", "clerk-b"} {
		// The key is another for each actor.
		r := s.as(s.Delegate("shop").With(apitest.OnBehalfOf(actor))).bulk(add)[0]
		s.equal("the modifier", []any{r.Body["modified_by"], r.Body["modified_via"], r.Replayed}, []any{actor, "shop", false})
	}

	s.alone(patch(order, `"3"`, M{"status": "confirmed"}))
	undo := post(order+"/revisions/4/revert", nil).at(`"4"`)
	s.want(s.bulk(undo), "403 forbidden")
	s.want(s.as(s.Admin()).bulk(undo), "200 v5")
}
