package history_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func change(path string, from, to any) M { return M{"path": path, "from": from, "to": to} }

func TestRevisionsShowEachValueBeforeAndAfter(t *testing.T) {
	s := start(t)
	order := newOrder(s.As("clerk-a"))
	order.write("PATCH", "/lines/"+lineA, M{"unit_price": 450}).Want(200)
	order.as(s.As("clerk-b")).patch(M{"metadata": M{"a/b": "1"}})
	s.Exec("SET LOCAL orderlock.actor = 'import'; UPDATE order_lines SET quantity = 0.25 WHERE id = '" + lineA + "'")
	order.patch(M{"metadata": M{"a/b": nil}})
	addressed := order.patch(M{"shipping_address": M{"city": "Oslo"}})
	order.write("DELETE", "/lines/"+lineB, nil).Want(200)
	order.write("DELETE", "", nil).Want(204)

	list := order.revisions("include=changes").Has("items.6.changes.*.path", []string{"/lines/" + lineB}).
		Has("items.6.changes.0.from.sku", "SKU-00b").Has("items.6.changes.0.to", nil).
		Has("items.2.modified_by", "clerk-b").Has("items.3.modified_by", "import")
	want := []any{
		[]M{},
		[]M{change("/lines/"+lineA+"/unit_price", 500, 450)},
		[]M{change("/metadata/a~1b", nil, "1")},
		[]M{change("/lines/"+lineA+"/quantity", 2, 0.25)},
		[]M{change("/metadata/a~1b", "1", nil)},
		[]M{change("/shipping_address", nil, addressed.Get("shipping_address"))},
		list.Get("items.6.changes"),
		[]M{},
	}
	list.Has("items.*.changes", want)
	for cursor, i := "", len(want)-1; i > 0; i-- {
		cursor = order.revisions("include=changes&sort=desc&limit=1&cursor="+cursor).Has("items.*.changes", want[i:i+1]).Str("next_cursor")
	}
	if _, found := order.revisions("").Lookup("items.1.changes"); found {
		t.Error("a revision has changes that nobody asked for")
	}
	s.Reader().Get(order.path+"/revisions?include=full").Want(400, "malformed_request")
	s.Reader().Get(order.path+"/revisions?path=note").Want(400, "malformed_request")
	s.Reader().Get("/orders/99/revisions?path=/note").Want(404)
}

func TestAPathKeepsTheRevisionsThatTouchedItOrSomethingUnderIt(t *testing.T) {
	s := start(t)
	order := newOrder(s.As("clerk-a"))
	order.patch(M{"shipping": 1})
	order.patch(M{"shipping_address": M{"city": "Oslo"}})
	order.patch(M{"metadata": M{"a_b": "1"}, "note": "both"})
	order.patch(M{"metadata": M{"axb": "1", "a/b": "1", `é"<\`: "1"}})
	order.write("PATCH", "/lines/"+lineA, M{"quantity": 3}).Want(200)
	s.Exec("UPDATE order_lines SET unit_price = 1 WHERE id = $1", lineB)
	for path, want := range map[string][]int{
		"/lines": {6, 7}, "/lines/" + lineB: {7}, "/lines/" + lineA + "/quantity": {6}, "/lines/" + lineA + "/unit_price": {},
		"/shipping": {2}, "/note": {4}, "/metadata": {4, 5}, "/metadata/a_b": {4}, "/metadata/a": {}, "/metadata/a%": {},
		"/metadata/a~1b": {5}, `/metadata/é"<\`: {5}, "/status": {},
	} {
		order.revisions("path="+url.QueryEscape(path)).Has("items.*.version", want).Has("next_cursor", nil)
	}
}

// Most revisions store only what changed, and a filtered page skips those in between.
func TestValuesAreRightThroughoutALongHistory(t *testing.T) {
	s := start(t)
	customer := create(s.As("clerk-a"), "/customers", M{"name": "1"})
	var want []any
	for version, name := 2, "1"; version <= 40; version++ {
		switch next := fmt.Sprint(version); {
		case version%3 > 0:
			customer.patch(M{"tax_rate_ppm": version})
		case version%9 == 0:
			s.Exec("UPDATE customers SET name = $1", next)
			want, name = append(want, []M{change("/name", name, next)}), next
		default:
			customer.patch(M{"name": next})
			want, name = append(want, []M{change("/name", name, next)}), next
		}
	}
	customer.revisions("include=changes&path=/name").Has("items.*.changes", want)
	first := customer.revisions("include=changes&path=/name&limit=7")
	shown := len(apitest.At[[]any](first, "items"))
	customer.revisions("include=changes&path=/name&cursor="+first.Str("next_cursor")).Has("items.*.changes", want[shown:])
}
