//go:build deploy

package deploy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/pgcluster"
)

// The operations page takes one dump, and restores it twice.
func TestTheManualsBackupRestoresEverything(t *testing.T) {
	t.Parallel()
	pg18 := pg18Home(t)
	c := pgcluster.New(t)
	original := apitest.On(t, c.URL()).Serve()
	before := fill(original)
	// The first restore finds this role, and the second does not.
	original.Exec("CREATE ROLE importer; GRANT UPDATE ON orders TO importer")

	emptyURL, newDir := ordinaryDatabase(t, c), filepath.Join(pgcluster.Dir(t), "new")
	apitest.RunPageWith(t, "docs/operations.md", original.URL, "DATABASE_URL="+c.Primary().URL()+"&pool_max_conns=10&search_path=public",
		"EMPTY_URL="+emptyURL, "NEW_DIR="+newDir, "NEW_PG="+pg18, "PATH="+c.Bin()+":"+os.Getenv("PATH"))
	lostTag := note(original.As("clerk-a"), before.path, before.tag, "after the backup").Want(200).ETag()

	t.Run("into a database of an ordinary role", func(t *testing.T) {
		s := apitest.On(t, emptyURL).Serve()
		before.check(t, s, lostTag)
		if !apitest.Scalar[bool](s.Env, "SELECT has_table_privilege('importer', 'orders', 'UPDATE')") {
			t.Error("the script's role has lost its right")
		}
	})
	t.Run("into a private database on PostgreSQL 18", func(t *testing.T) {
		owner := apitest.New(t).Serve(apitest.DatabaseURL(""), apitest.Flags("--data-dir", newDir), apitest.Setenv("ORDERLOCK_PG_HOME", pg18))
		url, err := apitest.Command(t, "db-url", "--data-dir", newDir).Output()
		if err != nil {
			t.Fatal(err)
		}
		owner.Env = apitest.On(t, strings.TrimSpace(string(url)))
		if major := apitest.Scalar[int](owner.Env, "SELECT current_setting('server_version_num')::int / 10000"); major != 18 {
			t.Errorf("the private database runs PostgreSQL %d", major)
		}
		before.check(t, owner, lostTag)
	})
}

func TestAnOrdinaryOwnerCanMigrateAndServe(t *testing.T) {
	t.Parallel()
	apitest.On(t, ordinaryDatabase(t, pgcluster.New(t))).Serve().RunPage("docs/patterns.md")
}

// ordinaryDatabase returns the URL of an empty database, whose owner has no other privilege.
func ordinaryDatabase(t *testing.T, c *pgcluster.Cluster) string {
	t.Helper()
	for _, sql := range []string{"CREATE ROLE shop LOGIN PASSWORD '" + c.Password + "'", "CREATE DATABASE shop OWNER shop"} {
		run(t, "", filepath.Join(c.Bin(), "psql"), "-X", c.URL(), "-c", sql)
	}
	return fmt.Sprintf("postgres://shop:%s@%s/shop?sslmode=disable", c.Password, c.Primary().Addr())
}

// state is what a database held at its backup.
type state struct {
	token, cursor          string
	path, firstTag, tag    string
	leasedPath, leaseToken string
	answers                map[string]any // by the path that gave them
}

func fill(s *apitest.Server) state {
	a := s.As("clerk-a")
	customer := a.Post("/customers", M{"name": "Café 東京"}).Want(201)
	order := a.Post("/orders", apitest.Order(3, M{"customer_id": customer.Int("id"), "metadata": M{"channel": "web"}})).Want(201)
	leased, deleted := a.Post("/orders", apitest.Order(1)).Want(201), a.Post("/orders", apitest.Order(1)).Want(201)
	a.Delete(deleted.Location(), apitest.IfMatch(deleted.ETag())).Want(204)

	st := state{
		token: s.Token("clerk-a", "writer"), path: order.Location(), firstTag: order.ETag(),
		leasedPath: leased.Location(), answers: map[string]any{},
	}
	st.tag = note(a, st.path, st.firstTag, "keyed", apitest.Key("before")).Want(200).ETag()
	st.leaseToken = a.Post(st.leasedPath+"/leases", M{"ttl_seconds": 3600}).Want(201).Str("token")
	st.cursor = cursorNow(a)
	for _, path := range []string{
		customer.Location(), st.path, st.path + "/revisions", st.path + "/revisions/1", deleted.Location() + "/revisions",
		"/orders", "/leases", "/changes",
	} {
		st.answers[path] = a.Get(path).Want(200).Get("")
	}
	return st
}

func (st state) check(t *testing.T, s *apitest.Server, lostTag string) {
	t.Helper()
	if apitest.Scalar[bool](s.Env, "SELECT EXISTS (SELECT FROM pg_proc WHERE prosecdef AND has_function_privilege('public', oid, 'EXECUTE'))") {
		t.Error("the restore has opened a SECURITY DEFINER function to everyone")
	}
	a := s.Bearer(st.token)
	for path, answer := range st.answers {
		a.Get(path).Want(200).Has("", answer)
	}
	note(a, st.path, st.firstTag, "keyed", apitest.Key("before")).Want(200).Has("etag", st.tag)

	leased := a.Get(st.leasedPath).Want(200)
	note(a, st.leasedPath, leased.ETag(), "no token").Want(423, "locked")
	note(a, st.leasedPath, leased.ETag(), "token", apitest.LeaseToken(st.leaseToken)).Want(200)

	// The triggers give a script's change the number that the lost version had.
	s.Exec("UPDATE order_lines SET quantity = 7 WHERE order_id = $1", a.Get(st.path).Int("id"))
	a.Get(st.path).Want(200).Has("version", 3).Has("lines.0.quantity", 7)
	note(a, st.path, lostTag, "built on sand").Want(412)

	a.Post("/orders", apitest.Order(1)).Want(201)
	a.Get("/changes?after="+st.cursor).Want(200).Has("items.*.version", []int{2, 3, 1})
}
