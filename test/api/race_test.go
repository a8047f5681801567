package api_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestOneOfFiftyWritersWins(t *testing.T) {
	t.Parallel()
	apitest.EachIsolation(t, func(t *testing.T, level string) {
		t.Helper()
		s, a := start(t, apitest.Isolation(level))
		clerks := []*apitest.Client{a, s.Serve(apitest.Isolation(level)).As("clerk-b")}
		for range 5 {
			order := create(a)
			answers := apitest.Together(t, 50, func(i int) *apitest.Response {
				return clerks[i%2].Patch(order.Location(), M{"note": fmt.Sprint(i)}, at(order))
			})
			if got := apitest.Tally(answers); !maps.Equal(got, map[int]int{200: 1, 412: 49}) {
				t.Fatalf("statuses: %v", got)
			}
			winner := answers[slices.IndexFunc(answers, func(r *apitest.Response) bool { return r.Status == 200 })]
			for _, r := range answers {
				if r != winner {
					r.Want(412, "version_conflict").Has("current", winner.Object()).Has("modified_by", winner.Str("modified_by"))
				}
			}
			a.Get(order.Location()+"/revisions").Has("items.*.version", []int{1, 2})
		}
	})
}

// The first server remembers version 1, so only its UPDATE can find that out of date.
func TestTheUpdateItselfChecksTheVersion(t *testing.T) {
	s, a := start(t)
	b := s.Serve().As("clerk-b")
	for _, made := range []*apitest.Response{create(a), a.Post("/customers", M{"name": "Acme"}).Want(201)} {
		b.Patch(made.Location(), `{"metadata":{"by":"b"}}`, at(made)).Want(200)
		a.Patch(made.Location(), `{"metadata":{"by":"a"}}`, at(made)).Want(412, "version_conflict").Has("current.metadata.by", "b")
	}
}

func TestRealSerializationFailureIs412(t *testing.T) {
	t.Parallel()
	for _, level := range []string{"repeatable-read", "serializable"} {
		t.Run(level, func(t *testing.T) {
			s, a := start(t, apitest.Isolation(level), apitest.Debug())
			// A wait can time out just before the commit, and then no snapshot is out of date.
			apitest.Eventually(t, "PostgreSQL to raise 40001", func() bool {
				order := create(a)
				script := s.Hold("SET LOCAL orderlock.actor = 'import'")
				script.Exec("UPDATE orders SET note = 'first' WHERE id = $1", order.Int("id"))
				write := apitest.Go(t, func() *apitest.Response { return a.Patch(order.Location(), M{"note": "second"}, at(order)) })
				s.WaitBlocked(1)
				script.Commit()
				refused := write.Wait().Want(412, "version_conflict").Has("modified_by", "import").Has("current.note", "first")
				s.WaitLog("request", "request_id", refused.Str("request_id"))
				return len(s.Log.Find("retrying", "sqlstate", "40001")) > 0
			})
		})
	}
}

func TestPersistentSerializationFailureSaysToResend(t *testing.T) {
	s, a := start(t, apitest.Isolation("serializable"))
	order := create(a)
	s.Exec(`CREATE FUNCTION always_abort() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE serialization_failure; END';
		CREATE TRIGGER always_abort BEFORE UPDATE ON orders EXECUTE FUNCTION always_abort()`)
	a.Patch(order.Location(), M{"note": "x"}, at(order)).Want(412, "serialization_failure")
	unchanged(a, order)
	s.Exec("DROP TRIGGER always_abort ON orders")
	a.Patch(order.Location(), M{"note": "x"}, at(order)).Want(200).Has("version", 2)
}

func TestACrowdOnOneLockedOrderLeavesOthersAlone(t *testing.T) {
	s, a := start(t)
	locked, other := create(a), create(a)
	lock := s.Hold("SELECT FROM orders WHERE id = 1 FOR UPDATE")
	crowd := apitest.Go(t, func() []*apitest.Response {
		return apitest.Together(t, 60, func(i int) *apitest.Response { // three times the pool
			return a.Patch(locked.Location(), M{"note": fmt.Sprint(i)}, at(locked))
		})
	})
	s.WaitBlocked(1)
	for i := range 10 {
		other = a.Patch("/orders/2", M{"note": fmt.Sprint(i)}, at(other)).Want(200)
	}
	lock.Rollback()
	if got := apitest.Tally(crowd.Wait()); !maps.Equal(got, map[int]int{200: 1, 412: 59}) {
		t.Errorf("statuses: %v", got)
	}
}
