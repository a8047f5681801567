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
	// These bring the flaw out.
	favourite action
	faults    []fault
	// check is nil where the finding is made as the answers arrive, or as the revisions are gathered.
	check   func(*evidence)
	finding string
}{
	{
		"writes skip the precondition", "commit/precondition.go", "checkPrecondition", "return nil",
		(*client).overwrite, nil, (*evidence).checkLinearizable, "linearizable",
	},
	{
		"transactions skip their reads", "commit/decide.go", "checkRead", "return nil",
		(*client).transact, nil, (*evidence).checkSerializable, "serializable",
	},
	{
		"writes ignore leases", "lease/check.go", "Check", "return nil",
		(*client).lease, nil, (*evidence).checkLeases, "leases",
	},
	{
		"shipments are not checked", "orders/shipment.go", "checkShipments", "return nil",
		byStatus((*client).read, (*client).shipAndCut), nil, nil, "shipments",
	},
	{
		"keys are forgotten", "idempotency/receipts.go", "Add", "return nil",
		(*client).bulk, slices.Repeat([]fault{loseReplies}, 6), (*evidence).checkWrites, "doubled",
	},
	{
		"shared commits run again after any error", "store/shared_locks.go", "SharedOutcome", "if err != nil { return errors.Join(ErrGoAlone, err) }",
		(*client).createUnkeyed, slices.Repeat([]fault{failCommits}, 6), (*evidence).checkUnkeyedCreates, "doubled",
	},
	{
		"a bulk's entries run backwards", "http/bulk_run.go", "runInTurn", "slices.Reverse(entries)",
		(*client).bulk, nil, nil, "sequence",
	},
	{
		"two chained writes are fused", "commit/sequence.go", "add", fuse,
		(*client).sdk, nil, (*evidence).checkWrites, "lost",
	},
}

// fuse folds a write into the one before it in a chain. Both take effect
// and both are acknowledged, but they make one version and one revision.
const fuse = `if len(p.changes) == 1 && p.changes[0].New != nil && links[p.changes[0].Key].last != nil {
	second, first := p.changes[0], links[p.changes[0].Key].last
	aggregate.MetaOf(second.New).Tag = first.loaded.Tag
	first.New, first.diff, first.encoded = second.New, aggregate.Diff(first.Old, second.New), nil
	first.encode()
	first.result = first.snapshot()
	second.result, current[first.Key].Snapshot = first.result, first.result
	p.changes = nil
}`

// A suite that cannot fail proves nothing.
func TestChecksCatchAFlawedServer(t *testing.T) {
	program := buildFlawed(t)
	for _, flaw := range flaws {
		t.Run(flaw.name, func(t *testing.T) {
			// Whether a short run meets the race that a flaw needs is up to the scheduler.
			for range 10 {
				s := newSite(t, apitest.Setenv("FLAW", flaw.name), func(cmd *exec.Cmd) { cmd.Path = program })
				e := plan{clients: 12, desks: 16, operations: 1000, faults: flaw.faults, favourite: flaw.favourite}.run(t, s)
				if flaw.check != nil {
					flaw.check(e)
				}
				if findings := e.findings[flaw.finding]; len(findings) > 0 {
					t.Logf("%s: %.200s", flaw.finding, findings[0])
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
