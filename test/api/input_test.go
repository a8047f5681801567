package api_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestBadBodiesNameTheCauseAndChangeNothing(t *testing.T) {
	_, a := start(t)
	order := create(a)
	keys := M{}
	for i := range 101 {
		keys[fmt.Sprint(i)] = "v"
	}
	for _, c := range []struct {
		body   any
		status int
		names  string
	}{
		{``, 400, "empty"}, {`{"note":`, 400, "JSON"}, {`{} {}`, 400, "goes on"}, {`[]`, 422, "object"}, {`null`, 422, "object"},
		{`{"note":"a","note":"b"}`, 400, "note"}, {"{\"note\":\"\xff\"}", 400, "/note"}, {`{"note":"\ud800"}`, 400, "/note"},
		{strings.Repeat("[", 9999), 400, "deep"},
		{`{"note":"\u0000"}`, 422, "/note"}, {`{"metadata":{"\u0000":"v"}}`, 422, "/metadata/"}, {`{"metadata":{"k":1}}`, 422, "/metadata/k"},
		{`{"Note":"x"}`, 422, "/Note"}, {`{"id":99}`, 422, "/id"}, {`{"status":"lost"}`, 422, "/status"},
		{`{"currency":null}`, 422, "/currency"}, {`{"currency":"ABC"}`, 422, "/currency"},
		{`{"shipping":1.5}`, 422, "/shipping"}, {`{"shipping":"1"}`, 422, "/shipping"}, {`{"shipping":9007199254740992}`, 422, "/shipping"},
		{`{"lines":[{"sku":"A","quantity":0,"unit_price":1}]}`, 422, "/lines/0/quantity"},
		{`{"lines":[null]}`, 422, "/lines/0"},
		{`{"currency":"USD","lines":[{"sku":"A","quantity":4294967296,"unit_price":4294967296}]}`, 422, "/totals/subtotal"},
		{apitest.Order(1, M{"shipping": 1<<53 - 1}), 422, "/totals/total"},
		{apitest.Order(1001), 422, "1000"}, {apitest.Order(1, M{"metadata": keys}), 422, "100"},
		{M{"note": strings.Repeat("x", 1<<20)}, 413, "1 MiB"},
	} {
		for method, path := range map[string]string{"POST": "/orders", "PUT": order.Location(), "PATCH": order.Location()} {
			if r := a.Do(method, path, c.body, at(order)); r.Status != c.status || !strings.Contains(string(r.Body), c.names) {
				t.Errorf("want %d naming %s: %v", c.status, c.names, r)
			}
		}
	}
	a.Put(order.Location(), M{"currency": "USD"}, at(order)).Want(422).Has("errors.*.path", []string{"/lines"})
	a.Post("/orders", `{"note":1,"discount":-1}`).Want(422).Has("errors.*.path", []string{"/note", "/discount", "/currency"})
	a.Post("/orders", "currency=USD", apitest.ContentType("application/x-www-form-urlencoded")).Want(415)
	unchanged(a, order)
	a.Get("/orders").Has("items.*.id", []int{1})
}

func TestBadPathsAndQueries(t *testing.T) {
	_, a := start(t)
	create(a)
	for path, status := range map[string]int{
		"/orders/%00": 404, "/orders/%ff": 404, "/orders/-1": 404, "/orders/99999999999999999999": 404, "/%ff": 404,
		"/orders/1/revisions/2": 404, "/orders/1/revisions/%00": 404, "/orders/2/revisions": 404, "/orders/1/lines": 405,
		"/orders?reference=%00": 400, "/orders?reference=%ff": 400, "/orders?%ff=1": 400, "/orders?cursor=%00": 400,
		"/orders?cursor=x": 400, "/orders?status=lost": 400, "/orders?state=draft": 400, "/orders?limit=ten": 400,
		"/orders?limit=0": 422, "/orders?limit=501": 422, "/orders?limit=500": 200,
	} {
		a.Get(path).Want(status)
	}
}

func TestLimitsCanBeReachedButNotPassed(t *testing.T) {
	_, a := start(t)
	payments := make([]M, 1000)
	for i := range payments {
		payments[i] = M{"kind": "charge", "amount": 1}
	}
	full := a.Post("/orders", apitest.Order(1000, M{"payments": payments})).Want(201)
	a.Post(full.Location()+"/lines", M{"sku": "B", "quantity": 1, "unit_price": 1}, at(full)).Want(422, "invalid")
	a.Post(full.Location()+"/payments", payments[0], at(full)).Want(422, "invalid")
	a.Post("/orders", apitest.Order(0, M{"shipping": 1<<53 - 1})).Want(201).Has("totals.total", 1<<53-1)
}

func TestFilesSavedOnWindowsReadTheSame(t *testing.T) {
	_, a := start(t)
	const clean = `{"currency":"USD","note":"Zoë 🙂"}`
	a.Post("/orders", "\ufeff"+clean+"\r\n").Want(201).Has("note", "Zoë 🙂")
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		a.Post("/orders", wide).Want(201).Has("note", "Zoë 🙂")
	}
}

func TestACreateKeepsWhatItStatesOrIsRefused(t *testing.T) {
	_, a := start(t)
	const then = "2018-03-04T10:00:00+01:00"
	line := func(total int) M { return M{"sku": "A", "quantity": 2, "unit_price": 500, "total": total} }
	dated := M{"kind": "charge", "amount": 1, "created_at": then}
	for path, more := range map[string]M{
		"/created_at":            {"created_at": then},
		"/payments/0/created_at": {"payments": []M{dated}},
		"/totals/total":          {"shipping": 1, "totals": M{"subtotal": 1000, "total": 1000}},
		"/totals/totl":           {"totals": M{"totl": 1}},
		"/lines/0/total":         {"lines": []M{line(999)}},
	} {
		a.Post("/orders", apitest.Order(1, more)).Want(422, "invalid").Has("errors.*.path", []string{path})
	}
	a.Post("/customers", M{"name": "Acme", "created_at": then}).Want(422, "invalid")

	order := a.Post("/orders", M{"currency": "USD", "created_at": nil, "totals": M{"total": 1100, "tax": 100}, "tax_rate_ppm": 100_000,
		"lines": []M{line(1000)}}).Want(201).Has("id", 1)
	a.Post(order.Location()+"/payments", dated, at(order)).Want(422, "invalid")
	a.Post(order.Location()+"/lines", line(1), at(order)).Want(422, "invalid")
}

func TestAnEmptyListIsAnEmptyObjectAsPHPWritesIt(t *testing.T) {
	_, a := start(t)
	order := a.Post("/orders", `{"currency":"USD","metadata":[ ]}`).Want(201).Has("metadata", M{})
	a.Post("/customers", `{"name":"Acme","metadata":[]}`).Want(201).Has("metadata", M{})
	a.Post(order.Location()+"/merge", `{"base_etag":"1","patch":{"metadata":{"k":"v"}},"resolutions":[]}`).Want(200)
	a.Put(order.Location(), `{"currency":"USD","metadata":[]}`, apitest.IfMatch("2")).Want(200).Has("metadata", M{})
	a.Post("/orders", `{"currency":"USD","metadata":["v"]}`).Want(422).Has("errors.*.path", []string{"/metadata"})
}

func TestOnlyANewCountryIsChecked(t *testing.T) {
	s, a := start(t)
	for _, code := range []string{"UK", "ZZ", "us"} {
		a.Post("/orders", apitest.Order(0, M{"billing_address": M{"country": code}})).Want(422).Has("errors.0.path", "/billing_address/country")
		a.Post("/customers", M{"name": "Acme", "addresses": []M{{"country": code}}}).Want(422).Has("errors.0.path", "/addresses/0/country")
	}
	s.Exec(`INSERT INTO orders (currency, billing_address) VALUES ('USD', '{"country":"UK"}');
		INSERT INTO customers (name) VALUES ('Acme'); INSERT INTO customer_addresses (customer_id, country) VALUES (1, 'UK')`)
	for _, path := range []string{"/orders/1", "/customers/1"} {
		stored := a.Get(path)
		a.Put(path, stored.Body, at(stored)).Want(200).Has("", stored.Object())
	}
}

func TestAnUnsupportedMediaTypeSaysWhatIsAccepted(t *testing.T) {
	_, a := start(t)
	order := create(a)
	refused := a.Patch(order.Location(), `[]`, at(order), apitest.ContentType("application/json-patch+json")).Want(415)
	if accepted := refused.Header.Get("Accept-Patch"); !strings.Contains(accepted, "application/merge-patch+json") {
		t.Errorf("Accept-Patch is %q", accepted)
	}
}
