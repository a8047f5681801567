package history_test

import (
	"testing"

	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// personalRows counts the rows that hold personal data, and the revisions.
func personalRows(s *apitest.Server) string {
	return apitest.Scalar[string](s.Env, `SELECT format('%s customers, %s orders, %s of %s revisions',
		(SELECT count(*) FROM customers c WHERE strpos(c::text, $1) > 0), (SELECT count(*) FROM orders o WHERE strpos(o::text, $1) > 0),
		(SELECT count(*) FROM revisions r WHERE strpos(r::text, $1) > 0), (SELECT count(*) FROM revisions))`, secret)
}

func wantPersonalRows(t *testing.T, s *apitest.Server, want string) {
	t.Helper()
	if got := personalRows(s); got != want {
		t.Errorf("personal data is in %s, want %s", got, want)
	}
}

func TestARefusedErasureChangesNothing(t *testing.T) {
	s := start(t)
	admin, clerk := s.Admin(), s.As("clerk-a")
	customer := newCustomer(admin, secret)
	order := newOrder(admin, personal(secret), M{"customer_id": customer.id()})
	for _, r := range []record{customer, order} {
		erasure, stale := r.path+"/erasure", r.get().ETag()
		r.patch(M{"tax_rate_ppm": 1})
		r.as(clerk).erase().Want(403, "forbidden")
		admin.Post(erasure, nil).Want(428)
		admin.Post(erasure, nil, apitest.IfMatch("*")).Want(428)
		admin.Post(erasure, nil, apitest.IfMatch(stale)).Want(412, "version_conflict").Has("mergeable", false)
		r.write("POST", "/erasure", M{"dry_run": true}).Want(422)
		admin.Post(r.path+"0/erasure", nil).Want(404)
		admin.Post(r.path+"0/erasure", nil, apitest.IfMatch(`"1"`)).Want(404)

		lease := clerk.Post(r.path+"/leases", nil).Want(201)
		r.erase().Want(423, "locked")
		customer.erase().Want(423, "locked")
		clerk.Delete(lease.Location()).Want(204)
	}
	wantPersonalRows(t, s, "1 customers, 1 orders, 2 of 4 revisions")

	lease := admin.Post(customer.path+"/leases", nil).Want(201)
	holder := admin.With(apitest.IfMatch(`"2"`), apitest.LeaseToken(lease.Str("token")), apitest.Key("erase"))
	erased := holder.Post(customer.path+"/erasure", nil).Want(200)
	holder.Post(customer.path+"/erasure", nil).Want(200).Has("", erased.Get(""))
	wantPersonalRows(t, s, "0 customers, 0 orders, 0 of 6 revisions")
}

func TestAnErasureThatIsKilledMidwayIsUndone(t *testing.T) {
	s := start(t)
	customer := newCustomer(s.Admin(), secret)
	s.Exec("INSERT INTO orders (currency, customer_id, note) SELECT 'EUR', 1, $1 FROM generate_series(1, 600)", secret)
	last := record{customer.client, "/orders/600"}
	before := last.get()
	// The erasure sleeps as it rewrites the last order's revision, when it has done the most.
	s.Exec(`CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); RETURN NEW; END';
		CREATE TRIGGER stall AFTER UPDATE ON revisions FOR EACH ROW
		WHEN (NEW.id = 600 AND strpos(OLD::text, '` + secret + `') > 0 AND strpos(NEW::text, '` + secret + `') = 0) EXECUTE FUNCTION stall()`)
	erasure := apitest.Go(t, customer.erase)
	apitest.Eventually(t, "the erasure to reach the last order", func() bool {
		return erasure.Done() || 0 < apitest.Scalar[int](s.Env, `SELECT count(pg_terminate_backend(pid, 10000)) FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event = 'PgSleep'`)
	})
	erasure.Wait().Want(503)
	wantPersonalRows(t, s, "1 customers, 600 orders, 601 of 601 revisions")
	customer.get().Has("version", 1)
	last.get().Has("", before.Get(""))

	s.Exec("DROP FUNCTION stall CASCADE")
	customer.erase().Want(200)
	wantPersonalRows(t, s, "0 customers, 0 orders, 0 of 1202 revisions")
}

// At this level, a snapshot from before the wait would miss the write.
func TestAnErasureCoversAWriteThatItHadToWaitFor(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Isolation("repeatable-read"))
	customer := newCustomer(s.Admin(), secret)
	newOrder(customer.client, M{"customer_id": customer.id()})
	script := s.Hold("UPDATE orders SET note = $1", secret)
	erasure := apitest.Go(t, customer.erase)
	s.WaitBlocked(1)
	script.Commit()
	erasure.Wait().Want(200)
	wantPersonalRows(t, s, "0 customers, 0 orders, 0 of 5 revisions")
}

func TestAnErasureThatATriggerDefeatsIsRefused(t *testing.T) {
	s := start(t)
	order := newOrder(s.Admin(), personal(secret))
	s.Exec(`CREATE FUNCTION keep_email() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.email := OLD.email; RETURN NEW; END';
		CREATE TRIGGER keep_email BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION keep_email()`)
	order.erase().Want(409, "rule_violation")
	wantPersonalRows(t, s, "0 customers, 1 orders, 1 of 1 revisions")
}

func TestScriptsStillCannotRewriteHistory(t *testing.T) {
	s := start(t)
	order := newOrder(s.Admin(), personal(secret))
	order.erase().Want(200)
	conn := s.Conn()
	for _, sql := range []string{
		"UPDATE revisions SET modified_by = 'other'", "UPDATE revisions SET paths = '[]'", "DELETE FROM revisions", "TRUNCATE revisions",
		"SET LOCAL session_replication_role = replica; UPDATE revisions SET modified_by = 'other'",
	} {
		if _, err := conn.Exec(t.Context(), sql); postgres.SQLState(err) != "23001" {
			t.Errorf("%s got %v, want 23001", sql, err)
		}
	}
	s.Exec("UPDATE orders SET shipping = 5")
	order.revisions("include=changes").Has("items.2.changes", []M{change("/shipping", 0, 5)})
}
