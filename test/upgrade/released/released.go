// Package released builds and runs the last release of Orderlock, for tests of
// an upgrade. Unlike apitest it accepts any answer, since that build follows an
// older contract and may fail on a newer schema.
package released

import (
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// Commit is the release's commit, which the clone must hold.
const Commit = "f37f3685c25aaeefc15dd2724c2bb76063ae6fd2"

// Program is the released binary, set up for one database.
type Program struct {
	t                 testing.TB
	path, databaseURL string
}

// Build compiles the release from the repository's history.
func Build(t testing.TB, databaseURL string) *Program {
	t.Helper()
	dir := t.TempDir()
	archive, path := filepath.Join(dir, "source.tar"), filepath.Join(dir, "orderlock")
	output(t, exec.CommandContext(t.Context(), "git", "-C", apitest.Root(), "archive", "--output", archive, Commit))
	output(t, exec.CommandContext(t.Context(), "tar", "-xf", archive, "-C", dir))
	// With -trimpath the build cache serves a later run, in another directory.
	output(t, exec.CommandContext(t.Context(), "go", "-C", dir, "build", "-trimpath", "-buildvcs=false", "-o", path, "./cmd/api"))
	return &Program{t: t, path: path, databaseURL: databaseURL}
}

// CreateKey makes a writer's key and returns its token.
func (p *Program) CreateKey(name string, flags ...string) string {
	p.t.Helper()
	return output(p.t, p.command(append([]string{"keys", "create", "--name", name, "--role", "writer"}, flags...)...))
}

// Server is a running process of the released build.
type Server struct {
	// Kill ends the process and waits for that. The end of the test calls it too.
	Kill func()

	t   testing.TB
	url string
}

// Serve starts a server and waits until it listens.
func (p *Program) Serve() *Server {
	p.t.Helper()
	cmd, log := p.command("serve", "--addr", "127.0.0.1:0"), &apitest.Log{}
	cmd.Stderr = log
	must(p.t, cmd.Start())
	kill := sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // It fails only if the process has gone already.
		_ = cmd.Wait()         // It reports the signal.
	})
	p.t.Cleanup(func() {
		kill()
		if p.t.Failed() {
			p.t.Logf("the released server's log:\n%.4000s", log)
		}
	})
	apitest.Eventually(p.t, "the released server to listen", func() bool { return len(log.Find("listening")) > 0 })
	return &Server{Kill: kill, t: p.t, url: "http://" + log.Find("listening")[0].String("addr")}
}

func (p *Program) command(args ...string) *exec.Cmd {
	cmd := apitest.Command(p.t, args...)
	cmd.Path, cmd.Env = p.path, append(cmd.Env, "DATABASE_URL="+p.databaseURL)
	return cmd
}

func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	text, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(text))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
