package privatedb_test

import (
	"context"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/orderlock/orderlock/internal/privatedb"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestServerIsDurableAndPrivate(t *testing.T) {
	t.Parallel()
	dir := testdb.DataDir(t)
	ctx, cancel := context.WithCancel(t.Context())
	db, err := privatedb.Open(ctx, dir, quiet)
	cancel() // The server has to outlive it.
	check(t, err)
	defer db.Close()
	first := postmaster(dir)

	for setting, want := range map[string]string{
		"fsync": "on", "synchronous_commit": "on", "listen_addresses": "127.0.0.1", "unix_socket_directories": "",
		"shared_buffers": "256MB", "max_wal_size": "4GB", "max_connections": "300",
	} {
		if got := query(t, db.URL(), "SHOW "+setting); got != want {
			t.Errorf("%s = %q, want %q", setting, got, want)
		}
	}
	if got := query(t, db.URL(), "SELECT current_user || '/' || current_database()"); got != "orderlock/orderlock" {
		t.Errorf("role/database = %q", got)
	}
	wantMode(t, filepath.Join(dir, "postgres.json"), 0o600)

	config, err := pgx.ParseConfig(db.URL())
	check(t, err)
	config.Password = "postgres"
	_, err = pgx.ConnectConfig(t.Context(), config)
	wantError(t, err, "28P01")
	if postmaster(dir) != first {
		t.Error("the server ended with the context that opened it")
	}
}

func TestRestartKeepsDataAndAFreePort(t *testing.T) {
	t.Parallel()
	dir := testdb.DataDir(t)
	first := open(t, dir)
	save(t, first.URL())
	check(t, first.Close())
	_, err := privatedb.RunningURL(t.Context(), dir)
	wantError(t, err, "no database is running in "+dir)

	second := open(t, dir)
	if second.URL() != first.URL() {
		t.Errorf("URL went from %s to %s", first.URL(), second.URL())
	}
	check(t, second.Close())

	address, err := url.Parse(first.URL())
	check(t, err)
	tenant, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address.Host)
	check(t, err)
	defer tenant.Close()
	third := open(t, dir)
	wantSaved(t, third.URL())
	if got, err := privatedb.RunningURL(t.Context(), dir); got != third.URL() {
		t.Errorf("RunningURL = %q, %v; want %q", got, err, third.URL())
	}
}

func TestConcurrentOpensShareOneServer(t *testing.T) {
	t.Parallel()
	dir := testdb.DataDir(t)
	dbs := make([]*privatedb.DB, 4)
	var group errgroup.Group
	for i := range dbs {
		group.Go(func() (err error) {
			if dbs[i], err = privatedb.Open(t.Context(), dir, quiet); err == nil {
				t.Cleanup(func() { check(t, dbs[i].Close()) })
			}
			return err
		})
	}
	check(t, group.Wait())
	save(t, dbs[0].URL())
	for _, db := range dbs {
		wantSaved(t, db.URL())
	}
}

func TestServerRunsUntilItsLastUserLeaves(t *testing.T) {
	t.Parallel()
	dir := testdb.DataDir(t)
	owner := open(t, dir)
	first := postmaster(dir)
	check(t, open(t, dir).Close())
	save(t, owner.URL())
	if postmaster(dir) != first {
		t.Error("a guest's Close stopped the server")
	}

	heir := open(t, dir)
	check(t, owner.Close())
	awaitSuccessor(t, dir, first)
	wantSaved(t, heir.URL())
	check(t, heir.Close())
	if pid := postmaster(dir); pid != 0 {
		t.Errorf("process %d outlived the last Close", pid)
	}
}

func TestOpenRefusesDataThatItCannotServe(t *testing.T) {
	t.Parallel()
	dir := testdb.DataDir(t)
	check(t, os.Mkdir(filepath.Join(dir, "postgres"), 0o700))
	_, err := privatedb.Open(t.Context(), dir, quiet)
	wantError(t, err, "not a usable PostgreSQL cluster")

	check(t, os.WriteFile(filepath.Join(dir, "postgres", "PG_VERSION"), []byte("14\n"), 0o600))
	_, err = privatedb.Open(t.Context(), dir, quiet)
	wantError(t, err, "the data is from PostgreSQL 14")
	_, err = privatedb.RunningURL(t.Context(), dir)
	wantError(t, err, "no database is running")
}

func TestOrdinaryUserGetsAServerInTheDefaultDirectory(t *testing.T) {
	t.Parallel()
	home := testdb.DataDir(t)
	cmd := child(t, "")
	cmd.Dir, cmd.Path = home, filepath.Join(home, "orderlock")
	cmd.Env = append(cmd.Env, "HOME="+home, "XDG_DATA_HOME=", "XDG_CACHE_HOME=")
	install(t, os.Args[0], cmd.Path)
	if os.Geteuid() == 0 {
		const nobody = 65534
		check(t, os.Chown(home, nobody, nobody))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}

	address, stdin := startChild(t, cmd)
	save(t, address)
	wantMode(t, filepath.Join(home, ".local", "share", "orderlock"), 0o700)
	check(t, stdin.Close())
	check(t, cmd.Wait())
	if left := processes(t, home); len(left) > 0 {
		t.Errorf("still running: %q", left)
	}
}

func TestBlockingParentIsNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	parent := testdb.DataDir(t)
	// PostgreSQL's account is us, unless we are root.
	check(t, os.Chmod(parent, 0o600))
	defer func() { check(t, os.Chmod(parent, 0o700)) }()
	_, err := privatedb.Open(t.Context(), filepath.Join(parent, "data"), quiet)
	want := "permission denied"
	if os.Geteuid() == 0 {
		want = "may not enter " + parent + ";"
	}
	wantError(t, err, want)
	wantMode(t, parent, 0o600)
}
