//go:build deploy

package deploy

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

var published = module.Version{Path: "github.com/orderlock/orderlock", Version: "v1.99.0"}

func TestGoInstallGivesOneProgramThatRunsTheREADMEOffline(t *testing.T) {
	t.Parallel()
	command := "go install " + published.Path + "/cmd/api@latest"
	if !strings.Contains(apitest.ReadPage(t, "docs/operations.md"), "`"+command+"`") {
		t.Fatalf("the manual does not say %q", command)
	}
	// Like root's home, this one is closed to PostgreSQL's account.
	home := t.TempDir()
	if err := os.Chmod(home, 0o700); err != nil {
		t.Fatal(err)
	}
	// The dependencies come from the usual module cache, which the made-up version must stay out of.
	run(t, apitest.Root(), "go", "mod", "download")
	dependencies := filepath.Join(printed(t, nil, "go", "env", "GOMODCACHE"), "cache", "download")
	bin := filepath.Join(home, "go", "bin")
	printed(t, []string{
		"GOPROXY=file://" + publish(t) + ",file://" + dependencies, "GOSUMDB=off", "GOPRIVATE=", "GONOPROXY=",
		"GOBIN=" + bin, "GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw -trimpath",
	}, "sh", "-c", command)

	program := filepath.Join(bin, "api")
	if files, _ := filepath.Glob(filepath.Join(bin, "*")); len(files) != 1 || files[0] != program {
		t.Fatalf("go install left %q, want only %s", files, program)
	}
	if got, want := printed(t, nil, program, "--version"), "orderlock "+published.Version; got != want {
		t.Errorf("--version printed %q, want %q", got, want)
	}
	for args, want := range map[string]string{
		"--help": "Usage: api ", "db-url": "`api serve`", "keys env": "`api serve`", "keys revoke": "`api keys list`",
	} {
		cmd := exec.CommandContext(t.Context(), program, strings.Fields(args)...)
		cmd.Env = []string{"ORDERLOCK_DATA_DIR=" + t.TempDir()}
		if output, _ := cmd.CombinedOutput(); !strings.Contains(string(output), want) {
			t.Errorf("api %s does not say %q:\n%s", args, want, output)
		}
	}

	// The README calls the program bin/orderlock.
	if err := errors.Join(os.Mkdir(filepath.Join(home, "bin"), 0o700), os.Symlink(program, filepath.Join(home, "bin", "orderlock"))); err != nil {
		t.Fatal(err)
	}
	runREADMEOffline(t, home)
}

// publish returns a folder that serves what is committed as a module proxy would.
func publish(t *testing.T) string {
	t.Helper()
	clone, proxy := freshClone(t), t.TempDir()
	versions := filepath.Join(proxy, published.Path, "@v")
	var archive bytes.Buffer
	gomod, err := os.ReadFile(filepath.Join(clone, "go.mod"))
	if err := errors.Join(err, zip.CreateFromDir(&archive, published, clone), os.MkdirAll(versions, 0o700)); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{
		"list":                      []byte(published.Version + "\n"),
		published.Version + ".info": []byte(`{"Version":"` + published.Version + `"}`),
		published.Version + ".mod":  gomod,
		published.Version + ".zip":  archive.Bytes(),
	} {
		if err := os.WriteFile(filepath.Join(versions, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return proxy
}
