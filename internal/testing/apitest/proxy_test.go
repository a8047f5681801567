package apitest

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

func connect(t *testing.T, p *Proxy) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), p.URL)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func TestCutAtCommitLosesOnlyTheMarkedReply(t *testing.T) {
	e := New(t)
	e.Exec("CREATE TABLE notes (note text)")
	p := e.Proxy()
	insert := func(note string) error {
		return pgx.BeginFunc(t.Context(), connect(t, p), func(tx pgx.Tx) error {
			_, err := tx.Exec(t.Context(), "INSERT INTO notes VALUES ($1)", note)
			return err
		})
	}

	cut := p.CutAtCommit("unlucky")
	must(t, insert("bystander"))
	if err := insert("unlucky"); err == nil || !isClosed(cut) {
		t.Fatalf("the marked commit returned %v, and cut is %v", err, isClosed(cut))
	}
	must(t, insert("unlucky"))
	if n := Scalar[int](e, "SELECT count(*) FROM notes"); n != 3 {
		t.Errorf("%d transactions committed, want all 3", n)
	}
}

func TestRefuseLastsUntilRestore(t *testing.T) {
	p := New(t).Proxy()
	conn := connect(t, p)
	p.Refuse()
	if conn.Ping(t.Context()) == nil {
		t.Error("an open connection survived")
	}
	if _, err := pgx.Connect(t.Context(), p.URL); err == nil {
		t.Error("a new connection got through")
	}
	p.Restore()
	must(t, connect(t, p).Ping(t.Context()))
}

func TestStallLastsUntilRestore(t *testing.T) {
	p := New(t).Proxy()
	patient, hasty := connect(t, p), connect(t, p)
	p.Stall()
	ping := Go(t, func() error { return patient.Ping(t.Context()) })
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := hasty.Ping(ctx); !pgconn.Timeout(err) || ping.Done() {
		t.Errorf("a stalled ping returned %v, and the other's Done is %v", err, ping.Done())
	}
	p.Restore()
	must(t, ping.Wait())
}

func TestWaitBlockedSeesAWaiter(t *testing.T) {
	e := New(t)
	held := e.Hold("SELECT pg_advisory_xact_lock(1)")
	waiter := Go(t, func() *Held { return e.Hold("SELECT pg_advisory_xact_lock(1)") })
	e.WaitBlocked(1)
	if waiter.Done() {
		t.Error("the waiter got a lock that is held")
	}
	held.Rollback()
	waiter.Wait().Commit()
}
