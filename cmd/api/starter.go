package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/postgres"
)

// The keys that a private database starts with. An external one gets none.
var starterKeys = []auth.Key{
	{Name: "clerk-a", Role: auth.Writer},
	{Name: "clerk-b", Role: auth.Writer},
	{Name: "admin", Role: auth.Admin},
}

func (g *globals) starterFile() string { return filepath.Join(g.DataDir, "keys.env") }

// createStarterKeys makes them on the first start. Deleting their file, or
// revoking them, does not bring new ones.
func (g *globals) createStarterKeys(ctx context.Context, db *postgres.DB) error {
	existing, err := db.Lookups.ListKeys(ctx)
	if err != nil {
		return err
	}
	var file strings.Builder
	for _, key := range starterKeys {
		if slices.ContainsFunc(existing, func(k dbsqlc.ListKeysRow) bool { return k.Name == key.Name }) {
			continue
		}
		token, err := auth.Create(ctx, db, key)
		if err != nil {
			return err
		}
		fmt.Fprintf(&file, "export %s=%s\n", strings.ToUpper(strings.ReplaceAll(key.Name, "-", "_")), token)
	}
	if file.Len() == 0 {
		return nil
	}
	return os.WriteFile(g.starterFile(), []byte(file.String()), 0o600)
}

// welcome prints commands to paste. They name the file of tokens and hold none,
// since this output often ends up in a log.
func (g *globals) welcome(url string) {
	fmt.Printf(`
Orderlock is at %[1]s, with its API reference at %[1]s/docs
In another terminal, as clerk-a:

  . '%[2]s'
  curl -i %[1]s/orders -H "Authorization: Bearer $CLERK_A" --json '{"currency": "USD"}'

`, url, strings.ReplaceAll(g.starterFile(), "'", `'\''`))
}

type keysEnvCommand struct{}

func (keysEnvCommand) Run(g *globals) error {
	keys, err := os.ReadFile(g.starterFile())
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there are no starter keys in %s; `%s serve` makes them when it first starts a private database", g.DataDir, program)
	}
	fmt.Print(string(keys))
	return err
}
