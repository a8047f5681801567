package locking

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestPatternsGuide(t *testing.T) {
	t.Parallel()
	apitest.Start(t).RunPage("docs/patterns.md")
}
