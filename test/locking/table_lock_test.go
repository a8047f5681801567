package locking_test

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// Preparing a statement takes its table's lock too. A new server has prepared no UPDATE.
func TestAFirstWriteGivesUpItsSharedCommitAtATableLock(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Debug())
	clerk := s.As("clerk-a")
	order := clerk.Post("/orders", apitest.Order(1)).Want(201)

	script := s.Hold("LOCK orders IN SHARE MODE")
	written := apitest.Go(t, func() *apitest.Response {
		return clerk.Patch(order.Location(), apitest.M{"note": "x"}, apitest.IfMatch("1"))
	})
	if state := s.WaitLog("retrying").String("sqlstate"); state != "55P03" {
		t.Errorf("the write is retried after %s, want the lock timeout 55P03", state)
	}
	script.Rollback()
	written.Wait().Want(200).Has("version", 2)
}
