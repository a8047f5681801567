package conflicts_test

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestDisjointEditsMergeIntoOneVersion(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	for _, member := range []string{"patch", "edited"} {
		sc := newOrder(t, s)
		now := sc.theirs(M{"note": "same", "metadata": M{"b": "1"}, "lines": []M{line(mugID, M{"quantity": 3}), line(potID)}})
		edit := M{}
		if member == "edited" {
			edit = sc.base.Object()
		}
		edit["note"], edit["metadata"], edit["lines"] = "same", M{"a": "1"}, []M{line(mugID, M{"unit_price": 100}), line(potID)}

		preview := sc.merge(M{member: edit, "dry_run": true}).Want(200)
		sc.current().Has("", now.Object())
		merged := sc.merge(M{member: edit}).Want(200).Has("version", 3).Has("modified_by", "clerk-a")
		for _, order := range []*apitest.Response{preview, merged, sc.current()} {
			order.Has("note", "same").Has("metadata", M{"a": "1", "b": "1"}).Has("lines.0.total", 300).Has("totals.total", 1300)
		}
		sc.merge(M{member: edit}).Want(200).Has("etag", merged.ETag())
	}
}

func TestResolutionsHoldOnlyForTheVersionThatWasSeen(t *testing.T) {
	t.Parallel()
	sc := newOrder(t, apitest.Start(t))
	seen := sc.theirs(M{"note": "b", "shipping": 2})
	choose := func(resolutions M, options ...apitest.Option) *apitest.Response {
		return sc.merge(M{"patch": M{"note": "a", "shipping": 1, "discount": 1}, "resolutions": resolutions}, options...)
	}
	both := M{"/note": "yours", "/shipping": "theirs"}

	choose(nil).Want(409, "merge_conflict").Has("conflicts.*.path", []string{"/note", "/shipping"}).Has("current_etag", seen.ETag())
	choose(both).Want(428)
	choose(M{"/note": "yours"}, sc.fresh()).Want(409, "merge_conflict").Has("conflicts.*.path", []string{"/shipping"})
	choose(M{"/discount": "theirs"}, sc.fresh()).Want(422).Has("errors.0.path", "/resolutions/~1discount")
	sc.current().Has("version", 2)

	sc.theirs(M{"note": "unseen"})
	choose(both, apitest.IfMatch(seen.ETag())).Want(412).Has("conflicts.0.theirs", "unseen")
	choose(both, sc.fresh()).Want(200).Has("note", "a").Has("shipping", 2).Has("discount", 1)
}

func TestABadMergeNamesItsFault(t *testing.T) {
	t.Parallel()
	sc := newOrder(t, apitest.Start(t))
	for path, body := range map[string]M{
		"":                    {"patch": M{}, "edited": M{}},
		"/base_etag":          {"patch": M{"version": 5}},
		"/patch/discount":     {"patch": M{"discount": -1}},
		"/patch/note":         {"patch": M{"note": "\x00"}},
		"/edited/lines":       {"edited": M{"currency": "USD"}},
		"/resolutions/~1note": {"patch": M{}, "resolutions": M{"/note": "mine"}},
		"/dryrun":             {"patch": M{"note": "a"}, "dryrun": true},
	} {
		sc.merge(body).Want(422, "invalid").Has("errors.*.path", []string{path})
	}
	sc.current().Has("version", 1)
}

func TestAMergeMustPassEveryRule(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	newOrder(t, s, M{"reference": "taken"})
	sc := newOrder(t, s)
	sc.theirs(lines(line(mugID)))
	for code, patch := range map[string]M{"rule_violation": {"discount": 1500}, "duplicate": {"reference": "taken"}} {
		sc.a.Patch(sc.path, patch, sc.loaded()).Want(412).Has("conflicts", []M{}).Has("mergeable", false)
		sc.merge(M{"patch": patch, "dry_run": true}).Want(409, code)
		sc.merge(M{"patch": patch}).Want(409, code)
	}
	sc.current().Has("version", 2)
}

func TestConcurrentMergesKeepEveryEdit(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	sc, clients := newOrder(t, s), onTwoServers(s)
	apitest.Together(t, 20, func(i int) *apitest.Response {
		patch := M{"metadata": M{string(rune('a' + i)): "set"}}
		return clients[i%2].Post(sc.path+"/merge", M{"base_etag": sc.base.ETag(), "patch": patch}).Want(200)
	})
	if kept := apitest.At[M](sc.current().Has("version", 21), "metadata"); len(kept) != 20 {
		t.Errorf("only %v were kept", kept)
	}
}

func TestADeletedOrderIsNotRevived(t *testing.T) {
	t.Parallel()
	sc := newOrder(t, apitest.Start(t))
	sc.b.Delete(sc.path, sc.loaded()).Want(204)
	sc.merge(M{"edited": sc.base.Object()}).Want(410, "deleted").Has("modified_by", "clerk-b")
	sc.a.Post(sc.path+mug+"/adjustments", M{"delta": 1}, apitest.Key("k")).Want(410, "deleted")
	sc.a.Get(sc.path).Want(410)
}

func TestCustomersMergeAlike(t *testing.T) {
	t.Parallel()
	home, work := M{"id": mugID, "city": "Leeds"}, M{"id": potID, "city": "York"}
	sc := newScene(t, apitest.Start(t), "/customers", M{"name": "Old", "addresses": []M{home}})
	sc.theirs(M{"name": "New", "addresses": []M{{"id": mugID, "city": "Hull"}}})

	sc.merge(M{"patch": M{"tax_rate_ppm": 5, "addresses": []M{home, work}}}).Want(200).
		Has("name", "New").Has("tax_rate_ppm", 5).Has("addresses.*.city", []string{"Hull", "York"})
	patch := M{"addresses": []M{{"id": mugID, "city": "Leeds", "line1": "1 Quay"}}}
	sc.merge(M{"patch": patch}).Want(409, "merge_conflict").Has("conflicts.*.path", []string{"/addresses/" + mugID})
	sc.merge(M{"patch": patch, "resolutions": M{"/addresses/" + mugID: "yours"}}, sc.fresh()).Want(200).
		Has("addresses.*.city", []string{"Leeds", "York"})
}
