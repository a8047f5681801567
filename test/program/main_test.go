// Package program tests Orderlock as a process: as a newcomer meets it, with no
// database of their own, and as an operator does, under load and at shutdown.
package program

import (
	"os"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

type M = apitest.M

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
