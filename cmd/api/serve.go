package main

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/orderlock/orderlock/internal/auth"
	api "github.com/orderlock/orderlock/internal/http"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/postgres"
)

type serveCommand struct {
	Addr        string             `env:"ORDERLOCK_ADDR" default:"127.0.0.1:8080" help:"Where to listen."`
	Isolation   postgres.Isolation `env:"ORDERLOCK_ISOLATION" default:"read-committed" enum:"read-committed,repeatable-read,serializable" help:"The isolation level of writes: ${enum}."`
	CORSOrigins []string           `name:"cors-origins" env:"ORDERLOCK_CORS_ORIGINS" placeholder:"ORIGIN" help:"Origins whose scripts may call the API, such as https://shop.example."`
}

// Longer than any request may wait for a lock and then work.
const shutdownTimeout = 60 * time.Second

func (c *serveCommand) Run(ctx context.Context, g *globals) error {
	// Before the database starts, so that a port in use is found at once.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Addr)
	if err != nil {
		return err
	}
	defer listener.Close()

	// The collector runs when the heap has doubled. Counting these bytes, which
	// are never touched, it runs less often on a small heap, and unlike
	// with a higher GOGC a large heap grows by no more than this.
	defer runtime.KeepAlive(make([]byte, 16<<20))

	return g.withDatabase(ctx, func(db *postgres.DB) error {
		if g.DatabaseURL == "" {
			if err := g.createStarterKeys(ctx, db); err != nil {
				return err
			}
			g.welcome("http://" + listener.Addr().String())
		}
		service := orders.New(db, c.Isolation, g.log)
		handler := api.New(api.Config{Service: service, Auth: auth.NewAuthenticator(db), Ready: db.Ready, Log: g.log, Origins: c.CORSOrigins})

		ctx, stop := context.WithCancel(ctx)
		var background sync.WaitGroup
		defer background.Wait()
		defer stop()
		background.Go(func() { service.Run(ctx) })

		g.log.Info("listening", "addr", listener.Addr().String(), "isolation", c.Isolation, "version", version)
		return serve(ctx, listener, handler, g.log)
	})
}

// serve answers requests until ctx ends, and then finishes those that it has accepted.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      90 * time.Second,
		IdleTimeout:       120 * time.Second,
		MaxHeaderBytes:    16 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.Info("shutting down")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	return server.Shutdown(ctx)
}
