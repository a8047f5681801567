// Package pgcluster gives a test a durable PostgreSQL of its own to crash,
// replicate and fail over. It runs the installed programs, or those under
// ORDERLOCK_PG_HOME, on loopback, and the end of the test stops them.
//
//	c := pgcluster.New(t)
//	c.AddStandby(pgcluster.Synchronous)
//	server := apitest.On(t, c.URL()).Serve()
//	c.Primary().Crash()
//	c.Promote()
//	c.AddStandby(pgcluster.Synchronous)
//
// Only one goroutine at a time may use a Cluster and its nodes.
package pgcluster

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/privatedb"
)

// Replication says whether a commit waits for the standby.
type Replication string

// The kinds of replication, as pg_stat_replication names them.
const (
	Asynchronous Replication = "async"
	Synchronous  Replication = "sync"
)

// Cluster is two nodes that take turns as the primary. Their ports never change.
type Cluster struct {
	// Password is that of the superuser, postgres.
	Password string

	t                testing.TB
	home             string
	primary, standby *Node
}

// New starts a primary, whose database is empty. Each setting is a line of
// postgresql.conf, such as "max_connections = 20".
func New(t testing.TB, settings ...string) *Cluster {
	t.Helper()
	home, err := privatedb.InstalledHome(t.Context())
	must(t, err)
	c := &Cluster{Password: rand.Text(), t: t, home: home}
	dir := Dir(t)
	c.primary, c.standby = c.newNode(filepath.Join(dir, "a")), c.newNode(filepath.Join(dir, "b"))

	c.run("initdb", "-D", c.primary.dir, "--username=postgres", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C",
		"--no-sync", "--pwfile="+WriteFile(t, dir, "password", c.Password))
	WriteFile(t, c.primary.dir, "postgresql.conf", `
		listen_addresses = '127.0.0.1'
		unix_socket_directories = ''
		max_connections = 200
		wal_keep_size = 1GB
		wal_retrieve_retry_interval = 100ms
	`+strings.Join(settings, "\n"))
	c.primary.Start()
	return c
}

// Primary returns the node that takes writes, when it runs.
func (c *Cluster) Primary() *Node { return c.primary }

// Standby returns the other node, which runs only after AddStandby.
func (c *Cluster) Standby() *Node { return c.standby }

// URL names both nodes, and so leads to whichever is the primary.
func (c *Cluster) URL() string {
	return c.URLVia(c.primary.Addr(), c.standby.Addr()) + "&target_session_attrs=read-write"
}

// URLVia leads to the database by way of other addresses, such as a pooler's.
func (c *Cluster) URLVia(addrs ...string) string {
	return fmt.Sprintf("postgres://postgres:%s@%s/postgres?sslmode=disable", c.Password, strings.Join(addrs, ","))
}

// Bin returns the folder of PostgreSQL's programs.
func (c *Cluster) Bin() string { return filepath.Join(c.home, "bin") }

// AddStandby replaces the other node's data with a copy of the primary's, and
// returns once it streams and has caught up.
func (c *Cluster) AddStandby(replication Replication) {
	c.t.Helper()
	c.standby.Crash()
	must(c.t, os.RemoveAll(c.standby.dir))
	c.run("pg_basebackup", "-D", c.standby.dir, "-d", c.primary.URL(), "--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest")
	c.standby.Start()
	c.primary.waitForStandbys(replication)
	c.primary.await("SELECT EXISTS (SELECT FROM pg_stat_replication WHERE state = 'streaming' AND sync_state = $1)", string(replication))
	c.CatchUp()
}

// CatchUp returns once the standby has replayed all that is committed now.
func (c *Cluster) CatchUp() {
	c.t.Helper()
	var position string
	must(c.t, c.primary.query(&position, "SELECT pg_current_wal_flush_lsn()::text"))
	c.standby.await("SELECT pg_last_wal_replay_lsn() >= $1::pg_lsn", position)
}

// Promote crashes the primary if it still runs, since there must never be two,
// and makes the standby the primary. That commits alone until AddStandby.
func (c *Cluster) Promote() {
	c.t.Helper()
	c.primary.Crash()
	c.primary, c.standby = c.standby, c.primary
	c.primary.Start()
	c.primary.waitForStandbys(Asynchronous)
	c.primary.await("SELECT pg_promote(wait => false)")
	c.primary.await("SELECT NOT pg_is_in_recovery()")
}

func (c *Cluster) run(program string, args ...string) {
	c.t.Helper()
	if output, err := command(c.t, filepath.Join(c.Bin(), program), args...).CombinedOutput(); err != nil {
		c.t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
