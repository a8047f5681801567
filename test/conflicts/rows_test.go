package conflicts_test

import (
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// item is a line without an id.
func item(sku string, quantity int) M { return M{"sku": sku, "quantity": quantity, "unit_price": 500} }

func orderOf(t *testing.T, s *apitest.Server, items ...M) *scene {
	t.Helper()
	return newScene(t, s, "/orders", M{"currency": "USD", "lines": items})
}

// resolve has clerk-a merge, and then choose one side for each conflict that the answer names.
func (sc *scene) resolve(patch M, side string) *apitest.Response {
	refused := sc.merge(M{"patch": patch}).Want(409, "merge_conflict")
	resolutions := M{}
	for _, path := range apitest.At[[]string](refused, "conflicts.*.path") {
		resolutions[path] = side
	}
	return sc.merge(M{"patch": patch, "resolutions": resolutions}, apitest.IfMatch(refused.ETag()))
}

func TestRowsWithoutIDs(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	a, b := item("A", 2), item("B", 1)

	t.Run("a deleted line stays deleted", func(t *testing.T) {
		sc := orderOf(t, s, a, b)
		sc.theirs(lines(a))
		sc.merge(M{"edited": M{"currency": "USD", "note": "mine", "lines": []M{a, b}}}).Want(200).
			Has("lines.*.sku", []string{"A"}).Has("note", "mine")
	})
	t.Run("an edited line is the line with its SKU", func(t *testing.T) {
		for side, want := range map[string]int{"theirs": 5, "yours": 3} {
			sc := orderOf(t, s, a)
			sc.theirs(lines(item("A", 5)))
			sc.a.Patch(sc.path, lines(item("A", 3)), sc.loaded()).Want(412).Has("mergeable", false).Has("conflicts.*.yours", []int{3})
			sc.resolve(lines(item("A", 3)), side).Want(200).Has("lines.*.quantity", []int{want}).Has("lines.0.id", sc.base.Str("lines.0.id"))
		}
	})
	t.Run("an equal line goes before one with the same SKU", func(t *testing.T) {
		sc := orderOf(t, s, item("A", 1), item("A", 2), item("A", 3))
		ids := apitest.At[[]string](sc.base, "lines.*.id")
		sc.theirs(lines(item("A", 9), item("A", 1), M{"id": ids[1], "sku": "C", "quantity": 1, "unit_price": 1})).
			Has("lines.*.id", []string{ids[2], ids[0], ids[1]})
	})
	t.Run("a merge that is sent twice adds once", func(t *testing.T) {
		for _, mine := range []M{lines(a, b), lines(b, a), lines(a, b, b)} {
			sc := orderOf(t, s, a)
			sc.theirs(lines(a, item("C", 1)))
			first := sc.merge(M{"patch": mine}).Want(200)
			sc.merge(M{"patch": mine}).Want(200).Has("", first.Object())
		}
	})
	t.Run("lines with one SKU are told apart by name", func(t *testing.T) {
		named := func(name string, quantity int) M {
			return M{"sku": "A", "name": name, "quantity": quantity, "unit_price": 500}
		}
		sc := orderOf(t, s, named("red", 1), named("blue", 2))
		sc.b.Patch(sc.base.Line(0), M{"unit_price": 150}, sc.loaded()).Want(200)
		sc.merge(M{"patch": lines(named("blue", 3))}).Want(409, "merge_conflict")
		sc.merge(M{"patch": lines(named("blue", 3), named("red", 4))}).Want(200).Has("lines.*.unit_price", []int{500, 150})
	})
	t.Run("a merge that is sent again brings no removed line back", func(t *testing.T) {
		sc := orderOf(t, s, a)
		added := sc.merge(M{"patch": lines(a, b)}).Want(200)
		removed := sc.b.Delete(added.Line(1), sc.fresh()).Want(200)
		sc.a.Patch(sc.path, lines(a, b), sc.loaded()).Want(412).Has("mergeable", false)
		sc.resolve(lines(a, b), "theirs").Want(200).Has("", removed.Object())
		sc.resolve(lines(a, b), "yours").Want(200).Has("lines.*.sku", []string{"A", "B"})
	})
	t.Run("a resolved merge may be sent again", func(t *testing.T) {
		sc := orderOf(t, s, a)
		sc.theirs(M{"note": "theirs"})
		first := sc.resolve(M{"note": "mine"}, "yours").Want(200)
		sc.merge(M{"patch": M{"note": "mine"}, "resolutions": M{"/note": "yours"}}, sc.fresh()).Want(200).Has("", first.Object())
	})
	t.Run("two adjustments do not merge into one", func(t *testing.T) {
		sc := orderOf(t, s, a)
		sc.b.Post(sc.base.Line(0)+"/adjustments", M{"delta": 1}, sc.loaded()).Want(200)
		sc.a.Post(sc.base.Line(0)+"/adjustments", M{"delta": 1}, sc.loaded()).Want(412).Has("mergeable", false)
	})
	t.Run("a write whose answer was lost is merged once", func(t *testing.T) {
		sc := orderOf(t, s, a)
		first := sc.a.Patch(sc.path, lines(a, b), sc.loaded()).Want(200)
		sc.a.Patch(sc.path, lines(a, b), sc.loaded()).Want(412).Has("mergeable", true)
		sc.merge(M{"patch": lines(a, b)}).Want(200).Has("", first.Object())
	})
	t.Run("a conflict on a new line can be resolved", func(t *testing.T) {
		for side, want := range map[string][]string{"theirs": {"A"}, "yours": {"A", "B"}} {
			sc := orderOf(t, s, a)
			sc.theirs(M{"status": "confirmed"})
			path := sc.a.Patch(sc.path, lines(a, b), sc.loaded()).Want(412).Str("conflicts.0.path")
			sc.merge(M{"patch": lines(a, b), "resolutions": M{path: side}}, sc.fresh()).Want(200).Has("lines.*.sku", want)
		}
	})
	t.Run("two actors who add one SKU conflict", func(t *testing.T) {
		for side, want := range map[string][]int{"theirs": {2, 1}, "yours": {2, 1, 1}} {
			sc := orderOf(t, s, a)
			sc.theirs(lines(a, b))
			sc.resolve(lines(a, b), side).Want(200).Has("lines.*.quantity", want)
		}
	})
	t.Run("POST always adds", func(t *testing.T) {
		sc := orderOf(t, s, a)
		add := M{"method": "POST", "path": sc.path + "/lines", "if_match": sc.base.ETag(), "body": a}
		sc.a.Post("/transactions", M{"writes": []M{add, add}}).Want(200)
		sc.a.Post(sc.path+"/lines", a, sc.fresh()).Want(200).Has("lines.*.sku", []string{"A", "A", "A", "A"})
	})
	t.Run("addresses", func(t *testing.T) {
		in := func(cities ...string) M {
			addresses := []M{}
			for _, city := range cities {
				addresses = append(addresses, M{"city": city})
			}
			return M{"name": "Shop", "addresses": addresses}
		}
		sc := newScene(t, s, "/customers", in("Leeds", "York"))
		sc.theirs(in("Leeds"))
		for range 2 {
			sc.merge(M{"edited": in("Leeds", "York", "Hull")}).Want(200).Has("addresses.*.city", []string{"Leeds", "Hull"})
		}
		sc = newScene(t, s, "/customers", in("Leeds", "Hull"))
		now := sc.theirs(in("York", "Hull"))
		sc.merge(M{"patch": in("York", "Hull")}).Want(200).Has("", now.Object())
		sc.resolve(in("Bath", "Hull"), "theirs").Want(200).Has("addresses.*.city", []string{"York", "Hull"})
	})
}

func TestTheBodyThatCreatedChangesNothing(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	charge := M{"kind": "charge", "amount": 5}
	for _, c := range []struct {
		collection string
		body       M
	}{
		{"/orders", M{"currency": "USD"}},
		{"/orders", M{"currency": "USD", "status": nil, "lines": nil, "payments": nil}},
		{"/orders", M{"currency": "USD", "status": "shipped", "lines": []M{item("A", 1), item("A", 1), item("B", 2)}, "payments": []M{charge, charge}}},
		{"/customers", M{"name": "Shop"}},
		{"/customers", M{"name": "Shop", "addresses": []M{{"city": "Leeds"}, {"city": "Leeds"}}}},
	} {
		sc := newScene(t, s, c.collection, c.body)
		sc.b.Put(sc.path, c.body, sc.loaded()).Want(200).Has("", sc.base.Object())
	}
}

func TestAnAmountStaysInItsCurrency(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	yen, dollars := M{"currency": "JPY", "discount": 70}, M{"shipping": 800}
	for _, c := range []struct {
		theirs, yours      M
		side, currency     string
		shipping, discount int
	}{
		{yen, dollars, "yours", "USD", 800, 0},
		{yen, dollars, "theirs", "JPY", 0, 70},
		{dollars, yen, "yours", "JPY", 0, 70},
		{dollars, yen, "theirs", "USD", 800, 0},
		{yen, onMug(M{"quantity": 3}), "yours", "JPY", 0, 70},
	} {
		sc := newOrder(t, s)
		sc.theirs(c.theirs)
		sc.resolve(c.yours, c.side).Want(200).Has("currency", c.currency).Has("shipping", c.shipping).Has("discount", c.discount)
	}

	sc := newOrder(t, s)
	now := sc.theirs(yen)
	if reason := sc.merge(M{"patch": M{"discount": 1}}).Str("conflicts.0.reason"); !strings.Contains(reason, "theirs is in JPY and yours in USD") {
		t.Errorf("the conflict does not say what the choice decides: %s", reason)
	}
	sc.merge(M{"patch": M{"shipping": 800, "discount": 1}, "resolutions": M{"/shipping": "yours", "/discount": "theirs"}}, sc.fresh()).
		Want(422, "invalid").Has("errors.0.path", "/resolutions")
	sc.current().Has("", now.Object())
}
