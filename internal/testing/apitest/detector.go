package apitest

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// raceDetectorOn reports whether the tests were built with -race. Main then
// builds the server that way too.
func raceDetectorOn() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// failOnRace returns a GORACE setting for a run of the binary, and fails the
// test if that run reports a data race. Reports go to a file as they are found,
// so they count even if the process is killed or its output is never read.
func failOnRace(t testing.TB) string {
	t.Helper()
	prefix := filepath.Join(filepath.Dir(program), "race-"+rand.Text())
	t.Cleanup(func() {
		files, err := filepath.Glob(prefix + ".*") // The detector appends the process id.
		must(t, err)
		for _, file := range files {
			report, err := os.ReadFile(file)
			must(t, err)
			t.Errorf("the race detector reported on the server:\n%s", report)
		}
	})
	// By default the detector sleeps for a second at every exit.
	return fmt.Sprintf(`GORACE=atexit_sleep_ms=0 log_path="%s"`, prefix)
}
