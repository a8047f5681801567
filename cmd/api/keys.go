package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/postgres"
)

type keysCommand struct {
	Create createKeyCommand `cmd:"" help:"Make a key, and print its token."`
	List   listKeysCommand  `cmd:"" help:"List the keys."`
	Revoke revokeKeyCommand `cmd:"" help:"Revoke a key. Every server stops accepting it within 5 seconds."`
	Env    keysEnvCommand   `cmd:"" help:"Print the private database's starter keys as shell variables."`
}

type createKeyCommand struct {
	Name     string    `required:"" env:"ORDERLOCK_KEY_NAME" help:"The actor that the key's changes are recorded under."`
	Role     auth.Role `required:"" env:"ORDERLOCK_KEY_ROLE" enum:"reader,writer,admin" help:"reader, writer or admin."`
	Delegate bool      `env:"ORDERLOCK_KEY_DELEGATE" help:"Let the key act for its own users, with On-Behalf-Of."`
}

func (c createKeyCommand) Run(ctx context.Context, g *globals) error {
	return g.withDatabase(ctx, func(db *postgres.DB) error {
		token, err := auth.Create(ctx, db, auth.Key{Name: c.Name, Role: c.Role, Delegate: c.Delegate})
		if err == nil {
			fmt.Println(token)
		}
		return err
	})
}

type listKeysCommand struct{}

func (listKeysCommand) Run(ctx context.Context, g *globals) error {
	return g.withDatabase(ctx, func(db *postgres.DB) error {
		keys, err := db.Lookups.ListKeys(ctx)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "ID\tNAME\tROLE\tDELEGATE\tCREATED\tSTATE") // Flush reports any failure
		for _, key := range keys {
			state := "active"
			if key.RevokedAt != nil {
				state = "revoked " + key.RevokedAt.UTC().Format(time.RFC3339)
			}
			_, _ = fmt.Fprintf(table, "%d\t%s\t%s\t%t\t%s\t%s\n",
				key.ID, key.Name, key.Role, key.Delegate, key.CreatedAt.UTC().Format(time.RFC3339), state)
		}
		return table.Flush()
	})
}

type revokeKeyCommand struct {
	Key  string `arg:"" optional:"" help:"A key's id, or a name, which revokes every key of that name."`
	Name string `help:"Revoke every key of this name."`
}

func (c revokeKeyCommand) Run(ctx context.Context, g *globals) error {
	if (c.Key == "") == (c.Name == "") {
		return fmt.Errorf("give one key's id or name; `%s keys list` shows them", program)
	}
	revoke := auth.Revoke
	if c.Name != "" {
		revoke = auth.RevokeNamed
	}
	return g.withDatabase(ctx, func(db *postgres.DB) error {
		count, err := revoke(ctx, db, cmp.Or(c.Key, c.Name))
		if err == nil {
			fmt.Printf("Revoked %d key(s).\n", count)
		}
		return err
	})
}
