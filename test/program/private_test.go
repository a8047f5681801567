package program

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

// private is a data directory, and the commands that a user runs on it.
type private struct {
	t   *testing.T
	dir string
	env *apitest.Env
}

func newPrivate(t *testing.T) *private {
	t.Helper()
	return &private{t: t, dir: testdb.DataDir(t), env: apitest.New(t)}
}

func (p *private) serve() *apitest.Server {
	return p.env.Serve(apitest.DatabaseURL(""), apitest.Setenv("ORDERLOCK_DATA_DIR", p.dir))
}

func (p *private) run(args ...string) string {
	p.t.Helper()
	output, err := apitest.Command(p.t, append(args, "--data-dir", p.dir)...).Output()
	if err != nil {
		p.t.Fatalf("%v: %v", args, err)
	}
	return strings.TrimSpace(string(output))
}

func (p *private) starterToken(variable string) string {
	return regexp.MustCompile(variable + `=(\S+)`).FindStringSubmatch(p.run("keys", "env"))[1]
}

func TestREADME(t *testing.T) {
	p := newPrivate(t)
	apitest.RunPageWith(t, "README.md", p.serve().URL, "ORDERLOCK_DATA_DIR="+p.dir)
}

func TestStarterKeysAreSecretAndMadeOnce(t *testing.T) {
	p := newPrivate(t)
	s := p.serve()
	for variable, role := range map[string]string{"CLERK_A": "writer", "CLERK_B": "writer", "ADMIN": "admin"} {
		s.Bearer(p.starterToken(variable)).Get("/me").Want(200).Has("role", role)
	}
	if file, err := os.Stat(filepath.Join(p.dir, "keys.env")); err != nil || file.Mode().Perm() != 0o600 {
		t.Errorf("the file of tokens is %v, %v; want it readable by its owner alone", file, err)
	}

	token := p.starterToken("CLERK_B")
	p.run("keys", "revoke", "clerk-b")
	s.Stop()
	if strings.Contains(s.Log.String(), "olk_") {
		t.Error("a token reached the log")
	}
	p.serve().Bearer(token).Get("/me").Want(401)
	if keys := p.run("keys", "list"); strings.Count(keys, "clerk-b") != 1 {
		t.Errorf("a restart brought a revoked starter key back:\n%s", keys)
	}
}

func TestAKilledServerLeavesItsDataAndNoDatabase(t *testing.T) {
	p := newPrivate(t)
	s := p.serve()
	token := p.starterToken("CLERK_A")
	order := s.Bearer(token).Post("/orders", apitest.Order(2)).Want(201)

	url := p.run("db-url")
	answers := func() bool {
		conn, err := pgx.Connect(t.Context(), url)
		return err == nil && conn.Close(t.Context()) == nil
	}
	if !answers() {
		t.Fatal("nothing answers at the URL that db-url printed")
	}
	s.Kill()
	apitest.Eventually(t, "PostgreSQL to stop", func() bool {
		_, err := os.Stat(filepath.Join(p.dir, "postgres", "postmaster.pid"))
		return os.IsNotExist(err) && !answers()
	})

	// The other commands start the database for as long as they need it.
	reader := p.run("keys", "create", "--name", "auditor", "--role", "reader")
	p.serve().Bearer(reader).Get(order.Location()).Want(200).Has("", order.Get(""))
}
