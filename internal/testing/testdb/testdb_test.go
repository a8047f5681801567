package testdb_test

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func TestParallelTestsGetDatabasesOfTheirOwn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name     string
		create   func(testing.TB) string
		migrated bool
	}{
		{"empty", testdb.Empty, false},
		{"migrated", testdb.Migrated, true},
		{"migrated again", testdb.Migrated, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			conn := connect(t, c.create(t))
			if _, err := conn.Exec(t.Context(), "CREATE TABLE only_mine ()"); err != nil {
				t.Fatal(err)
			}
			var migrated bool
			err := conn.QueryRow(t.Context(), "SELECT to_regclass('orders') IS NOT NULL").Scan(&migrated)
			if err != nil || migrated != c.migrated {
				t.Errorf("has the schema = %v, %v; want %v", migrated, err, c.migrated)
			}
		})
	}
}

func TestDatabaseIsDroppedDespiteOpenConnections(t *testing.T) {
	t.Parallel()
	var url string
	t.Run("user", func(inner *testing.T) {
		url = testdb.Empty(inner)
		connect(t, url)
	})
	const noSuchDatabase = "3D000"
	_, err := pgx.Connect(t.Context(), url)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); !ok || pgErr.Code != noSuchDatabase {
		t.Errorf("connecting after the test gave %v, want SQLSTATE %s", err, noSuchDatabase)
	}
}
