package conflicts_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

const replayed = "Idempotent-Replayed"

// keyed is a request to repeat. Each makes one revision.
type keyed struct {
	method, path string
	body         any
	status       int
	options      []apitest.Option
}

func (k keyed) send(c *apitest.Client, key string) *apitest.Response {
	return c.With(k.options...).Do(k.method, k.path, k.body, apitest.Key(key))
}

// keyedWrites puts marker into every write that has a body.
func keyedWrites(t *testing.T, s *apitest.Server, marker string) map[string]keyed {
	t.Helper()
	guarded := func(method, path string, body any, status int) keyed {
		sc := newOrder(t, s)
		return keyed{method, sc.path + path, body, status, []apitest.Option{sc.loaded()}}
	}
	merging := newOrder(t, s)
	return map[string]keyed{
		"create": {"POST", "/orders", M{"currency": "USD", "reference": marker}, 201, nil},
		"patch":  guarded("PATCH", "", M{"note": marker}, 200),
		"delete": guarded("DELETE", "", nil, 204),
		"pay":    guarded("POST", "/payments", M{"kind": "charge", "amount": 1, "method": marker}, 200),
		"add":    {"POST", newOrder(t, s).path + "/lines", M{"sku": marker, "quantity": 1, "unit_price": 1}, 200, nil},
		"adjust": {"POST", newOrder(t, s).path + mug + "/adjustments", M{"delta": 1}, 200, nil},
		"merge":  {"POST", merging.path + "/merge", M{"base_etag": merging.base.ETag(), "patch": M{"note": marker}}, 200, nil},
	}
}

func wantOneRevision(t *testing.T, s *apitest.Server, during func()) {
	t.Helper()
	const count = `SELECT count(*) FROM revisions`
	before := apitest.Scalar[int](s.Env, count)
	during()
	if made := apitest.Scalar[int](s.Env, count) - before; made != 1 {
		t.Errorf("%d revisions were made, want 1", made)
	}
}

func TestConcurrentRepeatsApplyOnce(t *testing.T) {
	t.Parallel()
	apitest.EachIsolation(t, func(t *testing.T, level string) {
		t.Helper()
		s := apitest.Start(t, apitest.Isolation(level))
		clients := onTwoServers(s, apitest.Isolation(level))
		for key, write := range keyedWrites(t, s, "once") {
			wantOneRevision(t, s, func() {
				answers := apitest.Together(t, 20, func(i int) *apitest.Response { return write.send(clients[i%2], key).Want(write.status) })
				first, replays := answers[0], 0
				for _, r := range answers {
					if !bytes.Equal(r.Body, first.Body) || r.ETag() != first.ETag() || r.Location() != first.Location() {
						t.Errorf("%v\nbut %v", first, r)
					}
					if r.Header.Get(replayed) == "true" {
						replays++
					}
				}
				if replays != 19 {
					t.Errorf("%s: %d of 20 answers are marked as replays", key, replays)
				}
			})
		}
	})
}

func TestARepeatSettlesACommitThatWasCutOff(t *testing.T) {
	t.Parallel()
	const marker = "cut-here"
	s := apitest.Start(t)
	proxy := s.Proxy()
	client := s.Serve(apitest.DatabaseURL(proxy.URL)).As("clerk-a")
	for key, write := range keyedWrites(t, s, marker) {
		wantOneRevision(t, s, func() {
			// These two send no text of their own, but their revisions' action and path do.
			proxy.CutAtCommit(cmp.Or(map[string]string{"delete": "deleted", "adjust": mug + "/quantity"}[key], marker))
			write.send(client, key).Want(503, "unavailable")
			if repeat := write.send(client, key).Want(write.status); repeat.Header.Get(replayed) != "true" {
				t.Errorf("not a replay: %v", repeat)
			}
		})
	}
}

func TestARepeatSettlesAWriteWhoseCallerHungUp(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	sc := newOrder(t, s)
	key, adjust := apitest.Key("k"), sc.path+mug+"/adjustments"
	held := s.Hold(`SELECT FROM orders FOR UPDATE`)
	ctx, hangUp := context.WithCancel(t.Context())
	first := apitest.Go(t, func() error {
		_, err := sc.a.Try(ctx, "POST", adjust, M{"delta": 1}, key)
		return err
	})
	s.WaitBlocked(1)
	hangUp()
	if first.Wait() == nil {
		t.Fatal("the first request was answered")
	}
	held.Rollback()
	sc.a.Post(adjust, M{"delta": 1}, key).Want(200).Has("lines.0.quantity", 3)
	sc.current().Has("version", 2)
}

func TestARepeatGetsTheFirstAnswerWhateverCameAfter(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	sc := newOrder(t, s)
	for n, note := range []string{"", "a"} { // a write that changes nothing, and one that does
		write := keyed{"PATCH", sc.path, M{"note": note}, 200, []apitest.Option{sc.fresh()}}
		first := write.send(sc.a, fmt.Sprint(n)).Want(200)
		sc.theirs(M{"note": "b"})
		write.send(sc.a, fmt.Sprint(n)).Want(200).Has("", first.Object())
	}
	sc.b.Delete(sc.path, sc.fresh()).Want(204)
	sc.a.Patch(sc.path, M{"note": "a"}, apitest.Key("1")).Want(200).Has("version", 3)
}

func TestAKeyBelongsToOneCallerAndOneRequest(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	sc, shop := newOrder(t, s), s.Delegate("shop")
	key, adjust := apitest.Key("k"), sc.path+mug+"/adjustments"
	callers := []*apitest.Client{sc.a, sc.b, shop, shop.With(apitest.OnBehalfOf("clerk-a")), shop.With(apitest.OnBehalfOf("clerk-b"))}
	for range 2 {
		for i, caller := range callers {
			caller.Post(adjust, M{"delta": 1}, key).Want(200).Has("lines.0.quantity", 3+i)
		}
	}
	sc.a.Post(adjust, M{"delta": 2}, key).Want(422, "idempotency_key_reused")
	sc.a.Post(sc.path+pot+"/adjustments", M{"delta": 1}, key).Want(422, "idempotency_key_reused")
	sc.a.Patch(sc.path, apitest.Order(0), sc.fresh(), apitest.Key("method")).Want(200)
	sc.a.Put(sc.path, apitest.Order(0), sc.fresh(), apitest.Key("method")).Want(422, "idempotency_key_reused")
}

func TestFailuresAndDryRunsLeaveTheKeyUnused(t *testing.T) {
	t.Parallel()
	sc := newOrder(t, apitest.Start(t))
	sc.theirs(M{"note": "b"})
	a := sc.a.With(apitest.Key("k"))
	a.Patch(sc.path, M{"shipping": 1}, sc.loaded()).Want(412)
	a.Patch(sc.path, M{"shipping": -1}, sc.fresh()).Want(422, "invalid")
	sc.merge(M{"patch": M{"shipping": 1}, "dry_run": true}, apitest.Key("k")).Want(200)
	a.Patch(sc.path, M{"shipping": 1}, sc.fresh()).Want(200).Has("version", 3)
}

func TestKeysArePrunedAfterADay(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	sc := newOrder(t, s)
	add := func(key string) *apitest.Response {
		return sc.a.Post(sc.path+mug+"/adjustments", M{"delta": 1}, apitest.Key(key)).Want(200)
	}
	add("old")
	s.Exec(`UPDATE idempotency_keys SET created_at = created_at - interval '10 minutes'`)
	add("recent")
	s.Exec(`UPDATE idempotency_keys SET created_at = created_at - interval '23 hours 55 minutes';
		INSERT INTO idempotency_keys -- more than one round of pruning takes
		SELECT int4send(n), '', '{}', now() - interval '2 days' FROM generate_series(1, 6000) n`)

	s.Serve() // a server prunes when it starts
	apitest.Eventually(t, "the old keys to go", func() bool {
		return apitest.Scalar[int](s.Env, `SELECT count(*) FROM idempotency_keys`) == 1
	})
	add("recent").Has("lines.0.quantity", 4)
	add("old").Has("lines.0.quantity", 5)
}

func TestAKeyMatchesTheSameRequestHoweverItIsSpelt(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	a := s.As("clerk-a")
	first := a.Post("/orders", `{"currency":"USD","note":"é/","metadata":{"a":"1","b":"2"},"shipping":5}`, apitest.Key("k")).Want(201)
	const respelt = `{ "shipping": 5.0, "metadata": {"b": "2", "a": "1"},` + "\r\n" + `"note": "\u00e9\/", "currency": "USD" }`

	rotated := s.Bearer(s.Run("keys", "create", "--name", "clerk-a", "--role", "writer"))
	s.Run("keys", "revoke", "1")
	rotated.Post("/orders", respelt, apitest.Key("k")).Want(201).Has("", first.Object())
	rotated.Post("/orders", respelt, apitest.Key(`"k"`)).Want(201).Has("", first.Object())
	rotated.Post("/orders", `{"currency":"USD"}`, apitest.Key(`"k"`)).Want(422, "idempotency_key_reused")
	rotated.Post("/orders", respelt, apitest.Key(`""`)).Want(400)
	rotated.Get("/orders").Has("items.*.id", []int{1})
}

// Schema 4 hashed the API key's own id, the key with its quotes, and the body's bytes.
func TestAReceiptOfSchema4StillReplays(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	s.Token("clerk-a", "writer")
	a := s.Bearer(s.Run("keys", "create", "--name", "clerk-a", "--role", "writer"))
	s.Exec("UPDATE api_keys SET of_schema_4 = true")
	const body = `{"note": "n", "currency": "USD"}`
	first := a.Post("/orders", body, apitest.Key("other")).Want(201)
	s.Exec(`UPDATE idempotency_keys SET scope = sha256(convert_to($1, 'UTF8')), fingerprint = sha256(convert_to($2, 'UTF8'))`,
		`2 "clerk-a" "\"k\""`, `POST "/orders" `+body)
	a.Post("/orders", body, apitest.Key(`"k"`)).Want(201).Has("", first.Object())
}
