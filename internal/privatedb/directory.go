package privatedb

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// directory is the data directory. It may hold other people's files, so only
// the entries named here are ever written or removed.
type directory string

func (d directory) cluster() string    { return filepath.Join(string(d), "postgres") }
func (d directory) accessFile() string { return d.cluster() + ".json" }
func (d directory) lockFile() string   { return d.cluster() + ".lock" }

// work holds what lasts for one run only, the server's log included.
func (d directory) work() string { return d.cluster() + ".work" }

// logFile takes the output of all of PostgreSQL's programs.
func (d directory) logFile() string { return filepath.Join(d.work(), "postgres.log") }

// draftCluster is where a new cluster is built.
func (d directory) draftCluster() string { return filepath.Join(d.work(), "cluster") }

// downloadMarker exists while PostgreSQL is being downloaded.
func (d directory) downloadMarker() string { return filepath.Join(d.work(), "downloading") }

func createDirectory(path string) (directory, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	mode := fs.FileMode(0o700)
	if os.Geteuid() == 0 {
		mode |= traversable
	}
	if err := os.MkdirAll(path, mode); err != nil {
		return "", err
	}
	// The parents that PostgreSQL's account must pass are those of the real path.
	path, err = filepath.EvalSymlinks(path)
	return directory(path), err
}

// clusterMajor is the major version that made the cluster, or 0 if there is
// no cluster yet.
func (d directory) clusterMajor() (int, error) {
	if _, err := os.Lstat(d.cluster()); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	text, err := os.ReadFile(filepath.Join(d.cluster(), "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("%s is not a usable PostgreSQL cluster: %w", d.cluster(), err)
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

// publish moves a finished file or folder into place, so that after a crash
// it is either whole or absent.
func publish(from, to string) error {
	if err := flush(from); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return flush(filepath.Dir(to))
}

func flush(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
