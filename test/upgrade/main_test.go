// Package upgrade shows that stored data survives a migration, and that a server
// keeps off a schema that is newer than it knows.
//
// The released build made the files in testdata. To make them again, with the
// server and the pg_dump of PostgreSQL 15, whose dumps every later version loads:
//
//	go test -tags record -run TestRecord ./test/upgrade
package upgrade

import (
	"os"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

type M = apitest.M

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
