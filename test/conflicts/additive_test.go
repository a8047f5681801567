package conflicts_test

import (
	"fmt"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// onTwoServers starts a second server, and returns clerk-a's client for each.
func onTwoServers(s *apitest.Server, options ...apitest.ServeOption) [2]*apitest.Client {
	return [2]*apitest.Client{s.As("clerk-a"), s.Serve(options...).As("clerk-a")}
}

func TestNoAdditionIsLostOnAHotLine(t *testing.T) {
	t.Parallel()
	apitest.EachIsolation(t, func(t *testing.T, level string) {
		t.Helper()
		const writers = 64
		each := 5
		if level == "read-committed" {
			each = 50
		}
		s := apitest.Start(t, apitest.Isolation(level))
		sc, clients := newOrder(t, s), onTwoServers(s, apitest.Isolation(level))
		apitest.Together(t, writers, func(i int) (last *apitest.Response) {
			for n := range each {
				last = clients[i%2].Post(sc.path+mug+"/adjustments", M{"delta": 1}, apitest.Key(fmt.Sprint(i, "-", n))).Want(200)
			}
			return last
		})
		sc.current().Has("lines.0.quantity", 2+writers*each).Has("version", 1+writers*each)
	})
}

func TestConcurrentlyAddedLinesAllArrive(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	sc, clients := newOrder(t, s), onTwoServers(s)
	apitest.Together(t, 30, func(i int) *apitest.Response {
		return clients[i%2].Post(sc.path+"/lines", M{"sku": "B", "quantity": 1, "unit_price": i + 1}, apitest.Key(fmt.Sprint(i))).Want(200)
	})
	sc.current().Has("totals.subtotal", 2000+30*31/2)
}

func TestOnlyAKeyedAdditionToADraftGoesWithoutATag(t *testing.T) {
	t.Parallel()
	sc := newOrder(t, apitest.Start(t))
	key := apitest.Key("k")
	additions := map[string]M{"/lines": line(jugID), mug + "/adjustments": {"delta": 1}}
	for path, body := range additions {
		sc.a.Post(sc.path+path, body).Want(428)
		sc.a.Post(sc.path+path, body, key, apitest.IfMatch("*")).Want(428)
	}
	sc.a.Post(sc.path+"/payments", M{"kind": "charge", "amount": 1}, key).Want(428)
	sc.a.Patch(sc.path+mug, M{"quantity": 1}, key).Want(428)
	sc.a.Post(sc.path+mug+"/adjustments", M{"delta": -2}, key).Want(422).Has("errors.0.path", "/delta")

	sc.theirs(status.patch)
	for path, body := range additions {
		sc.a.Post(sc.path+path, body, key).Want(428)
		sc.a.Post(sc.path+path, body, key, sc.loaded()).Want(412)
	}
	sc.current().Has("version", 2)
}

func TestAnAdditionThatWaitedSeesTheConfirmation(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	sc := newOrder(t, s)
	confirming := s.Hold(`UPDATE orders SET status = 'confirmed'`)
	adding := apitest.Go(t, func() *apitest.Response { return sc.a.Post(sc.path+"/lines", line(jugID), apitest.Key("k")) })
	s.WaitBlocked(1)
	confirming.Commit()
	adding.Wait().Want(428)
	sc.current().Has("lines.*.id", []string{mugID, potID})
}
