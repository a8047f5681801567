package privatedb

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	homeVariable = "ORDERLOCK_PG_HOME"
	oldestMajor  = 15
	newestMajor  = 18
)

var requiredPrograms = []string{"postgres", "initdb"}

// packagedHomes are where package managers put a server, off the PATH.
var packagedHomes = []string{
	"/usr/lib/postgresql/*",         // Debian, Ubuntu
	"/usr/pgsql-*",                  // RHEL and its kin
	"/opt/homebrew/opt/postgresql*", // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*",    // Homebrew on Intel
	"/home/linuxbrew/.linuxbrew/opt/postgresql*",
}

// installation is a PostgreSQL whose programs are in home/bin. With no home,
// it has to be downloaded.
type installation struct {
	home  string
	major int
}

// chooseInstallation picks the first of homes that can run a cluster of the
// given major version; 0 stands for a cluster yet to be made.
func chooseInstallation(ctx context.Context, major int, homes []string) (installation, error) {
	if major != 0 && releases[major] == "" {
		return installation{}, fmt.Errorf("the data is from PostgreSQL %d, but only %d to %d are supported", major, oldestMajor, newestMajor)
	}
	if home := os.Getenv(homeVariable); home != "" {
		found, err := inspect(ctx, home, major)
		if err != nil {
			return found, fmt.Errorf("%s=%s: %w", homeVariable, home, err)
		}
		return found, nil
	}
	for _, home := range homes {
		if found, err := inspect(ctx, home, major); err == nil {
			return found, nil
		}
	}
	return installation{major: cmp.Or(major, newestMajor)}, ctx.Err()
}

// InstalledHome returns the folder whose bin holds the PostgreSQL that a new
// cluster would use. It downloads nothing.
func InstalledHome(ctx context.Context) (string, error) {
	found, err := chooseInstallation(ctx, 0, likelyHomes(ctx))
	if err == nil && found.home == "" {
		err = fmt.Errorf("PostgreSQL is not installed; install it, or set %s to an installation", homeVariable)
	}
	return found.home, err
}

// likelyHomes lists the user's choice first, then packages from new to old.
func likelyHomes(ctx context.Context) []string {
	var homes []string
	if program, err := exec.LookPath("postgres"); err == nil {
		if target, err := filepath.EvalSymlinks(program); err == nil {
			homes = append(homes, filepath.Dir(filepath.Dir(target)))
		}
	}
	if bin, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output(); err == nil {
		homes = append(homes, filepath.Dir(strings.TrimSpace(string(bin))))
	}
	for _, pattern := range packagedHomes {
		matches, _ := filepath.Glob(pattern) // Fails only on a malformed pattern.
		slices.Reverse(matches)
		homes = append(homes, matches...)
	}
	return homes
}

func inspect(ctx context.Context, home string, wantMajor int) (installation, error) {
	home, err := filepath.Abs(home)
	if err != nil {
		return installation{}, err
	}
	found := installation{home: home}
	for _, name := range requiredPrograms {
		if _, err := exec.LookPath(found.program(name)); err != nil {
			return found, err
		}
	}
	version, err := exec.CommandContext(ctx, found.program("postgres"), "--version").Output()
	if err != nil {
		return found, fmt.Errorf("postgres --version: %w", err)
	}
	if _, err := fmt.Sscanf(string(version), "postgres (PostgreSQL) %d.", &found.major); err != nil || releases[found.major] == "" {
		return found, fmt.Errorf("%q is not a release of PostgreSQL %d to %d", strings.TrimSpace(string(version)), oldestMajor, newestMajor)
	}
	if wantMajor != 0 && found.major != wantMajor {
		return found, fmt.Errorf("this is PostgreSQL %d, but the data needs %d", found.major, wantMajor)
	}
	return found, nil
}

func (i installation) program(name string) string { return filepath.Join(i.home, "bin", name) }
