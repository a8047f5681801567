package engine_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// These are the parts of internal/ that are about a kind, or about the product as a whole.
var particular = regexp.MustCompile(`^(orders|customers|contact|testing)/|^http/orderlock\w*\.go$|_test\.go$`)

// "Order" also means a sequence: ORDER BY, in order, a list's /order path. The noun is what is looked for.
var namesAKind = regexp.MustCompile(`(?i:customer|\borders\b|\b(an|each|one|this|that) order\b|order_(id|lines))|[a-z.*]Orders?([A-Z]|\b)|\bOrders?([A-Z]|\b)|\border[A-Z]|['"]order['"]`)

func TestGeneralPackagesNameNoKind(t *testing.T) {
	looked := 0
	err := fs.WalkDir(os.DirFS(".."), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || particular.MatchString(path) {
			return err
		}
		text, err := os.ReadFile(filepath.Join("..", path))
		for line := range strings.Lines(string(text)) {
			if namesAKind.MatchString(line) {
				t.Errorf("internal/%s names a kind: %s", path, strings.TrimSpace(line))
			}
		}
		looked++
		return err
	})
	if err != nil || looked < 50 {
		t.Fatalf("looked at %d files: %v", looked, err)
	}
}
