package conflicts_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestEveryWriteRouteExplainsItsConflict(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	quantity := []string{mug + "/quantity"}
	for _, c := range []struct {
		method, path string
		body         any
		conflicts    []string
		mergeable    bool
	}{
		{"PATCH", "", M{"note": "mine"}, []string{}, true},
		{"PATCH", "", onMug(M{"quantity": 7}), quantity, false},
		{"PATCH", "", M{"discount": 9000}, []string{}, false},
		{"PATCH", "", M{"colour": "red"}, []string{}, false},
		{"PUT", "", apitest.Order(0, onMug(M{"name": "Cup"})), []string{}, true},
		{"PUT", "", apitest.Order(0, onMug(M{"quantity": 7})), quantity, false},
		{"DELETE", "", nil, quantity, false},
		{"POST", "/lines", M{"sku": "B", "quantity": 1, "unit_price": 1}, []string{}, true},
		{"PATCH", mug, M{"quantity": 7}, quantity, false},
		{"PATCH", pot, M{"quantity": 7}, []string{}, true},
		{"DELETE", mug, nil, []string{mug}, false},
		{"DELETE", pot, nil, []string{}, true},
		{"POST", mug + "/adjustments", M{"delta": 1}, quantity, false},
		{"POST", "/payments", M{"kind": "charge", "amount": 1}, []string{}, false},
	} {
		t.Run(c.method+c.path, func(t *testing.T) {
			sc := newOrder(t, s)
			now := sc.theirs(onMug(M{"quantity": 5}))
			entry := M{"method": c.method, "path": sc.path + c.path, "if_match": sc.base.ETag()}
			if c.body != nil {
				entry["body"] = c.body
			}
			for _, refused := range []*apitest.Response{
				sc.a.Do(c.method, sc.path+c.path, c.body, sc.loaded()),
				sc.a.Post("/transactions", M{"writes": []M{entry}}),
			} {
				wantExplained(refused, now, mug+"/quantity", 2, 5).Has("conflicts.*.path", c.conflicts).Has("mergeable", c.mergeable)
			}
			sc.current().Has("", now.Object())
		})
	}
}

func wantExplained(refused, now *apitest.Response, path string, base, theirs any) *apitest.Response {
	at := now.Get("modified_at")
	return refused.Want(412, "version_conflict").Has("modified_by", "clerk-b").Has("modified_at", at).
		Has("current_version", 2).Has("current_etag", now.ETag()).Has("current", now.Object()).
		Has("changes", []M{{"path": path, "base": base, "theirs": theirs, "modified_by": "clerk-b", "modified_at": at}})
}

func TestCustomerRoutesExplainTheirConflicts(t *testing.T) {
	t.Parallel()
	sc := newScene(t, apitest.Start(t), "/customers", M{"name": "Old"})
	now := sc.theirs(M{"name": "Theirs"})
	for method, body := range map[string]any{"PATCH": M{"name": "Mine"}, "PUT": M{"name": "Mine", "addresses": []M{}}, "DELETE": nil} {
		wantExplained(sc.a.Do(method, sc.path, body, sc.loaded()), now, "/name", "Old", "Theirs").
			Has("conflicts.*.path", []string{"/name"}).Has("mergeable", false)
	}
}

func TestEachPathNamesItsLastAuthor(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	sc := newOrder(t, s)
	first := sc.theirs(M{"note": "b", "shipping": 1, "discount": 1, "metadata": M{"a/b": "x"}})
	s.Exec(fmt.Sprintf(`SET LOCAL orderlock.actor = 'import'; UPDATE order_lines SET quantity = 9 WHERE order_id = %d AND id = '%s'`,
		sc.base.Int("id"), mugID))
	s.Delegate("shop").Delete(sc.path+pot, sc.fresh(), apitest.OnBehalfOf("clerk-c")).Want(200)
	for n := range 40 { // more than one page of history
		s.Admin().Patch(sc.path, M{"shipping": n + 2, "discount": 0}, sc.fresh()).Want(200)
	}

	refused := sc.a.Patch(sc.path, M{"note": "a"}, sc.loaded()).Want(412).Has("modified_by", "admin")
	got := map[string]string{}
	for _, change := range apitest.At[[]M](refused, "changes") {
		got[fmt.Sprint(change["path"])] = fmt.Sprint(change["modified_by"])
	}
	want := map[string]string{"/note": "clerk-b", "/metadata/a~1b": "clerk-b", mug + "/quantity": "import", pot: "clerk-c", "/shipping": "admin"}
	if !maps.Equal(got, want) {
		t.Errorf("the authors are %v, want %v", got, want)
	}
	refused.Has("conflicts.*.path", []string{"/note"}).Has("conflicts.0.base", "").Has("conflicts.0.theirs", "b").
		Has("conflicts.0.yours", "a").Has("conflicts.0.modified_by", "clerk-b").Has("conflicts.0.modified_at", first.Get("modified_at"))
}

func TestATagOutsideTheHistoryExplainsNothing(t *testing.T) {
	t.Parallel()
	sc := newOrder(t, apitest.Start(t))
	now := sc.theirs(M{"note": "b"})
	for _, tag := range []string{`"1.aaaaaaaa"`, `"2.aaaaaaaa"`, `"99"`} {
		for _, refused := range []*apitest.Response{
			sc.a.Patch(sc.path, M{"shipping": 1}, apitest.IfMatch(tag)),
			sc.a.Patch(sc.path, M{"shipping": 1, "etag": tag}, sc.fresh()),
			sc.merge(M{"base_etag": tag, "patch": M{"shipping": 1}}),
		} {
			refused.Want(412).Has("changes", []M{}).Has("conflicts", []M{}).Has("mergeable", false).Has("current", now.Object())
		}
	}
	sc.a.Patch(sc.path, `{"version":1,"etag":"1.aaaaaaaa","shipping":1}`, sc.fresh()).Want(412).Has("changes", []M{}).Has("mergeable", false)
}

// Measured from the header's newer tag, the form's old note would pass for an
// edit, and for one that merges.
func TestAnOldFormIsExplainedFromItsOwnVersion(t *testing.T) {
	t.Parallel()
	sc := newOrder(t, apitest.Start(t))
	second, third := sc.theirs(M{"note": "b"}), sc.theirs(M{"shipping": 1})
	form := sc.base.Object()
	form["note"] = "a"
	for _, tag := range []string{second.ETag(), third.ETag()} {
		sc.a.Put(sc.path, form, apitest.IfMatch(tag)).Want(412).
			Has("changes.*.path", []string{"/note", "/shipping"}).Has("conflicts.*.path", []string{"/note"}).Has("mergeable", false)
	}
}

func TestTheOrderOfLinesIsCreditedToWhoeverMovedOne(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	sc := newOrder(t, s)
	sc.theirs(swap.patch)
	s.Admin().Post(sc.path+"/lines", line(jugID), sc.fresh()).Want(200)
	sc.a.Patch(sc.path, M{}, sc.loaded()).Want(412).
		Has("changes.*.path", []string{addition.path, swap.path}).Has("changes.*.modified_by", []string{"admin", "clerk-b"})

	sc = newOrder(t, s)
	sc.theirs(removal.patch)
	s.Admin().Post(sc.path+"/lines", line(mugID), sc.fresh()).Want(200)
	sc.a.Patch(sc.path, M{}, sc.loaded()).Want(412).
		Has("changes.*.path", []string{swap.path}).Has("changes.0.modified_by", "admin")
}
