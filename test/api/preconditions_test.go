package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestFormsOfIfMatch(t *testing.T) {
	_, a := start(t)
	for form, status := range map[string]int{
		`"TAG"`: 200, `W/"TAG"`: 200, `"TAG-gzip"`: 200, `W/"TAG-br"`: 200, `"TAG-zstd"`: 200, `TAG`: 200, `"1"`: 200,
		`""TAG""`: 200, `"\"TAG\""`: 200, `"TAG-deflate"`: 200,
		`"9.old", "TAG"`: 200, "\"9.old\"\n\"TAG\"": 200,
		`"2"`: 412, `"1.other"`: 412, `"foreign"`: 412, `*`: 428,
		``: 400, `""`: 400, `"TAG`: 400, `undefined`: 400, `*, "TAG"`: 400, `,`: 400,
	} {
		t.Run(form, func(t *testing.T) {
			a := a.For(t)
			order := create(a)
			lines := strings.Split(strings.ReplaceAll(form, "TAG", strings.Trim(order.ETag(), `"`)), "\n")
			a.Patch(order.Location(), M{"note": "x"}, apitest.IfMatch(lines...)).Want(status)
			if status != 200 {
				unchanged(a, order)
			}
		})
	}
}

func TestEveryTagThatIsShownWorks(t *testing.T) {
	_, a := start(t)
	last := create(a)
	path := last.Location()
	for i, tag := range []func() string{
		last.ETag,
		func() string { return last.ETag() },
		func() string { return last.Str("etag") },
		func() string { return a.Get(path).ETag() },
		func() string { return a.Get(path).Str("etag") },
		func() string { return a.Do("HEAD", path, nil).ETag() },
		func() string { return a.Get("/orders").Str("items.0.etag") },
		func() string { return a.Get(path + "/revisions?sort=desc").Str("items.0.etag") },
	} {
		last = a.Patch(path, M{"note": fmt.Sprint(i)}, apitest.IfMatch(tag())).Want(200).Has("version", i+2)
	}
	a.Get(path, apitest.IfNoneMatch(last.ETag())).Want(304)
	a.Get(path, apitest.IfNoneMatch(`"1.old"`)).Want(200)
}

func TestOneVersionCoversAllLines(t *testing.T) {
	s, a := start(t)
	order := create(a)
	first := s.As("clerk-b").Patch(order.Line(0), M{"quantity": 3}, at(order)).Want(200)
	a.Patch(order.Line(1), M{"quantity": 3}, at(order)).Want(412, "version_conflict").
		Has("modified_by", "clerk-b").Has("modified_at", first.Str("modified_at")).Has("current_etag", first.ETag())
}

func TestOldFormUnderANewTagIsRefused(t *testing.T) {
	_, a := start(t)
	order := create(a)
	newer := a.Patch(order.Location(), M{"note": "x"}, at(order)).Want(200)
	a.Put(order.Location(), order.Body, at(newer)).Want(412, "version_conflict")
	a.Patch(order.Location(), M{"version": 1}, at(newer)).Want(412, "version_conflict")
	a.Patch(order.Location(), M{"etag": order.ETag()}, at(newer)).Want(412, "version_conflict")
}

func TestChecksRunInOrder(t *testing.T) {
	s, a := start(t)
	order := create(a)
	path, invalid, stale := order.Location(), M{"shipping": -1}, apitest.IfMatch(`"9.old"`)
	s.Reader().Patch("/orders/99", invalid).Want(403)
	a.Patch("/orders/99", invalid).Want(404, "not_found")
	lease := s.As("clerk-b").Post(path+"/leases", nil).Want(201)
	a.Patch(path, invalid).Want(423, "locked")
	s.As("clerk-b").Delete(fmt.Sprint("/leases/", lease.Get("id"))).Want(204)
	a.Patch(path, invalid).Want(428, "precondition_required")
	a.Patch(path, invalid, stale).Want(412, "version_conflict")
	a.Patch(path, invalid, at(order)).Want(422, "invalid")

	a.Delete(path, stale).Want(412, "version_conflict")
	a.Delete(path, at(order), apitest.Key("once")).Want(204)
	a.Delete(path, at(order), apitest.Key("once")).Want(204)
	a.Patch(path, invalid).Want(410, "deleted")
	s.As("clerk-b").Put(path, order.Body, at(order)).Want(410, "deleted").Has("modified_by", "clerk-a")
	a.Get(path).Want(410, "deleted")
	a.Get(path+"/revisions").Has("items.*.action", []string{"created", "deleted"})
	a.Get(path+"/revisions/1").Has("", order.Object())
}

func TestNoPreconditionIsIgnored(t *testing.T) {
	s, a := start(t)
	for _, made := range []*apitest.Response{create(a), a.Post("/customers", M{"name": "Acme"}).Want(201)} {
		path, edit := made.Location(), M{"metadata": M{"k": "mine"}}
		now := s.As("clerk-b").Patch(path, M{"metadata": M{"k": "theirs"}}, at(made)).Want(200)

		for _, view := range []string{"", "/revisions", "/revisions/2", "/leases", "/lease-events"} {
			a.Get(path+view, at(made)).Want(412, "version_conflict").Has("current_etag", now.ETag()).Has("modified_by", "clerk-b")
			a.Do("HEAD", path+view, nil, at(made)).Want(412)
			a.Get(path+view, at(now)).Want(200)
			a.Get(path+view, apitest.IfMatch("*")).Want(200)
		}
		a.Get(path, at(made), apitest.IfNoneMatch(now.ETag())).Want(412)
		a.Post(path+"/leases", nil, at(made)).Want(412, "version_conflict").Has("changes.*.path", []string{"/metadata/k"})

		for _, held := range []string{"*", now.ETag()} {
			guarded := a.With(apitest.IfNoneMatch(held))
			guarded.Patch(path, edit, at(now)).Want(412, "version_conflict")
			guarded.Put(path, now.Object()).Want(412, "version_conflict")
			guarded.Delete(path, at(now)).Want(412, "version_conflict")
			guarded.Post(path+"/merge", M{"base_etag": now.ETag(), "patch": edit}).Want(412, "version_conflict")
			guarded.Post(path+"/leases", nil).Want(412, "version_conflict")
		}
		a.Get(path+"/lease-events").Has("items", []M{})
		now = a.Patch(path, edit, at(now), apitest.IfNoneMatch(made.ETag())).Want(200).Has("version", 3)
		a.Post(path+"/leases", nil, at(now)).Want(201)
	}

	stale := apitest.IfMatch(`"1"`)
	a.Post("/customers/1/statements", nil, stale).Want(412, "version_conflict")
	for _, refused := range []*apitest.Response{
		a.Post("/orders", apitest.Order(0), stale), a.Get("/orders", stale), a.Get("/changes", stale), a.Delete("/leases/1", stale),
		a.Post("/transactions", M{"writes": []M{}}, apitest.IfNoneMatch("*")),
		a.Post("/transactions", M{"writes": []M{{"method": "POST", "path": "/orders", "if_match": "1", "body": apitest.Order(0)}}}),
	} {
		refused.Want(400, "malformed_request")
	}
	a.Post("/orders", apitest.Order(0), apitest.IfNoneMatch("*")).Want(201).Has("id", 2)
}
