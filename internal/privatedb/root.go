package privatedb

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	postgres "github.com/fergusstrange/embedded-postgres/v2"
)

// traversable lets other accounts pass through a folder without listing it.
const traversable fs.FileMode = 0o011

// dropRoot arranges for PostgreSQL, which refuses to run as root, to run as
// another account.
func dropRoot(config postgres.Config, d directory, install installation) (postgres.Config, error) {
	account, err := chooseAccount(d)
	if err != nil {
		return config, err
	}
	if parent := obstacle(account, filepath.Dir(string(d))); parent != "" {
		return config, fmt.Errorf("PostgreSQL cannot run as root, and its account (uid %d) may not enter %s; "+
			"choose a data directory outside it, such as %s", account.UID, parent, DefaultDir())
	}
	if err := errors.Join(letThrough(string(d)), letThrough(d.work())); err != nil {
		return config, err
	}
	// The library copies programs for that account to run, and a stricter mask
	// would hide them from it. Files with secrets name their own mode.
	syscall.Umask(0o022)

	config = config.RunAs(account)
	if install.home == "" || obstacle(account, install.home) != "" {
		return config, nil
	}
	launchers := filepath.Join(d.work(), "launchers")
	return config.Provider(postgres.LocalProvider(launchers)), writeLaunchers(launchers, install)
}

// chooseAccount keeps to an existing cluster's owner, since PostgreSQL accepts no other.
func chooseAccount(d directory) (postgres.User, error) {
	if info, err := os.Stat(d.cluster()); err == nil && owner(info).UID != 0 {
		return owner(info), nil
	}
	return Account()
}

// Account is who runs a new cluster in place of root.
func Account() (postgres.User, error) {
	for _, name := range []string{"postgres", "nobody"} {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(found.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(found.Gid, 10, 32)
		if uidErr == nil && gidErr == nil {
			return postgres.User{UID: uint32(uid), GID: uint32(gid)}, nil
		}
	}
	return postgres.User{}, errors.New("PostgreSQL cannot run as root, and there is no account named postgres or nobody; add one, or run as an ordinary user")
}

func owner(info fs.FileInfo) postgres.User {
	stat := info.Sys().(*syscall.Stat_t) // Always so on Unix.
	return postgres.User{UID: stat.Uid, GID: stat.Gid}
}

// obstacle returns the outermost folder on the way to path, inclusive, that
// the account may not enter, or "".
func obstacle(account postgres.User, path string) string {
	if parent := filepath.Dir(path); parent != path {
		if blocked := obstacle(account, parent); blocked != "" {
			return blocked
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		return path
	}
	search := fs.FileMode(0o001)
	switch o := owner(info); {
	case o.UID == account.UID:
		search = 0o100
	case o.GID == account.GID:
		search = 0o010
	}
	if info.Mode()&search == 0 {
		return path
	}
	return ""
}

func letThrough(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	return os.Chmod(dir, info.Mode()|traversable)
}

// writeLaunchers makes a stand-in installation of two-line scripts. For another
// account the library copies the whole installation, which may be all of /usr.
func writeLaunchers(home string, install installation) error {
	standIn := installation{home: home}
	if err := os.MkdirAll(filepath.Join(home, "bin"), 0o700); err != nil {
		return err
	}
	for _, name := range requiredPrograms {
		quoted := "'" + strings.ReplaceAll(install.program(name), "'", `'\''`) + "'"
		script := "#!/bin/sh\nexec " + quoted + ` "$@"` + "\n"
		if err := os.WriteFile(standIn.program(name), []byte(script), 0o755); err != nil { //nolint:gosec // Another account runs it.
			return err
		}
	}
	return nil
}
