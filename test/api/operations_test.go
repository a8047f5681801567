package api_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestDatabaseOutage(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*apitest.Proxy){"down": (*apitest.Proxy).Refuse, "silent": (*apitest.Proxy).Stall} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := apitest.New(t)
			proxy := e.Proxy()
			a := e.Serve(apitest.DatabaseURL(proxy.URL)).As("clerk-a")
			order := create(a)
			fail(proxy)
			paths := []string{"/readyz", "/orders", order.Location()}
			apitest.Together(t, len(paths), func(i int) *apitest.Response { return a.Get(paths[i]).Want(503, "unavailable") })
			if name == "down" {
				a.Patch(order.Location(), M{"note": "x"}, at(order)).Want(503, "unavailable")
			}
			a.Get("/healthz").Want(200)
			proxy.Restore()
			apitest.Eventually(t, "recovery", func() bool { return a.Get(order.Location()).Status == 200 })
			a.Patch(order.Location(), M{"note": "x"}, at(order)).Want(200)
			a.Get("/readyz").Want(200)
		})
	}
}

func TestThreeServersStartOnAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	e := apitest.On(t, testdb.Empty(t))
	for _, s := range apitest.Together(t, 3, func(int) *apitest.Server { return e.Serve() }) {
		s.Anonymous().Get("/readyz").Want(200)
		create(s.As("clerk-a"))
	}
}

func TestShutdownFinishesABlockedWrite(t *testing.T) {
	s, a := start(t)
	order := create(a)
	lock := s.Hold("SELECT FROM orders FOR UPDATE")
	write := apitest.Go(t, func() *apitest.Response { return a.Patch(order.Location(), M{"note": "x"}, at(order)) })
	s.WaitBlocked(1)
	s.Terminate()
	s.WaitLog("shutting down")
	lock.Rollback()
	write.Wait().Want(200).Has("version", 2)
	s.Stop()
}

func TestMigrationsGoDownAndUp(t *testing.T) {
	s, a := start(t)
	create(a)
	s.Stop()
	conn, err := sql.Open("pgx", s.DatabaseURL)
	must(t, err)
	defer conn.Close()
	migrations, err := goose.NewProvider(goose.DialectPostgres, conn, os.DirFS(filepath.Join(apitest.Root(), "db", "migrations")))
	must(t, err)
	_, err = migrations.DownTo(t.Context(), 0)
	must(t, err)
	s.Run("migrate")
	create(s.Serve().As("clerk-b")).Has("id", 1)
}

func TestTagFromBeforeARestoreMatchesNothing(t *testing.T) {
	s, a := start(t)
	order := create(a)
	s.Stop()
	backup := s.Backup()
	lost := s.Serve().As("clerk-a").Patch(order.Location(), M{"note": "lost"}, at(order)).Want(200).Has("version", 2)

	b := backup.Serve().As("clerk-b")
	b.Patch(order.Location(), M{"note": "other"}, at(order)).Want(200).Has("version", 2)
	b.Patch(order.Location(), M{"note": "x"}, at(lost)).Want(412, "version_conflict").Has("mergeable", false)
	b.Get(order.Location(), apitest.IfNoneMatch(lost.ETag())).Want(200)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
