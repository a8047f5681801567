//go:build deploy

package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/pgcluster"
)

func TestTheArchiveRunsTheREADMEOffline(t *testing.T) {
	t.Parallel()
	dist, unpacked := t.TempDir(), t.TempDir()
	run(t, apitest.Root(), "make", "dist", "DIST="+dist, "VERSION=trial")
	archives, _ := filepath.Glob(filepath.Join(dist, "orderlock-trial-*.tar.gz"))
	if len(archives) != 1 {
		t.Fatalf("make dist left %v, want one archive", archives)
	}
	run(t, unpacked, "tar", "-xzf", archives[0], "--strip-components=1")
	for _, name := range []string{"LICENSE", "README.md", "docs/operations.md", "deploy/nginx.conf", "api/openapi.yaml"} {
		if _, err := os.Stat(filepath.Join(unpacked, name)); err != nil {
			t.Error(err)
		}
	}
	runREADMEOffline(t, unpacked)
}

func TestAnInstallFromACloneRunsTheREADMEOffline(t *testing.T) {
	t.Parallel()
	clone, prefix := freshClone(t), t.TempDir()
	run(t, clone, "make", "install", "PREFIX="+prefix, "GOPROXY=off")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	runREADMEOffline(t, prefix)
}

// runREADMEOffline serves from home/bin with a private database, as a user
// with empty caches and no network would.
func runREADMEOffline(t *testing.T, home string) {
	t.Helper()
	addr, nowhere := pgcluster.Loopback(pgcluster.FreePort(t)), "http://"+pgcluster.Loopback(pgcluster.FreePort(t))
	apitest.RunPageWith(t, "README.md", "http://"+addr,
		"BASH_ENV="+filepath.Join(apitest.Root(), "test/deploy/testdata/offline.sh"), "ISOLATE="+isolation(t),
		"HOME="+home, "XDG_CACHE_HOME=",
		"ORDERLOCK_ADDR="+addr, "ORDERLOCK_DATA_DIR="+filepath.Join(pgcluster.Dir(t), "data"),
		"HTTPS_PROXY="+nowhere, "HTTP_PROXY="+nowhere, "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1")
}

// isolation returns a command that runs another with loopback as its only
// network, or "" if this system allows none.
func isolation(t *testing.T) string {
	t.Helper()
	unshare := []string{"unshare", "--net"}
	if os.Geteuid() != 0 {
		unshare = append(unshare, "--map-current-user", "--keep-caps")
	}
	if output, err := exec.CommandContext(t.Context(), unshare[0], append(unshare[1:], "ip", "link", "set", "lo", "up")...).CombinedOutput(); err != nil {
		t.Logf("only unreachable proxies cut the network, for want of a namespace: %v %s", err, output)
		return ""
	}
	return strings.Join(unshare, " ")
}
