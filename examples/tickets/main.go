// Command tickets serves a third kind of aggregate from Orderlock's general packages.
package main

import (
	"context"
	"embed"
	"flag"
	"io/fs"
	"log"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/orderlock/orderlock/db"
	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/engine"
	api "github.com/orderlock/orderlock/internal/http"
	"github.com/orderlock/orderlock/internal/postgres"
)

//go:embed migrations
var migrations embed.FS

func main() {
	addr := flag.String("addr", "127.0.0.1:8081", "where to listen")
	flag.Parse()
	handler, err := start(context.Background(), os.Getenv("DATABASE_URL"), slog.Default())
	if err == nil {
		err = (&http.Server{Addr: *addr, Handler: handler, ReadTimeout: 30 * time.Second}).ListenAndServe()
	}
	log.Fatal(err)
}

// start migrates the database, and does the background work until ctx ends.
func start(ctx context.Context, url string, log *slog.Logger) (http.Handler, error) {
	own, _ := fs.Sub(migrations, "migrations") // fails only on a malformed name
	pool, err := postgres.Open(url)
	if err == nil {
		err = db.MigrateWith(ctx, url, log, own, "tickets_db_version")
	}
	if err != nil {
		return nil, err
	}
	e := engine.New(pool, postgres.ReadCommitted, log, table)
	go e.Run(ctx)
	return api.NewGeneral(api.Config{Engine: e, Auth: auth.NewAuthenticator(pool)}, kind), nil
}
