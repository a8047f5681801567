package upgrade

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/testdb"
	"github.com/orderlock/orderlock/test/upgrade/released"
)

const (
	dumpFile    = "testdata/released.sql"
	answersFile = "testdata/answers.json"
)

// recording is what the released build said about the data in the dump.
type recording struct {
	DumpedAt time.Time `json:"dumped_at"`
	// Token belongs to clerk-a. The keys open nothing but this dump.
	Token string `json:"token"`
	// Aggregates has the ETag of each order and customer that exists, by path.
	Aggregates map[string]string `json:"aggregates"`
	// Drifted is the order whose shipping the owner's trigger changed unseen.
	Drifted string `json:"drifted"`
	// PendingStatement had been requested and not yet computed.
	PendingStatement string  `json:"pending_statement"`
	Leases           []lease `json:"leases"`
	// Feed follows a cursor to the end, through entries that were still in the outbox.
	Feed exchange `json:"feed"`
	// Exchanges change nothing: they are reads, replays and refused writes.
	Exchanges []exchange `json:"exchanges,omitempty"`
}

type exchange struct {
	Request released.Request `json:"request"`
	Answer  released.Answer  `json:"answer"`
}

type lease struct {
	Path  string `json:"path"`
	On    string `json:"on"`
	Mode  string `json:"mode"`
	Token string `json:"token"`
	// Key is the token of the API key that took the lease, for OnBehalfOf if that is set.
	Key        string `json:"key"`
	OnBehalfOf string `json:"on_behalf_of,omitempty"`
}

// upgraded is a current server on the released build's data.
type upgraded struct {
	*apitest.Server
	recording
	clerk *apitest.Client
	// age is how far the times of leases and receipts were moved.
	age          time.Duration
	migrationLog *apitest.Log
}

// upgrade loads the dump as if it had been made just now, migrates it, and serves it.
func upgrade(t *testing.T, ownersSQL ...string) *upgraded {
	t.Helper()
	u, env := loadDump(t, ownersSQL...)
	if err := u.migrate(t, env); err != nil {
		t.Fatalf("orderlock migrate: %v\n%s", err, u.migrationLog)
	}
	u.Server = env.Serve()
	u.clerk = u.Bearer(u.Token)
	return u
}

// loadDump returns a database of schema 4, on which its owner has then run some SQL.
func loadDump(t *testing.T, ownersSQL ...string) (*upgraded, *apitest.Env) {
	t.Helper()
	u := &upgraded{migrationLog: &apitest.Log{}}
	answers, err := os.ReadFile(answersFile)
	must(t, err)
	must(t, json.Unmarshal(answers, &u.recording))
	dump, err := os.ReadFile(dumpFile)
	must(t, err)

	env := apitest.On(t, testdb.Empty(t))
	// The dump changes its session's settings, so it gets a connection of its own.
	_, err = env.Conn().Exec(t.Context(), string(dump))
	must(t, err)
	u.age = time.Since(u.DumpedAt).Truncate(time.Second)
	env.Exec(fmt.Sprintf(`
		SET LOCAL orderlock.writer = 'server';
		UPDATE leases SET acquired_at = acquired_at + %[1]s, expires_at = expires_at + %[1]s;
		UPDATE orders SET leased_until = leased_until + %[1]s WHERE isfinite(leased_until);
		UPDATE customers SET leased_until = leased_until + %[1]s WHERE isfinite(leased_until);
		UPDATE idempotency_keys SET created_at = created_at + %[1]s`,
		fmt.Sprintf("make_interval(secs => %.0f)", u.age.Seconds())))
	for _, sql := range ownersSQL {
		env.Exec(sql)
	}
	return u, env
}

func (u *upgraded) migrate(t *testing.T, env *apitest.Env) error {
	t.Helper()
	migrate := apitest.Command(t, "migrate", "--database-url", env.DatabaseURL)
	migrate.Stderr = u.migrationLog
	return migrate.Run()
}

// send repeats a recorded request on the current server.
func (u *upgraded) send(t *testing.T, r released.Request) *apitest.Response {
	t.Helper()
	var options []apitest.Option
	for name, value := range r.Headers {
		options = append(options, apitest.Header(name, value))
	}
	var body any
	if r.Body != "" {
		body = r.Body
	}
	return u.Bearer(r.Token).For(t).Do(r.Method, r.Path, body, options...)
}

// holder returns a client for whoever took the lease.
func (u *upgraded) holder(l lease) *apitest.Client {
	if l.OnBehalfOf != "" {
		return u.Bearer(l.Key).With(apitest.OnBehalfOf(l.OnBehalfOf))
	}
	return u.Bearer(l.Key)
}

func (u *upgraded) releaseLeases() {
	for _, l := range u.Leases {
		u.holder(l).Delete(l.Path).Want(204)
	}
}
