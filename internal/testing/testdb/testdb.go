// Package testdb gives each test a real PostgreSQL database of its own.
//
// A package that uses it declares
//
//	func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }
package testdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderlock/orderlock/db"
)

// Empty returns the URL of a new, empty database that is dropped when the test ends.
func Empty(t testing.TB) string {
	t.Helper()
	return clone(t, "template0")
}

// Migrated is like Empty, but the database has the current schema.
func Migrated(t testing.TB) string {
	t.Helper()
	name, err := template()
	if err != nil {
		t.Fatalf("prepare the template database: %v", err)
	}
	return clone(t, name)
}

// template is migrated once, because copying a database is quicker than migrating one.
var template = sync.OnceValues(func() (string, error) {
	name, address, err := create("template0")
	if err != nil {
		return "", err
	}
	atExit(func() error { return drop(name) })
	return name, db.Migrate(context.Background(), address, slog.New(slog.DiscardHandler))
})

func clone(t testing.TB, source string) string {
	t.Helper()
	name, address, err := create(source)
	if err != nil {
		t.Fatalf("create a test database: %v", err)
	}
	t.Cleanup(func() {
		if err := drop(name); err != nil {
			t.Errorf("drop the test database: %v", err)
		}
	})
	return address
}

// create picks a random name, so that many test runs can share one server.
func create(source string) (name, address string, err error) {
	base, err := server()
	if err != nil {
		return "", "", err
	}
	u, err := url.Parse(base)
	if err != nil || u.Scheme == "" {
		return "", "", errors.New("TEST_DATABASE_URL must be a postgres:// URL")
	}
	name = "orderlock_test_" + strings.ToLower(rand.Text())
	query := u.Query()
	query.Del("dbname") // It would override the path.
	u.Path, u.RawQuery = "/"+name, strings.ReplaceAll(query.Encode(), "+", "%20")
	return name, u.String(), execute(base, fmt.Sprintf("CREATE DATABASE %s TEMPLATE %s", name, source))
}

func drop(name string) error {
	base, err := server()
	if err != nil {
		return err
	}
	return execute(base, fmt.Sprintf("DROP DATABASE IF EXISTS %s WITH (FORCE)", name))
}

// execute takes no test's context, since that has ended by the time of cleanup.
func execute(address string, statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
