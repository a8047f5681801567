package bulk_test

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

const parcelID = "00000000-0000-4000-8000-000000000002"

var parcel = M{"id": parcelID, "items": []M{{"line_id": mugID, "quantity": 1}}}

// edited returns an order whose note someone else has set, in version 2.
func (s *shop) edited() string {
	order := s.order()
	s.As("clerk-b").Patch(order, M{"note": "theirs"}, apitest.IfMatch(first)).Want(200)
	return order
}

func (s *shop) deleted() string {
	order := s.order()
	s.clerk.Delete(order, apitest.IfMatch(first)).Want(204)
	return order
}

func (s *shop) leased(mode string) (order, token string) {
	order = s.order()
	return order, s.clerk.Post(order+"/leases", M{"mode": mode}).Want(201).Str("token")
}

func (s *shop) leasedOrder(mode string) string {
	order, _ := s.leased(mode)
	return order
}

type parityCase struct {
	name, outcome string
	entry         entry
}

// parityCases prepares an aggregate for each case. On two fresh databases it gives the same ids.
func parityCases(s *shop) []parityCase {
	note, confirmed := M{"note": "mine"}, M{"status": "confirmed"}
	overpay := func(query string, allowed bool) entry {
		e := post(s.order()+"/payments"+query, M{"kind": "charge", "amount": 5000}).at(first)
		e.AllowRefundDue = allowed
		return e
	}
	written, writeToken := s.leased("write")
	read, readToken := s.leased("exclusive")
	cached := s.clerk.Post("/orders", draft()).Want(201)
	s.order(M{"reference": "taken"})
	used := adjust(s.order(), 1).keyed("used")
	s.alone(used)
	return []parityCase{
		{"read", "200 v1", get(s.order())},
		{"read a customer", "200 v1", get(s.customer())},
		{"read what is held", "304 v1", get(cached.Location()).unless(cached.ETag())},
		{"read with a stale copy", "200 v2", get(s.edited()).unless(`"1.aaaaaaaa"`)},
		{"read a stale version", "412 version_conflict", get(s.edited()).at(first)},
		{"read nothing", "404 not_found", get("/orders/999999")},
		{"read a bad id", "404 not_found", get("/orders/0x1")},
		{"read with an unknown parameter", "400 malformed_request", get(s.order() + "?limit=1")},
		{"read a deleted order", "410 deleted", get(s.deleted())},
		{"read past a lease", "423 locked", get(s.leasedOrder("exclusive"))},
		{"read under a lease", "200 v1", get(read).under(readToken)},
		{"read with a key", "200 v1", get(s.order()).keyed("used")},

		{"delete a collection", "405 method_not_allowed", remove("/orders", first)},
		{"post to an order", "405 method_not_allowed", post(s.order(), note)},
		{"use an unknown method", "405 method_not_allowed", entry{Method: "UPDATE", Path: s.order()}},
		{"use a method in lower case", "405 method_not_allowed", entry{Method: "get", Path: s.order()}},
		{"use an unknown path", "404 not_found", get("/invoices/1")},

		{"create", "201 v1", post("/orders", draft())},
		{"create a customer", "201 v1", post("/customers", M{"name": "Café \"<&>\"\u2028"})},
		{"create with If-Match", "400 malformed_request", post("/orders", draft()).at(first)},
		{"create without a body", "400 malformed_request", post("/orders", nil)},
		{"create from a list", "422 invalid", post("/orders", []M{draft()})},
		{"create a duplicate", "409 duplicate", post("/orders", draft(M{"reference": "taken"}))},
		{"create for nobody", "422 invalid", post("/orders", draft(M{"customer_id": 999999}))},

		{"replace", "200 v2", entry{Method: "PUT", Path: s.order(), IfMatch: first, Body: draft(note)}},
		{"patch", "200 v2", patch(s.order(), first, note)},
		{"patch a customer", "200 v2", patch(s.customer(), first, M{"name": "New"})},
		{"change nothing", "200 v1", patch(s.order(), first, M{})},
		{"patch with a list of tags", "200 v2", patch(s.order(), `"7", W/"1"`, note)},
		{"patch a stale version", "412 version_conflict", patch(s.edited(), first, note)},
		{"patch an old form", "412 version_conflict", patch(s.edited(), `"2"`, M{"version": 1, "note": "mine"})},
		{"patch unless it exists", "412 version_conflict", patch(s.order(), first, note).unless("*")},
		{"patch without a tag", "428 precondition_required", patch(s.order(), "", note)},
		{"patch any version", "428 precondition_required", patch(s.order(), "*", note)},
		{"patch with a bad tag", "400 malformed_request", patch(s.order(), "what?", note)},
		{"patch with a long key", "400 malformed_request", patch(s.order(), first, note).keyed(strings.Repeat("k", 256))},
		{"patch an unknown member", "422 invalid", patch(s.order(), first, M{"colour": "red", "shipping": -1})},
		{"patch a NUL in", "422 invalid", patch(s.order(), first, M{"note": "a\x00b"})},
		{"patch too much", "413 too_large", patch(s.order(), first, M{"note": strings.Repeat("x", 1<<20)})},
		{"break a rule", "409 rule_violation", patch(s.order(), first, M{"status": "completed"})},
		{"patch past a lease", "423 locked", patch(s.leasedOrder("write"), first, note)},
		{"patch under a lease", "200 v2", patch(written, first, note).under(writeToken)},
		{"patch under no lease", "409 lease_lost", patch(s.order(), first, note).under(writeToken)},
		{"patch a deleted order", "410 deleted", patch(s.deleted(), first, note)},
		{"delete", "204", remove(s.order(), first)},
		{"delete a customer", "204", remove(s.customer(), first)},
		{"delete a confirmed order", "409 rule_violation", remove(s.order(confirmed), first)},

		{"add a line", "200 v2", post(s.order()+"/lines", M{"sku": "B-2", "quantity": 1, "unit_price": 1}).keyed("line")},
		{"add a line without a key", "428 precondition_required", post(s.order()+"/lines", M{"sku": "B-2", "quantity": 1, "unit_price": 1})},
		{"patch a line", "200 v2", patch(s.order()+mug, first, json.RawMessage(`{"quantity": 1.000001}`))},
		{"patch in more digits than a float has", "422 invalid", patch(s.order()+mug, first, json.RawMessage(`{"quantity": 1.00000000000000000001}`))},
		{"remove a line", "200 v2", remove(s.order()+mug, first)},
		{"remove no line", "404 not_found", remove(s.order()+"/lines/"+parcelID, first)},
		{"adjust", "200 v2", adjust(s.order(), 1)},
		{"adjust again", "200 v2", used},
		{"reuse a key", "422 idempotency_key_reused", adjust(s.order(), 1).keyed("used")},
		{"overpay", "409 rule_violation", overpay("", false)},
		{"overpay by the member", "200 v2", overpay("", true)},
		{"overpay by the query", "200 v2", overpay("?allow_refund_due=true", false)},
		{"overpay against the query", "409 rule_violation", overpay("?allow_refund_due=false", false)},
		{"overpay with a bad query", "400 malformed_request", overpay("?allow_refund_due=perhaps", false)},
		{"overpay a customer", "400 malformed_request", patch(s.customer()+"?allow_refund_due=true", first, M{"name": "New"})},
		{"ship", "200 v2", post(s.order(confirmed)+"/shipments", parcel).at(first)},
		{"unship", "200 v2", remove(s.order(confirmed, M{"shipments": []M{parcel}})+"/shipments/"+parcelID, first)},

		{"merge", "200 v3", merge(s.edited(), M{"shipping": 5})},
		{"merge a customer", "200 v2", merge(s.customer(), M{"name": "New"})},
		{"merge a collision", "409 merge_conflict", merge(s.edited(), note)},
		{"merge in a dry run", "200 v2", post(s.edited()+"/merge", M{"base_etag": first, "patch": M{"shipping": 5}, "dry_run": true})},
		{"merge without a base", "422 invalid", post(s.order()+"/merge", M{"patch": note})},
		{"revert", "200 v3", post(s.edited()+"/revisions/2/revert", nil).at(`"2"`)},
		{"revert the creation", "409 rule_violation", post(s.order()+"/revisions/1/revert", M{}).at(first)},
	}
}

// incidental matches what differs between two databases: a tag's random part, times, and ids that were drawn.
var incidental = regexp.MustCompile(`\.[0-9a-f]{9}\\"|\d{4}-\d\d-\d\dT[\d:.]+Z|[0-9a-f-]{24}[0-9a-f]{12}|"request_id":"[^"]*"|"retry_after":\d+`)

// essence is a result without what is incidental. Case and hyphens go too, since a detail names If-Match in one and if_match in the other.
func essence(r result) string {
	if r.Status == 201 && idOf(r.Location) == fmt.Sprint(r.Body["id"]) {
		// A shared transaction that fails uses up ids.
		r.Location, r.Body["id"] = path.Dir(r.Location), nil
	}
	return strings.ReplaceAll(strings.ToLower(incidental.ReplaceAllString(r.String(), "?")), "-", "_")
}

func TestEveryEntryGetsWhatItWouldHaveGotAlone(t *testing.T) {
	one := open(t)
	other := shopOn(t, apitest.Start(t))
	preparing := apitest.Go(t, func() []parityCase { return parityCases(other) })
	var entries []entry
	for _, c := range parityCases(one) {
		entries = append(entries, c.entry)
	}
	results := one.bulk(entries...)
	for i, c := range preparing.Wait() {
		other.run(c.name, func(s *shop) {
			lone := s.alone(c.entry)
			s.want([]result{lone, results[i]}, c.outcome, c.outcome)
			s.equal("the entry's result", essence(results[i]), essence(lone))
		})
	}
	const revisions = `SELECT array_agg(r::text ORDER BY r::text)
		FROM (SELECT kind, CASE WHEN version > 1 THEN id END, version, action, modified_by FROM revisions) r`
	one.equal("the revisions", apitest.Scalar[[]string](one.Env, revisions), apitest.Scalar[[]string](other.Env, revisions))
}

func TestOtherRoutesAreNoEntries(t *testing.T) {
	s := open(t)
	order, customer := s.order(), s.customer()
	entries := []entry{
		get("/orders"), get("/orders/export"), get(order + "/revisions"), get(order + "/revisions/1"), get("/changes"), get("/me"),
		post(order+"/leases", nil), post(order+"/erasure", nil).at(first), post(customer+"/statements", nil),
		post("/transactions", M{"writes": []M{}}), post("/bulk", M{"requests": []entry{get(order)}}),
		get("orders/1"), get("/orders/1/../1"),
	}
	s.writesNothing(func() {
		s.equal("the results", tally(s.as(s.Admin()).bulk(entries...)), map[string]int{"404 not_found": len(entries)})
	})
}
