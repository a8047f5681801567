package search_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestTextIsPlainAndMatchesInAnyLetterCase(t *testing.T) {
	o := open(t)
	long := strings.Repeat("é", 199)
	for _, c := range []struct {
		text          string
		finds, misses []string
	}{
		{"50% off", []string{"50%", "50% OFF"}, []string{"%", "5%", "%off", "off"}},
		{"a_b", []string{"a_", "A_B"}, []string{"_", "__b", "a_bc"}},
		{`c\d'"`, []string{`c\`, `C\D'"`}, []string{`\`, `c\\`, "cd", "c*", "c.", "' OR ''='"}},
		{"Équipe Ølen", []string{"é", "ÉQUIPE øL", "E\u0301q"}, []string{"equipe", "ølen"}},
		{"O\u0308lwerk", []string{"öl", "ÖLWERK"}, []string{"ol"}},
		{"журнал", []string{"ЖУР"}, []string{"ЖУК"}},
		{"Οδοστρωτήρας", []string{"ΟΔΟΣ", "οδοσ", "ΟΔΟΣΤΡΩΤΉΡΑΣ"}, nil},
		{"茶🙂z", []string{"茶", "茶🙂Z"}, []string{"🙂"}},
		{long + "x", []string{strings.ToUpper(long), long + "X"}, []string{long + "y"}},
	} {
		customer := o.clerk.Post("/customers", M{"name": c.text}).Want(201)
		theirs, referenced := o.order(M{"customer_id": customer.Int("id")}), o.order(M{"reference": c.text})
		for _, q := range c.finds {
			o.wantFound("/orders?"+query("q", q), theirs, referenced)
			o.wantFound("/customers?"+query("q", q), customer)
		}
		for _, q := range c.misses {
			o.wantFound("/orders?" + query("q", q))
			o.wantFound("/customers?" + query("q", q))
		}
		o.Exec("DELETE FROM orders; DELETE FROM customers")
	}
}

func TestReferencesAndSKUsAreComparedTrimmedAndComposed(t *testing.T) {
	o := open(t)
	typed := o.order(M{"reference": "Café-1", "lines": []M{{"sku": "THÉ", "quantity": 1, "unit_price": 1}}})
	scripted := o.order()
	o.Exec("UPDATE orders SET reference = $1 WHERE id = 2", " Cafe\u0301-2 ")
	o.Exec("UPDATE order_lines SET sku = $1 WHERE order_id = 2", "THE\u0301\u00a0")
	o.wantFound("/orders?"+query("sku", "THÉ"), typed, scripted)
	o.wantFound("/orders?"+query("sku", " THE\u0301 "), typed, scripted)
	o.wantFound("/orders?" + query("sku", "thé"))
	o.wantFound("/orders?" + query("sku", "TH"))
	o.wantFound("/orders?"+query("reference", "Cafe\u0301-1 "), typed)
	o.wantFound("/orders?"+query("reference", "Café-2"), scripted)

	// A filter of white space alone must not pass for no filter.
	for _, name := range []string{"sku", "reference", "q"} {
		if r := o.clerk.Get("/orders?" + query(name, " ")); r.Status != 400 {
			r.Want(200).Has("items", []any{})
		}
	}
}

func TestEveryMetadataValueCanBeFound(t *testing.T) {
	o := open(t)
	key, long := strings.Repeat("鍵", 100), strings.Repeat("値", 999)
	first, second := o.order(M{"metadata": M{key: long + "1", "a": "b=c"}}), o.order(M{"metadata": M{key: long + "2", "a=b": "c", "a": ""}})
	o.wantFound("/orders?metadata_key=a&metadata_value=", second)
	o.wantFound("/orders?"+query("metadata_key", "a", "metadata_value", "b=c"), first)
	o.wantFound("/orders?"+query("metadata_key", "a=b", "metadata_value", "c"), second)
	o.wantFound("/orders?"+query("metadata_key", key, "metadata_value", long+"2"), second)
}

func TestCustomersAreFoundByEmailAndByTheStartOfAName(t *testing.T) {
	o := open(t)
	create := func(name, email string) *response {
		return o.clerk.Post("/customers", M{"name": name, "email": email, "addresses": []M{{"city": "Oslo"}}}).Want(201)
	}
	mill, depot, both := create("Mill", "Büro@Example.com"), create("Depot", "mill@example.com"), create("Millpond", "mill@example.com.au")
	o.wantFound("/customers?"+query("email", "BÜRO@example.COM"), mill)
	o.wantFound("/customers?email=mill@example.com", depot)
	o.wantFound("/customers?email=mill")
	o.wantFound("/customers?q=MILL&limit=1", mill, depot, both)
	o.wantFound("/customers?q=mill&sort=desc&limit=2", both, depot, mill)
	o.wantFound("/customers?q=dep&email=mill@example.com", depot)
	o.wantFound("/customers?q=millp&email=mill@example.com")
	o.clerk.Get("/customers?q=depot&include=full").Want(200).Has("items", []any{depot.Get("")})

	o.Exec("UPDATE customers SET name = 'Yard', email = 'yard@example.com' WHERE name = 'Depot'")
	o.wantFound("/customers?q=mill", mill, both)
	o.wantFound("/customers?email=YARD@example.com", depot)
}

func TestFullListsHoldWholeOrdersEvenUnderALease(t *testing.T) {
	o := open(t)
	order := o.order(M{"note": "whole", "payments": []M{{"kind": "charge", "amount": 1}}})
	o.As("clerk-b").Post(order.Location()+"/leases", M{"mode": "exclusive"}).Want(201)
	o.clerk.Get("/orders?include=full&sku=A-1").Want(200).Has("items", []any{order.Get("")})
	o.clerk.Get("/orders/export").Want(200).Has("", order.Get(""))
	if summary := o.clerk.Get("/orders?sku=A-1").Want(200); strings.Contains(string(summary.Body), "whole") {
		t.Errorf("a summary has the note: %v", summary)
	}
}

func TestAPageOfLargeOrdersEndsEarlyAndSkipsNone(t *testing.T) {
	o := open(t)
	o.Exec("INSERT INTO orders (currency, note, placed_at) SELECT 'EUR', repeat('茶', 10000), '2024-01-01Z' FROM generate_series(1, 100)")
	for _, path := range []string{"/orders?include=full&status=draft", "/orders?include=full&order_by=placed_at"} {
		if size := len(o.fetch(path)); size > 2<<20 {
			t.Errorf("a page of %s has %d bytes", path, size)
		}
		if ids := o.listIDs(path); len(ids) != 100 || ids[99] != 100 {
			t.Errorf("%s lists %v, want 1 to 100", path, ids)
		}
	}
}

func TestABadParameterIsA400ThatNamesIt(t *testing.T) {
	o := open(t)
	o.order()
	o.order()
	refused := func(path, name string) {
		t.Helper()
		if r := o.clerk.Get(path); r.Status != 400 || r.Code() != "malformed_request" || !strings.Contains(r.Str("detail"), name) {
			t.Errorf("want a 400 that names %s, but %v", name, r)
		}
	}
	badTimes := []string{"yesterday", "2024-02-30", "2024-1-1", "2024-01-01T10:00:00", "2024-01-01T25:00:00Z", "1700000000", "infinity", ""}
	for name, values := range map[string][]string{
		"status": {"open", "draft,", "draft,open", ",", "Draft"}, "payment_status": {"draft", "paid,,unpaid"}, "customer_id": {"x", "1,2", "1.5"},
		"placed_from": badTimes, "placed_before": badTimes, "modified_from": badTimes, "q": {"", "a\x00", "\xff"}, "sku": {"", "\x00"},
		"metadata_key": {"alone"}, "metadata_value": {"alone"}, "order_by": {"total", "id;"}, "sort": {"up"}, "include": {"lines"},
		"cursor": {"x", "a", "a-1", "a1.", "%", "azzzzzzzzzzzzzzzzzzzz"}, "format": {"xlsx"}, "colour": {"red"},
	} {
		for _, value := range values {
			refused("/orders?"+query(name, value), name)
			refused("/orders/export?"+query(name, value), name)
		}
	}
	refused("/orders?status=draft&status=confirmed", "status")
	refused("/orders/export?limit=1", "limit")
	refused("/customers?email=", "email")
	refused("/customers?include=orders", "include")
	refused("/customers?sku=A-1", "sku")
	refused("/changes?include=full", "include")
	refused("/changes?since=2024-01-01&after=now", "since")
	for _, value := range badTimes {
		refused("/changes?"+query("since", value), "since")
	}

	sequences := []string{"order_by=id&sort=asc", "order_by=id&sort=desc", "order_by=placed_at&sort=asc", "order_by=placed_at&sort=desc"}
	for _, made := range sequences {
		cursor := o.clerk.Get("/orders?limit=1&" + made).Want(200).Str("next_cursor")
		for _, used := range sequences {
			if used != made {
				refused(fmt.Sprint("/orders?", used, "&", query("cursor", cursor)), "cursor")
			}
		}
	}
	o.Anonymous().Get("/orders/export").Want(401)
	o.Reader().Get("/orders/export").Want(200)
}

func TestTheFarthestTimesAreOrdinaryBounds(t *testing.T) {
	o := open(t)
	order := o.order(M{"placed_at": "2024-01-01T00:00:00Z"})
	for _, sequence := range []string{"id", "placed_at"} {
		list := "/orders?order_by=" + sequence
		o.wantFound(list+"&placed_from=0001-01-01&modified_from=0001-01-01&placed_before=9999-12-31T23:59:59Z", order)
		o.wantFound(list + "&placed_before=0001-01-01")
		o.wantFound(list + "&placed_from=9999-12-31")
		o.wantFound(list + "&modified_from=9999-12-31")
		o.wantFound(list + "&placed_from=2024-01-01&placed_before=2024-01-01")
		o.wantFound(list + "&placed_from=2024-01-01T00:00:00.000001Z")
		o.wantFound(list+"&placed_before=2024-01-01T00:00:00.000001Z", order)
	}
}

func TestSearchWorksUnderOddDatabaseDefaults(t *testing.T) {
	t.Parallel()
	env := apitest.New(t)
	env.SetDefaults(apitest.OddDefaults...)
	s := env.Serve()
	o := &office{Server: s, t: t, clerk: s.As("clerk-a")}
	members := M{"email": "é@example.com", "placed_at": "2024-03-02T00:00:00Z", "metadata": M{`a\`: "é"}}
	first, second := o.order(members), o.order(members)
	conditions := query("q", "É", "placed_from", "2024-03-02", "placed_before", "2024-03-03", "order_by", "placed_at",
		"metadata_key", `a\`, "metadata_value", "é", "payment_status", "unpaid")
	o.wantFound("/orders?limit=1&"+conditions, first, second)
	o.clerk.Get("/orders/export?"+conditions).Want(200).Has("", first.Get(""))
}
