package apitest

import (
	"net/url"

	"github.com/orderlock/orderlock/internal/testing/testdb"
)

// Backup returns a copy of the database, with the same keys. Nobody may be
// connected to the original.
func (e *Env) Backup() *Env {
	e.t.Helper()
	target := testdb.Empty(e.t)
	name := func(address string) string {
		u, err := url.Parse(address)
		must(e.t, err)
		return u.Path[1:]
	}
	bystander := New(e.t)
	bystander.Exec("DROP DATABASE " + name(target))
	bystander.Exec("CREATE DATABASE " + name(target) + " TEMPLATE " + name(e.DatabaseURL))
	return On(e.t, target)
}
