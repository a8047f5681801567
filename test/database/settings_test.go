package database_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestOddDefaultsChangeNothing(t *testing.T) {
	t.Parallel()
	e := apitest.On(t, testdb.Empty(t))
	e.SetDefaults(apitest.OddDefaults...)
	servers := apitest.Together(t, 2, func(int) *apitest.Server { return e.Serve() })
	servers[0].RunPage("docs/patterns.md")

	a, text := servers[1].As("clerk-a"), `Café 東京 \n ' NULL`
	order := a.Post("/orders", apitest.Order(1, M{"note": text})).Want(201)
	servers[0].As("clerk-a").Get(order.Location()).Want(200).Has("", order.Get(""))
	lease := a.Post(order.Location()+"/leases", M{"ttl_seconds": 600}).Want(201)
	note(servers[0].As("clerk-b"), order.Location(), order, "x").Want(423, "locked").Has("expires_at", lease.Str("expires_at"))
	wantCount(t, e, 1, `orders WHERE note = U&'Caf!00e9 !6771!4eac ' UESCAPE '!' || chr(92) || 'n '' NULL'`)
}

// The trigger reports the settings under which each kind of write runs.
func TestWritesOverrideDefaults(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{"off": "on", "local": "on", "remote_write": "on", "remote_apply": "remote_apply"} {
		t.Run(given, func(t *testing.T) {
			t.Parallel()
			e := apitest.New(t)
			e.Exec(`CREATE TABLE seen (source text, flush text, level text, idle text);
				CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
					INSERT INTO seen VALUES (TG_TABLE_NAME || TG_OP, current_setting('synchronous_commit'),
						current_setting('transaction_isolation'), current_setting('idle_session_timeout'));
					RETURN NULL;
				END $$;
				CREATE TRIGGER see AFTER INSERT OR UPDATE ON api_keys EXECUTE FUNCTION see();
				CREATE TRIGGER see AFTER INSERT ON orders EXECUTE FUNCTION see();
				CREATE TRIGGER see AFTER INSERT ON leases EXECUTE FUNCTION see()`)
			e.SetDefaults("synchronous_commit = "+given, "default_transaction_isolation = serializable", "idle_session_timeout = '1h'")
			a := e.Serve().As("clerk-a")
			a.Post(a.Post("/orders", apitest.Order(1)).Want(201).Location()+"/leases", M{}).Want(201)
			e.Run("keys", "revoke", "clerk-a")

			wantCount(t, e, 4, "(SELECT DISTINCT source FROM seen) sources")
			wantCount(t, e, 0, "seen WHERE (flush, level, idle) <> ('"+want+"', 'read committed', '0')")
		})
	}
}

func TestOnlyUTF8IsAccepted(t *testing.T) {
	t.Parallel()
	e := apitest.New(t)
	for _, encoding := range []string{"LATIN1", "SQL_ASCII", "EUC_JP"} {
		address, err := url.Parse(testdb.Empty(t))
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimPrefix(address.Path, "/")
		e.Exec("DROP DATABASE " + name)
		e.Exec("CREATE DATABASE " + name + " ENCODING '" + encoding + "' LOCALE 'C' TEMPLATE template0")
		wantNoStart(t, address.String(), "encoding is "+encoding)
	}
}

func TestAPostgreSQLWithoutICUIsRefusedByName(t *testing.T) {
	t.Parallel()
	address := testdb.Empty(t)
	conn, err := pgx.Connect(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), `DROP COLLATION "und-x-icu"`); err != nil {
		t.Fatal(err)
	}
	wantNoStart(t, address, "use a build with ICU")
}

func TestAStatementTimeoutSaysThatNothingWasWritten(t *testing.T) {
	t.Parallel()
	e := apitest.New(t)
	e.SetDefaults("statement_timeout = '500ms'")
	s := e.Serve()
	a := s.As("clerk-a")
	order := a.Post("/orders", apitest.Order(1)).Want(201)
	backends := apitest.Scalar[[]int](e, `SELECT array_agg(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND application_name = 'orderlock'`)

	row := e.Hold("SELECT FROM orders FOR UPDATE")
	wantDetail(t, note(a, order.Location(), order, "late").Want(423, "busy"), "Nothing was written")
	wantDetail(t, a.Post(order.Location()+"/leases", M{}).Want(423, "busy"), "Nothing was written")
	row.Exec("SET LOCAL statement_timeout = 0; LOCK orders")
	wantDetail(t, a.Get(order.Location()).Want(503, "unavailable"), "Nothing was written")
	row.Rollback()

	note(a, order.Location(), order, "in time").Want(200).Has("version", 2)
	if !apitest.Scalar[bool](e, "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE pid = ANY ($1))", backends) {
		t.Error("the pool was reset")
	}
}

// A second process waits for the first one's migration, which here waits for a lock.
func TestAMigrationOutlastsTheDatabasesTimeouts(t *testing.T) {
	t.Parallel()
	e := apitest.On(t, testdb.Empty(t))
	rival := e.Hold("CREATE TABLE customers ()")
	e.SetDefaults("statement_timeout = '500ms'", "lock_timeout = '1ms'")
	migrations := apitest.Go(t, func() []string { return apitest.Together(t, 2, func(int) string { return e.Run("migrate") }) })
	apitest.Eventually(t, "both to wait past the timeouts", func() bool {
		return migrations.Done() || apitest.Scalar[bool](e, `SELECT count(*) = 2 FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event_type = 'Lock' AND query_start < now() - interval '600ms'`)
	})
	rival.Rollback()
	migrations.Wait()
	wantCount(t, e, 0, "orders")
}

func TestAFailedMigrationLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	e := apitest.On(t, testdb.Empty(t))
	e.Exec("CREATE TABLE payments ()")
	wantNoStart(t, e.DatabaseURL, `"payments" already exists`)
	wantCount(t, e, 1, "pg_tables WHERE schemaname = 'public'")
	e.Exec("DROP TABLE payments")
	e.Run("migrate")
}

func TestAReadOnlyDatabaseIsNotReady(t *testing.T) {
	t.Parallel()
	e := apitest.New(t)
	writable := e.Serve()
	order := writable.As("clerk-a").Post("/orders", apitest.Order(1)).Want(201)
	e.SetDefaults("default_transaction_read_only = on")

	a := e.Serve().As("clerk-a")
	a.Get("/readyz").Want(503, "unavailable")
	a.Get(order.Location()).Want(200)
	for _, write := range []*apitest.Response{
		a.Post("/orders", apitest.Order(1)), note(a, order.Location(), order, "x"), a.Post(order.Location()+"/leases", M{}),
	} {
		wantDetail(t, write.Want(503, "unavailable"), "read-only. Nothing was written")
	}

	e.SetDefaults("default_transaction_read_only = off")
	apitest.Eventually(t, "a write", func() bool { return note(a, order.Location(), order, "x").Status == 200 })
	apitest.Eventually(t, "readiness", func() bool { return a.Get("/readyz").Status == 200 })
}
