// Package program tests Orderlock as a newcomer meets it: with no database of
// their own, following the README.
package program

import (
	"os"
	"testing"

	"github.com/orderlock/orderlock/internal/apitest"
)

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }
