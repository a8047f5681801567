package privatedb

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	postgres "github.com/fergusstrange/embedded-postgres/v2"
)

// homeOf makes an installation that can do nothing but tell its version.
func homeOf(t *testing.T, version string) string {
	t.Helper()
	home := t.TempDir()
	if err := os.Mkdir(filepath.Join(home, "bin"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, name := range requiredPrograms {
		script := "#!/bin/sh\necho 'postgres (PostgreSQL) " + version + "'\n"
		if err := os.WriteFile(filepath.Join(home, "bin", name), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

func TestChooseInstallation(t *testing.T) {
	empty, v14, v15, v17 := t.TempDir(), homeOf(t, "14.9"), homeOf(t, "15.4 (Debian)"), homeOf(t, "17.2")
	all := []string{empty, v14, v17, v15}
	for name, c := range map[string]struct {
		cluster   int
		homes     []string
		override  string
		want      installation
		wantError string
	}{
		"first that is supported":    {homes: all, want: installation{v17, 17}},
		"the cluster decides":        {cluster: 15, homes: all, want: installation{v15, 15}},
		"download for the cluster":   {cluster: 16, homes: all, want: installation{"", 16}},
		"download the newest":        {homes: []string{v14}, want: installation{"", 18}},
		"override":                   {homes: all, override: v15, want: installation{v15, 15}},
		"override against a cluster": {cluster: 17, homes: all, override: v15, wantError: "the data needs 17"},
		"override too old":           {homes: all, override: v14, wantError: "PostgreSQL 15 to 18"},
		"override empty":             {homes: all, override: empty, wantError: homeVariable},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(homeVariable, c.override)
			got, err := chooseInstallation(t.Context(), c.cluster, c.homes)
			if c.wantError == "" && (err != nil || got != c.want) {
				t.Errorf("got %v, %v; want %v", got, err, c.want)
			}
			if c.wantError != "" && (err == nil || !strings.Contains(err.Error(), c.wantError)) {
				t.Errorf("got error %v, want one that mentions %q", err, c.wantError)
			}
		})
	}
}

func TestFailedDownloadSaysWhatToInstall(t *testing.T) {
	_, err := fetch(t.Context(), postgres.DownloadProvider{CacheDir: t.TempDir(), Offline: true}, 16)
	for _, want := range []string{"apt-get install postgresql", "postgresql@16", homeVariable, "DATABASE_URL", "offline"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one that mentions %q", err, want)
		}
	}
}
