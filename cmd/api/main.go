// Command orderlock serves the Orderlock API, and manages its database and keys.
package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/orderlock/orderlock/internal/privatedb"
)

// version is set by the linker, or else by main.
var version string

// program is what the user calls this program. `go install` names it api.
var program = filepath.Base(os.Args[0])

type globals struct {
	DatabaseURL string     `env:"DATABASE_URL" placeholder:"URL" help:"PostgreSQL 15 to 18. Without it, a private one runs in the data directory."`
	DataDir     string     `env:"ORDERLOCK_DATA_DIR" type:"path" default:"${data_dir}" help:"Where the private PostgreSQL keeps its files."`
	LogLevel    slog.Level `env:"ORDERLOCK_LOG_LEVEL" default:"info" placeholder:"LEVEL" help:"debug, info, warn or error."`

	log *slog.Logger
}

type commands struct {
	globals
	Version kong.VersionFlag `help:"Print the version."`

	Serve     serveCommand     `cmd:"" help:"Migrate the database and serve the API."`
	Migrate   migrateCommand   `cmd:"" help:"Migrate the database and exit."`
	Reconcile reconcileCommand `cmd:"" help:"Record, as new versions, the changes that were made with the triggers disabled."`
	DBURL     dbURLCommand     `cmd:"" name:"db-url" help:"Print the database's URL, for psql and pg_dump."`
	Keys      keysCommand      `cmd:"" help:"Manage API keys."`
}

func main() {
	version = cmp.Or(version, moduleVersion())
	var cli commands
	parsed := kong.Parse(&cli, kong.Name(program), kong.ShortUsageOnError(),
		kong.Description("An orders API where nobody's change is ever lost."),
		kong.Vars{"version": "orderlock " + version, "data_dir": privatedb.DefaultDir()})
	parsed.FatalIfErrorf(run(parsed, &cli.globals))
}

// moduleVersion is the version that the go command recorded in the program.
func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func run(parsed *kong.Context, g *globals) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	lines := &logBuffer{out: os.Stderr}
	defer lines.flush()
	g.log = slog.New(slog.NewJSONHandler(lines, &slog.HandlerOptions{Level: g.LogLevel}))
	parsed.BindTo(ctx, (*context.Context)(nil))
	return parsed.Run(g)
}
