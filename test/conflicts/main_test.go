// Package conflicts_test checks that a conflict costs nobody their work:
// explained 412s, merges, additive writes and safe retries.
package conflicts_test

import (
	"maps"
	"os"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

type M = apitest.M

// Every scene's order starts with these two lines.
const (
	mugID = "00000000-0000-4000-8000-000000000001"
	potID = "00000000-0000-4000-8000-000000000002"
	mug   = "/lines/" + mugID
	pot   = "/lines/" + potID
)

func line(id string, changes ...M) M {
	l := M{"id": id, "sku": "A-1", "name": "Mug", "quantity": 2, "unit_price": 500}
	for _, members := range changes {
		maps.Copy(l, members)
	}
	return l
}

func lines(items ...M) M { return M{"lines": items} }

// onMug is the patch that changes the first line and keeps the second.
func onMug(changes M) M { return lines(line(mugID, changes), line(potID)) }

// scene is an aggregate that clerk-a loaded as base, and clerk-b then changes.
type scene struct {
	a, b *apitest.Client
	base *apitest.Response
	path string
}

func newScene(t testing.TB, s *apitest.Server, collection string, body M) *scene {
	t.Helper()
	sc := &scene{a: s.As("clerk-a").For(t), b: s.As("clerk-b").For(t)}
	sc.base = sc.a.Post(collection, body).Want(201)
	sc.path = sc.base.Location()
	return sc
}

func newOrder(t testing.TB, s *apitest.Server, more ...M) *scene {
	t.Helper()
	return newScene(t, s, "/orders", apitest.Order(0, append([]M{onMug(nil)}, more...)...))
}

func (sc *scene) loaded() apitest.Option { return apitest.IfMatch(sc.base.ETag()) }

func (sc *scene) current() *apitest.Response { return sc.a.Get(sc.path).Want(200) }

func (sc *scene) fresh() apitest.Option { return apitest.IfMatch(sc.current().ETag()) }

// theirs has clerk-b patch the current version.
func (sc *scene) theirs(patch M) *apitest.Response {
	return sc.b.Patch(sc.path, patch, sc.fresh()).Want(200)
}

// merge has clerk-a merge from the base.
func (sc *scene) merge(members M, options ...apitest.Option) *apitest.Response {
	body := M{"base_etag": sc.base.ETag()}
	maps.Copy(body, members)
	return sc.a.Post(sc.path+"/merge", body, options...)
}

func TestManual(t *testing.T) {
	t.Parallel()
	apitest.Start(t).RunPage("docs/conflicts.md")
}
