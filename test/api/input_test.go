package api_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/orderlock/orderlock/internal/apitest"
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
