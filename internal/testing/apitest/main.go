// Package apitest tests Orderlock from outside. It runs the real binary against
// a real database, and holds every response to the OpenAPI document.
//
//	func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }
//
//	func TestStaleTag(t *testing.T) {
//		s := apitest.Start(t)
//		a, b := s.As("clerk-a"), s.As("clerk-b")
//		order := a.Post("/orders", `{"currency":"USD"}`).Want(201)
//		loaded := apitest.IfMatch(order.ETag())
//		b.Patch(order.Location(), `{"note":"b"}`, loaded).Want(200)
//		a.Patch(order.Location(), `{"note":"a"}`, loaded).Want(412, "version_conflict").Has("modified_by", "clerk-b")
//	}
package apitest

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/testing/testdb"
)

// patience bounds every wait. It is long, because only a failing test spends it.
const patience = 60 * time.Second

// Main sets these before any test runs.
var program, root string

// Main builds the binary, runs the package's tests, and returns the exit code.
func Main(m *testing.M) int {
	dir, err := os.MkdirTemp("", "orderlock-apitest-")
	if err != nil {
		log.Print(err)
		return 1
	}
	defer func() { _ = os.RemoveAll(dir) }()

	if err := build(dir); err != nil {
		log.Printf("building the server: %v", err)
		return 1
	}
	return testdb.Main(m)
}

func build(dir string) error {
	ctx := context.Background()
	gomod, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	root, program = filepath.Dir(strings.TrimSpace(string(gomod))), filepath.Join(dir, "orderlock")
	// go run keeps the program that it has linked, where go build would link it again for each package's tests.
	cmd := exec.CommandContext(ctx, "go", "run", "-buildvcs=false", fmt.Sprint("-race=", raceDetectorOn()), "-exec", "cp", "./cmd/api", program)
	cmd.Dir, cmd.Stderr = root, os.Stderr
	return cmd.Run()
}

// watchSources lists the module's directories. The tests do not import the
// server, so go test would otherwise replay a cached pass after it has changed.
var watchSources = sync.OnceValue(func() error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (entry.Name()[0] == '.' || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return err
	})
})

// Root returns the directory that holds go.mod.
func Root() string { return root }

// Command prepares a run of the binary, free of the developer's own settings.
// It is killed if it outlives the test, and a data race in it fails the test.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	must(t, watchSources())
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "ORDERLOCK_") || strings.HasPrefix(setting, "DATABASE_URL=")
	})
	cmd.Env = append(cmd.Env, failOnRace(t))
	return cmd
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
