//go:build deploy

package deploy

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/pgcluster"
)

// extendedServer serves a database to which its owner has added columns, a table and a trigger.
func extendedServer(t *testing.T, c *pgcluster.Cluster) *apitest.Server {
	t.Helper()
	s := apitest.On(t, c.URL()).Serve()
	s.Exec(`ALTER TABLE order_lines ADD bin text NOT NULL DEFAULT 'none', ADD total numeric GENERATED ALWAYS AS (quantity * unit_price / 100.0) STORED;
		CREATE TABLE picks (order_id bigint, line_id uuid PRIMARY KEY, FOREIGN KEY (order_id, line_id) REFERENCES order_lines ON DELETE CASCADE);
		CREATE FUNCTION charge_shipping() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.shipping := 499; RETURN NEW; END $$;
		CREATE TRIGGER charge_shipping BEFORE UPDATE ON orders FOR EACH ROW
		WHEN (OLD.status = 'draft' AND NEW.status = 'confirmed') EXECUTE FUNCTION charge_shipping()`)
	return s
}

// trade makes each kind of change, through the API and in SQL. It returns an order that has no lease.
func trade(s *apitest.Server) *apitest.Response {
	a := s.As("clerk-a")
	customer := a.Post("/customers", M{"name": "Shop", "addresses": []M{{"city": "Oslo"}}}).Want(201)
	create := func() *apitest.Response {
		return a.Post("/orders", apitest.Order(2, M{"customer_id": customer.Int("id")})).Want(201)
	}
	order, leased, deleted, purged := create(), create(), create(), create()
	a.Patch(order.Location(), M{"status": "confirmed"}, apitest.IfMatch(order.ETag()), apitest.Key(order.Location())).Want(200)
	a.Post(leased.Location()+"/leases", M{"ttl_seconds": 3600}).Want(201)
	a.Delete(deleted.Location(), apitest.IfMatch(deleted.ETag())).Want(204)
	s.Exec("DELETE FROM orders WHERE id = $1", purged.Int("id"))
	s.Exec(fmt.Sprintf(`UPDATE order_lines SET quantity = 3, bin = 'B-7' WHERE order_id = %[1]d;
		INSERT INTO payments (order_id, kind, amount) VALUES (%[1]d, 'charge', 100);
		INSERT INTO picks SELECT order_id, id FROM order_lines WHERE order_id = %[1]d;
		INSERT INTO orders (currency) VALUES ('EUR'); UPDATE customer_addresses SET city = city || '!'`, order.Int("id")))
	s.Exec("SET LOCAL session_replication_role = replica; UPDATE orders SET note = 'bulk' WHERE currency = 'EUR'")
	return order
}

// contents returns the rows of every table as text, by the table's name.
func contents(e *apitest.Env) map[string]string {
	tables := map[string]string{}
	for _, name := range apitest.Scalar[[]string](e, "SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = 'public'") {
		tables[name] = apitest.Scalar[string](e, `SELECT coalesce(string_agg(t::text, E'\n' ORDER BY t::text), '') FROM `+pgx.Identifier{name}.Sanitize()+" t")
	}
	return tables
}

func wantContents(t *testing.T, e *apitest.Env, want map[string]string) {
	t.Helper()
	got := contents(e)
	for table, rows := range want {
		if got[table] != rows {
			t.Errorf("%s holds\n%s\nwant\n%s", table, got[table], rows)
		}
	}
}

func TestALogicalReplicaMakesNoVersionsOfItsOwn(t *testing.T) {
	t.Parallel()
	source, target := pgcluster.New(t, "wal_level = logical"), pgcluster.New(t)
	primary := extendedServer(t, source)
	primary.Exec("CREATE TABLE finished (id integer PRIMARY KEY)")
	trade(primary)

	schema := filepath.Join(t.TempDir(), "schema.sql")
	run(t, "", filepath.Join(source.Bin(), "pg_dump"), "--schema-only", "--file", schema, source.Primary().URL())
	run(t, "", filepath.Join(target.Bin(), "psql"), "-X", "-v", "ON_ERROR_STOP=1", "--file", schema, target.Primary().URL())
	replica := apitest.On(t, target.URL())
	primary.Exec("CREATE PUBLICATION everything FOR ALL TABLES")
	replica.Exec("CREATE SUBSCRIPTION everything CONNECTION '" + source.Primary().URL() + "' PUBLICATION everything")
	apitest.Eventually(t, "the initial copy", func() bool {
		return apitest.Scalar[bool](replica, "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel")
	})

	trade(primary)
	cursorNow(primary.As("clerk-a"))
	primary.Stop()
	// Transactions are applied in order, so this row arrives after all the others.
	primary.Exec("INSERT INTO finished VALUES (1)")
	apitest.Eventually(t, "the replica to catch up", func() bool { return apitest.Scalar[bool](replica, "SELECT EXISTS (SELECT FROM finished)") })
	wantContents(t, replica, contents(primary.Env))
}

func TestAnExtendedDatabaseIsRestoredWithoutPrivileges(t *testing.T) {
	t.Parallel()
	c := pgcluster.New(t)
	original := extendedServer(t, c)
	order, token := trade(original), original.Token("clerk-a", "writer")
	original.Stop()
	original.Exec("CREATE ROLE guest; CREATE ROLE stock")

	dump, url := filepath.Join(t.TempDir(), "dump"), ordinaryDatabase(t, c)
	run(t, "", filepath.Join(c.Bin(), "pg_dump"), "--format=custom", "--file", dump, c.Primary().URL())
	run(t, "", filepath.Join(c.Bin(), "pg_restore"), "--no-owner", "--no-privileges", "--exit-on-error", "--dbname", url, dump)
	original.Exec("GRANT guest, stock TO shop")
	restored := apitest.On(t, url)
	want := contents(original.Env)
	wantContents(t, restored, want)

	// No server has run yet, so none can have revoked what the restore left open.
	borrowTriggers(t, restored)
	wantContents(t, restored, want)

	a := restored.Serve().Bearer(token)
	before := a.Get(order.Location()).Want(200).Has("shipping", 499)
	restored.Exec("GRANT SELECT, UPDATE ON order_lines TO stock")
	for i, role := range []string{"shop", "stock"} {
		restored.Exec(fmt.Sprintf("SET LOCAL ROLE %s; UPDATE order_lines SET quantity = %d WHERE order_id = %d", role, 7+i, order.Int("id")))
		note(a, order.Location(), before.ETag(), "stale").Want(412, "version_conflict").
			Has("current_version", before.Int("version")+int64(i)+1).Has("modified_by", "sql:"+role).Has("current.lines.0.quantity", 7+i)
	}
}

// definerTriggers describes each trigger whose function is SECURITY DEFINER,
// with the SQL that copies it to a temporary table of the same name and columns.
const definerTriggers = `SELECT c.relname::text,
		(SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
			FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
		(SELECT string_agg(format('%I = %1$I || ''x''', attname), ', ')
			FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND atttypid = 'text'::regtype),
		replace(pg_get_triggerdef(t.oid), ' ON public.', ' ON pg_temp.')
	FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid JOIN pg_class c ON c.oid = t.tgrelid
	WHERE p.prosecdef`

// borrowTriggers has the role guest put each such trigger on a copy of its table, and write to the copy.
func borrowTriggers(t *testing.T, e *apitest.Env) {
	t.Helper()
	conn := e.Conn()
	rows, _ := conn.Query(t.Context(), definerTriggers)
	triggers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Table, Columns, Changes, Create string }])
	if err != nil || len(triggers) == 0 {
		t.Fatalf("found %d triggers: %v", len(triggers), err)
	}
	for _, trigger := range triggers {
		// A leased order would refuse the whole statement, and so hide what the others let through.
		copied := apitest.Scalar[string](e, fmt.Sprintf(`SELECT quote_literal(coalesce(jsonb_agg(r), '[]')) FROM (SELECT to_jsonb(t) r FROM %s t) copied
			WHERE coalesce(r ->> 'order_id', r ->> 'id', '') NOT IN (SELECT resource_id::text FROM leases)`, trigger.Table))
		table := "pg_temp." + trigger.Table
		insert := fmt.Sprintf("INSERT INTO %[1]s SELECT * FROM jsonb_populate_recordset(NULL::%[1]s, %[2]s)", table, copied)
		for _, write := range []string{insert, "UPDATE " + table + " SET " + trigger.Changes, "DELETE FROM " + table} {
			if _, err := conn.Exec(t.Context(), fmt.Sprintf("SET ROLE guest; DISCARD TEMP; CREATE TABLE %s (%s); %s", table, trigger.Columns, insert)); err != nil {
				t.Fatal(err)
			}
			// The attempt may be refused or ignored. The caller checks that it changed nothing.
			if _, err := conn.Exec(t.Context(), trigger.Create+"; "+write); err != nil {
				t.Logf("%.60s: %v", trigger.Create, err)
			}
		}
	}
}
