package sdk_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestSDKBuildsAloneOnFewModules(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "./...")
	list.Dir = filepath.Join(apitest.Root(), "sdk", "go")
	list.Env = append(os.Environ(), "GOWORK=off")
	list.Stderr = t.Output()
	modules := strings.Fields(string(must(list.Output())))
	slices.Sort(modules)
	equal(t, slices.Compact(modules), []string{
		"github.com/apapsch/go-jsonmerge/v2", // for oapi-codegen/runtime
		"github.com/goccy/go-json",
		"github.com/google/uuid", // for oapi-codegen/runtime
		"github.com/oapi-codegen/nullable",
		"github.com/oapi-codegen/runtime",
		"github.com/orderlock/orderlock/sdk/go",
	})
}
