package privatedb

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

// traversable lets other accounts pass through a folder without listing it.
const traversable fs.FileMode = 0o011

// dropRoot returns the account that runs PostgreSQL, which refuses to run as
// root, and lets that account into the directory.
func dropRoot(d directory) (*syscall.Credential, error) {
	account, err := chooseAccount(d)
	if err != nil {
		return nil, err
	}
	if account.Gid == 0 {
		return nil, fmt.Errorf("PostgreSQL would run with root's group; give its account (uid %d) and %s another", account.Uid, d.cluster())
	}
	if parent := obstacle(account, filepath.Dir(string(d))); parent != "" {
		return nil, fmt.Errorf("PostgreSQL cannot run as root, and its account (uid %d) may not enter %s; "+
			"choose a data directory outside it, such as %s", account.Uid, parent, DefaultDir())
	}
	return account, errors.Join(letThrough(string(d)), letThrough(d.work()))
}

// bringInReach copies an installation that the account cannot enter, such as a
// download in root's cache, into the work folder.
func (r *runner) bringInReach() error {
	if r.account == nil || obstacle(r.account, r.install.home) == "" {
		return nil
	}
	original := os.DirFS(r.install.home)
	r.install.home = filepath.Join(r.dir.work(), "installation")
	if err := os.CopyFS(r.install.home, original); err != nil {
		return err
	}
	return r.handOver(r.install.home)
}

// handOver gives a file or a whole folder to PostgreSQL's account.
func (r *runner) handOver(path string) error {
	if r.account == nil {
		return nil
	}
	// From the inside out, so that the account can change nothing that is still to be visited.
	var paths []string
	err := filepath.WalkDir(path, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	for _, path := range slices.Backward(paths) {
		err = cmp.Or(err, os.Lchown(path, int(r.account.Uid), int(r.account.Gid)))
	}
	return err
}

// chooseAccount keeps to an existing cluster's owner, since PostgreSQL accepts no other.
func chooseAccount(d directory) (*syscall.Credential, error) {
	if info, err := os.Stat(d.cluster()); err == nil && owner(info).Uid != 0 {
		return owner(info), nil
	}
	return Account()
}

// Account is who runs a new cluster in place of root.
func Account() (*syscall.Credential, error) {
	for _, name := range []string{"postgres", "nobody"} {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(found.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(found.Gid, 10, 32)
		if uidErr == nil && gidErr == nil {
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
		}
	}
	return nil, errors.New("PostgreSQL cannot run as root, and there is no account named postgres or nobody; add one, or run as an ordinary user")
}

func owner(info fs.FileInfo) *syscall.Credential {
	stat := info.Sys().(*syscall.Stat_t) // Always so on Unix.
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
}

// obstacle returns the outermost folder on the way to path, inclusive, that
// the account may not enter, or "".
func obstacle(account *syscall.Credential, path string) string {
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
	case o.Uid == account.Uid:
		search = 0o100
	case o.Gid == account.Gid:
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
