package postgres

import (
	"os"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

// Taking PostgreSQL for a pooler would break nothing, and so slow everything unnoticed.
func TestADirectConnectionKeepsItsPreparedStatements(t *testing.T) {
	d, err := Open(testdb.Empty(t))
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	var prepared int
	if err := d.pool.QueryRow(t.Context(), "SELECT count(*) FROM pg_prepared_statements").Scan(&prepared); err != nil || prepared == 0 {
		t.Errorf("the connection has %d prepared statements (%v), want this one at least", prepared, err)
	}
}
