//go:build deploy

package deploy

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/testdb"
	"github.com/orderlock/orderlock/test/upgrade/released"
)

func TestADataDirectoryOfTheReleasedBuildOpens(t *testing.T) {
	t.Parallel()
	source, data := t.TempDir(), testdb.DataDir(t)
	run(t, apitest.Root(), "git", "archive", "--output", filepath.Join(source, "source.tar"), released.Commit)
	run(t, source, "tar", "-xf", "source.tar")
	// Its Makefile builds all that its private database needs.
	run(t, source, "make", "build", "GOFLAGS=-trimpath -buildvcs=false")
	token := printed(t, nil, filepath.Join(source, "bin", "orderlock"), "keys", "create", "--name", "early", "--role", "writer", "--data-dir", data)

	s := apitest.New(t).Serve(apitest.DatabaseURL(""), apitest.Flags("--data-dir", data))
	s.Bearer(token).Post("/orders", apitest.Order(1)).Want(201).Has("modified_by", "early")
}

// Under root, a download lies in such a folder too.
func TestAPostgreSQLInAClosedFolderServes(t *testing.T) {
	t.Parallel()
	closed, data := t.TempDir(), testdb.DataDir(t)
	home := filepath.Join(closed, "postgresql")
	if err := os.Chmod(closed, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(pg18Home(t), home); err != nil {
		t.Fatal(err)
	}
	// The strictest mask must not hide anything from PostgreSQL's account.
	token := printed(t, []string{"ORDERLOCK_PG_HOME=" + home}, "sh", "-c", `umask 077 && exec "$@"`, "sh",
		apitest.Command(t).Path, "keys", "create", "--name", "masked", "--role", "writer", "--data-dir", data)

	s := apitest.New(t).Serve(apitest.DatabaseURL(""), apitest.Flags("--data-dir", data), apitest.Setenv("ORDERLOCK_PG_HOME", home))
	s.Bearer(token).Post("/orders", apitest.Order(1)).Want(201).Has("modified_by", "masked")
}
