package pgcluster

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// Node is one PostgreSQL server, running or not.
type Node struct {
	cluster *Cluster
	dir     string
	port    int
	daemon  *Daemon // nil while it is down
}

func (c *Cluster) newNode(dir string) *Node {
	n := &Node{cluster: c, dir: dir, port: FreePort(c.t)}
	// Registered now, so that it runs after the clean-ups that need the database.
	c.t.Cleanup(func() {
		if c.t.Failed() && n.daemon != nil {
			defer n.daemon.report()
		}
		n.Crash()
	})
	return n
}

// Addr is where the node listens: 127.0.0.1:PORT.
func (n *Node) Addr() string { return Loopback(n.port) }

// URL leads to this node alone.
func (n *Node) URL() string { return n.cluster.URLVia(n.Addr()) }

// Start starts the node unless it runs, and waits until it has recovered.
func (n *Node) Start() {
	n.cluster.t.Helper()
	if n.daemon == nil {
		n.daemon = launch(n.cluster.t, filepath.Join(n.cluster.Bin(), "postgres"), "-D", n.dir, "-p", strconv.Itoa(n.port))
	}
	n.await("SELECT true")
}

// Crash is PostgreSQL's immediate stop: no checkpoint, and recovery at the next start.
func (n *Node) Crash() { n.end(syscall.SIGQUIT) }

// Kill sends the postmaster SIGKILL, and waits until its children have gone too.
func (n *Node) Kill() { n.end(syscall.SIGKILL) }

// Stop shuts the node down cleanly.
func (n *Node) Stop() { n.end(syscall.SIGINT) }

func (n *Node) end(signal syscall.Signal) {
	if n.daemon != nil {
		n.daemon.End(signal)
		n.daemon = nil
	}
}

// waitForStandbys sets whether this node's commits do.
func (n *Node) waitForStandbys(replication Replication) {
	n.cluster.t.Helper()
	names := map[Replication]string{Synchronous: "*"}[replication]
	n.cluster.run("psql", "-X", n.URL(), "-v", "ON_ERROR_STOP=1",
		"-c", fmt.Sprintf("ALTER SYSTEM SET synchronous_standby_names = '%s'", names), "-c", "SELECT pg_reload_conf()")
	n.await("SELECT current_setting('synchronous_standby_names') = $1", names)
}

// await repeats a query until it yields true.
func (n *Node) await(sql string, args ...any) {
	n.cluster.t.Helper()
	if n.daemon == nil {
		n.cluster.t.Fatalf("the node at %s is down", n.Addr())
	}
	n.daemon.await(func() error {
		var done bool
		if err := n.query(&done, sql, args...); err != nil || done {
			return err
		}
		return fmt.Errorf("still false: %s", sql)
	})
}

func (n *Node) query(result any, sql string, args ...any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, n.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.QueryRow(ctx, sql, args...).Scan(result)
}
