//go:build chaos

package chaos_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// Each flaw is a statement put at the start of one function of internal/orders.
var flaws = []struct {
	name, file, function, statement string
	check                           func(*evidence)
	finding                         string
	faults                          []fault
}{
	{"writes skip the precondition", "precondition.go", "checkPrecondition", "return nil", (*evidence).checkLinearizable, "linearizable", nil},
	{"transactions skip their reads", "decide.go", "checkRead", "return nil", (*evidence).checkSerializable, "serializable", nil},
	{"writes ignore leases", "lease_check.go", "permit", "return nil", (*evidence).checkLeases, "leases", nil},
	{"keys are forgotten", "idempotency.go", "add", "return", (*evidence).checkWrites, "doubled", slices.Repeat([]fault{loseReplies}, 12)},
	{
		"shared commits run again after any error", "commit.go", "saveTogether",
		`if s.db.InTx(ctx, postgres.TxOptions{}, func(q *dbsqlc.Queries) error { return save(ctx, q, plans, false) }) != nil {
			return errMissed
		}; return nil`,
		(*evidence).checkUnkeyedCreates, "doubled", slices.Repeat([]fault{failCommits}, 12),
	},
}

// A suite that cannot fail proves nothing.
func TestChecksCatchAFlawedServer(t *testing.T) {
	program := buildFlawed(t)
	for _, flaw := range flaws {
		t.Run(flaw.name, func(t *testing.T) {
			// Whether a short run meets the race that a flaw needs is up to the scheduler.
			for range 10 {
				s := newSite(t, apitest.Setenv("FLAW", flaw.name), func(cmd *exec.Cmd) { cmd.Path = program })
				e := plan{clients: 12, desks: 8, operations: 1000, faults: flaw.faults}.run(t, s)
				flaw.check(e)
				if findings := e.findings[flaw.finding]; len(findings) > 0 {
					t.Logf("%s: %s", flaw.finding, findings[0])
					return
				}
			}
			t.Errorf("the check %q found nothing", flaw.finding)
		})
	}
}

// buildFlawed builds a server that has the flaw which $FLAW names. The flaws
// are in an overlay, so the product has no such switch.
func buildFlawed(t *testing.T) string {
	t.Helper()
	dir, replace := t.TempDir(), map[string]string{}
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		must(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	original := func(file string) string { return filepath.Join(apitest.Root(), "internal", "orders", file) }

	replace[original("flaw.go")] = write("flaw.go", `package orders; import "os"; var flaw = os.Getenv("FLAW")`)
	for _, f := range flaws {
		source, err := os.ReadFile(original(f.file))
		must(t, err)
		_, rest, found := strings.Cut(string(source), ") "+f.function+"(")
		if !found {
			t.Fatalf("%s has no method %s", f.file, f.function)
		}
		_, body, _ := strings.Cut(rest, "\n")
		head := strings.TrimSuffix(string(source), body)
		replace[original(f.file)] = write(f.file, head+`if flaw == "`+f.name+`" { `+f.statement+" }\n"+body)
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	must(t, err)

	program := filepath.Join(dir, "orderlock")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-overlay", write("overlay.json", string(overlay)), "-o", program, "./cmd/api")
	build.Dir, build.Stderr = apitest.Root(), t.Output()
	must(t, build.Run())
	return program
}
