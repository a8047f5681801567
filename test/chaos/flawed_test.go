//go:build chaos

package chaos_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// Each flaw is a statement put at the start of one function, in a file below internal/.
var flaws = []struct {
	name, file, function, statement string
	check                           func(*evidence)
	finding                         string
	faults                          []fault
}{
	{"writes skip the precondition", "commit/precondition.go", "checkPrecondition", "return nil", (*evidence).checkLinearizable, "linearizable", nil},
	{"transactions skip their reads", "commit/decide.go", "checkRead", "return nil", (*evidence).checkSerializable, "serializable", nil},
	{"writes ignore leases", "lease/check.go", "Check", "return nil", (*evidence).checkLeases, "leases", nil},
	// Revisions are checked for this as they are gathered.
	{"shipments are not checked", "orders/shipment.go", "checkShipments", "return nil", func(*evidence) {}, "shipments", nil},
	{"keys are forgotten", "idempotency/receipts.go", "Add", "return nil", (*evidence).checkWrites, "doubled", slices.Repeat([]fault{loseReplies}, 12)},
	{
		"shared commits run again after any error", "commit/commit.go", "saveTogether",
		`if err := c.store.InTx(ctx, postgres.TxOptions{}, func(tx *store.Tx) error { return c.save(ctx, tx, plans, false) }); err != nil {
			for _, p := range plans { p.failed = err }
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
	for i, f := range flaws {
		original := filepath.Join(apitest.Root(), "internal", f.file)
		text, err := os.ReadFile(original)
		must(t, err)
		source := string(text)
		signature := regexp.MustCompile(`(?m)^func (\(.*?\) )?` + f.function + `\(.*\{\n`).FindString(source)
		if signature == "" {
			t.Fatalf("%s has no function %s", f.file, f.function)
		}
		source = strings.Replace(source, signature, fmt.Sprintf("%sif flawos.Getenv(\"FLAW\") == %q { %s }\n", signature, f.name, f.statement), 1)
		source = strings.Replace(source, "import (", `import (flawos "os"`, 1)
		replace[original] = write(fmt.Sprint(i, ".go"), source)
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	must(t, err)

	program := filepath.Join(dir, "orderlock")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-overlay", write("overlay.json", string(overlay)), "-o", program, "./cmd/api")
	build.Dir, build.Stderr = apitest.Root(), t.Output()
	must(t, build.Run())
	return program
}
