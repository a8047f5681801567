//go:build generators

package sdk_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestClientFromOgenSavesConflictsAndMerges(t *testing.T) {
	// The tool's module also provides the packages that the generated code imports.
	dir := t.TempDir()
	for _, source := range []string{"tools/ogen", "test/sdk/testdata/ogen"} {
		equal(t, os.CopyFS(dir, os.DirFS(filepath.Join(apitest.Root(), source))), nil)
	}
	run := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "GOWORK=off"), t.Output()
		output, err := cmd.Output()
		equal(t, err, nil)
		return string(output)
	}
	run("tool", "ogen", "-loglevel", "error", "-target", "api", filepath.Join(apitest.Root(), "api", "openapi.yaml"))

	s := apitest.Start(t)
	// Optimising the generated code would take longer than running it.
	equal(t, run("run", "-gcflags=./...=-N -l", ".", s.URL, s.Token("clerk-a", "writer")), `created 2500
saved 2
version_conflict theirs 3 yours
merge_conflict
merged yours PO-1 100
committed 500
version_conflict Example Inc
found A-1
exported 1 <nil>
followed USD
`)
}
