package testdb

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/orderlock/orderlock/internal/privatedb"
)

var (
	inMain     bool
	cleanupsMu sync.Mutex
	cleanups   []func() error
)

// Main runs the tests and returns their exit code. They use the server at
// TEST_DATABASE_URL or else a throw-away one, which starts when the first test
// needs it and is gone when Main returns.
func Main(m *testing.M) int {
	inMain = true
	code := m.Run()
	for _, cleanup := range slices.Backward(cleanups) {
		if err := cleanup(); err != nil {
			fmt.Fprintln(os.Stderr, "testdb:", err)
			code = max(code, 1)
		}
	}
	return code
}

// DataDir returns a directory for privatedb.Open that is removed when the test
// ends. Unlike t.TempDir it works as root, where PostgreSQL runs as another
// account.
func DataDir(t testing.TB) string {
	t.Helper()
	dir, err := tempDir(onDisk())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}

var server = sync.OnceValues(func() (string, error) {
	if !inMain {
		return "", errors.New("this package's TestMain must call testdb.Main")
	}
	if address := os.Getenv("TEST_DATABASE_URL"); address != "" {
		return address, nil
	}
	dir, err := sharedTempDir()
	if err != nil {
		return "", err
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	private, err := privatedb.Open(context.Background(), dir, log)
	if err != nil {
		return "", err
	}
	atExit(private.Close)
	return private.URL(), nil
})

var sharedTempDir = sync.OnceValues(func() (string, error) {
	dir, err := tempDir(inMemoryIfRoomy())
	if err == nil {
		atExit(func() error { return os.RemoveAll(dir) })
	}
	return dir, err
})

func tempDir(parent string) (string, error) { return os.MkdirTemp(parent, "orderlock-test-") }

func onDisk() string {
	if os.Geteuid() == 0 {
		return "/tmp" // Root's TMPDIR may be closed to PostgreSQL's account.
	}
	return os.TempDir()
}

// inMemoryIfRoomy spares the tests the disk's share of copying a database for each. A container often has only 64 MB there.
func inMemoryIfRoomy() string {
	var room syscall.Statfs_t
	if syscall.Statfs("/dev/shm", &room) == nil && room.Bavail*uint64(room.Bsize) > 8<<30 {
		return "/dev/shm"
	}
	return onDisk()
}

func atExit(cleanup func() error) {
	cleanupsMu.Lock()
	defer cleanupsMu.Unlock()
	cleanups = append(cleanups, cleanup)
}
