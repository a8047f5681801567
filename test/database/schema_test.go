package database_test

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestTheSameTablesAreUsedWhenTheSearchPathChanges(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*apitest.Env){
		"a schema named like the role": func(e *apitest.Env) { e.Exec("CREATE SCHEMA AUTHORIZATION CURRENT_USER") },
		"and tables named like ours": func(e *apitest.Env) {
			e.Exec(`CREATE SCHEMA AUTHORIZATION CURRENT_USER
				CREATE TABLE orders (id int) CREATE TABLE api_keys (id int) CREATE TABLE goose_db_version (version_id bigint)`)
		},
		"a path without our schema": func(e *apitest.Env) {
			e.Exec("CREATE SCHEMA other CREATE VIEW orderlock_drift AS TABLE public.orderlock_drift")
			e.SetDefaults("search_path = other")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			running := apitest.Start(t)
			order := running.As("clerk-a").Post("/orders", apitest.Order(1)).Want(201)
			change(running.Env)
			dropConnections(t, running)

			for _, s := range []*apitest.Server{running, running.Serve()} {
				s.Anonymous().Get("/readyz").Want(200)
				s.As("clerk-b").Get(order.Location()).Want(200)
				s.As("clerk-b").Post("/orders", apitest.Order(1)).Want(201)
			}
			wantCount(t, running.Env, 3, "public.orders")
			wantCount(t, running.Env, 1, "pg_tables WHERE tablename = 'revisions'")
		})
	}
}

func TestInstallationsInSchemasOfTheirOwn(t *testing.T) {
	t.Parallel()
	e := apitest.New(t)
	e.Exec(`CREATE SCHEMA "Shop's v1.0"`)
	shop := apitest.On(t, withQuery(e.DatabaseURL, "search_path=%22Shop's%20v1.0%22"))
	shop.Serve().As("clerk-a").Post("/orders", apitest.Order(1)).Want(201)
	shop.Exec("UPDATE orders SET note = 'by a script'")
	shop.Serve().As("clerk-a").Get("/orders/1").Want(200).Has("version", 2)
	wantCount(t, e, 0, "public.orders")
}

func TestAnotherProgramsMigrationsAreNotTakenForOurs(t *testing.T) {
	t.Parallel()
	e := apitest.On(t, testdb.Empty(t))
	e.Exec(`CREATE TABLE goose_db_version AS
		SELECT n AS id, n::bigint AS version_id, true AS is_applied, now()::timestamp AS tstamp FROM generate_series(0, 99) n`)
	wantNoStart(t, e.DatabaseURL, "another program's")
	e.Exec("DROP TABLE goose_db_version")
	e.Run("migrate")
}
