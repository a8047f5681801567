package pgcluster

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/orderlock/orderlock/internal/privatedb"
)

// Dir returns a folder that daemons may write to, until the test ends.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "orderlock-cluster-") // Root's TMPDIR may be closed to their account.
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	handOver(t, dir)
	return dir
}

// WriteFile writes a file for daemons to read, and returns its path.
func WriteFile(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	handOver(t, path)
	return path
}

func handOver(t testing.TB, path string) {
	t.Helper()
	if to := account(t); to != nil {
		must(t, os.Chown(path, int(to.Uid), int(to.Gid)))
	}
}

// account is who runs the daemons, or nil for the test's own user.
func account(t testing.TB) *syscall.Credential {
	t.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	user, err := privatedb.Account()
	must(t, err)
	return user
}

var portsGiven sync.Map

// FreePort returns a port below those that the kernel hands out, so that no
// outgoing connection takes it while its server is down.
func FreePort(t testing.TB) int {
	t.Helper()
	for range 100 {
		port := 12000 + rand.IntN(20000)
		if _, given := portsGiven.LoadOrStore(port, true); given {
			continue
		}
		if listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", Loopback(port)); err == nil {
			must(t, listener.Close())
			return port
		}
	}
	t.Fatal("found no free port")
	return 0
}

// Loopback returns 127.0.0.1:port.
func Loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }
