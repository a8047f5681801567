package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"

	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/customers"
	"github.com/orderlock/orderlock/internal/engine"
	api "github.com/orderlock/orderlock/internal/http"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/signin"
	"github.com/orderlock/orderlock/internal/tracing/otlp"
	"github.com/orderlock/orderlock/internal/webhook"
)

type serveCommand struct {
	Addr        string             `env:"ORDERLOCK_ADDR" default:"127.0.0.1:8080" help:"Where to listen."`
	Isolation   postgres.Isolation `env:"ORDERLOCK_ISOLATION" default:"read-committed" enum:"read-committed,repeatable-read,serializable" help:"The isolation level of writes: ${enum}."`
	CORSOrigins []string           `name:"cors-origins" env:"ORDERLOCK_CORS_ORIGINS" placeholder:"ORIGIN" help:"Origins whose scripts may call the API, such as https://shop.example."`
	MetricsAddr string             `env:"ORDERLOCK_METRICS_ADDR" placeholder:"ADDR" help:"Where to serve /metrics, which needs no token. Off by default."`
	TLSCert     string             `name:"tls-cert" env:"ORDERLOCK_TLS_CERT" placeholder:"FILE" help:"A PEM certificate chain, to serve HTTPS."`
	TLSKey      string             `name:"tls-key" env:"ORDERLOCK_TLS_KEY" placeholder:"FILE" help:"The certificate's PEM key."`

	OIDC            signin.Config `embed:"" prefix:"oidc-"`
	WebhookNetworks []string      `env:"ORDERLOCK_WEBHOOK_NETWORKS" placeholder:"CIDR" help:"Ranges of addresses, besides the public ones, that webhooks may reach."`

	networks webhook.Networks
	traces   trace.TracerProvider
}

const lastSpansTimeout = 2 * time.Second

func (c *serveCommand) Run(ctx context.Context, g *globals) error {
	// The collector runs when the heap has grown by a set share. Counting these bytes,
	// which are never touched, it runs seldom on a small heap. With a share of an eighth,
	// a large heap still stays near what it holds.
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(12)
		defer runtime.KeepAlive(make([]byte, 512<<20))
	}

	// A server outlives the reader of its log. Unless SIGPIPE is handled, Go ends
	// the process when standard error is a closed pipe.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	if err := c.readSettings(); err != nil {
		return err
	}
	provider, err := otlp.NewProvider(ctx, version, g.log)
	if err != nil {
		return err
	}
	if provider != nil {
		c.traces, g.log = provider, otlp.WithTraceIDs(g.log)
		defer func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSpansTimeout)
			defer cancel()
			_ = provider.Shutdown(ctx) // a collector that is away must not fail the shutdown
		}()
	}

	// Before the database starts, so that a port in use is found at once.
	listener, err := listen(ctx, c.Addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	url := "http://" + listener.Addr().String()
	if c.TLSCert != "" || c.TLSKey != "" {
		url = "https://" + listener.Addr().String()
		if listener, err = withTLS(listener, c.TLSCert, c.TLSKey); err != nil {
			return err
		}
	}
	return g.withDatabase(ctx, func(db *postgres.DB) error {
		if g.DatabaseURL == "" {
			if err := g.createStarterKeys(ctx, db); err != nil {
				return err
			}
			g.welcome(url)
		}
		return c.run(ctx, g, db, listener)
	})
}

func (c *serveCommand) readSettings() (err error) {
	if c.CORSOrigins, err = api.ParseOrigins(c.CORSOrigins); err != nil {
		return fmt.Errorf("--cors-origins: %w", err)
	}
	if c.networks, err = webhook.ParseNetworks(c.WebhookNetworks); err != nil {
		return fmt.Errorf("--webhook-networks: %w", err)
	}
	return c.OIDC.Check()
}

func (c *serveCommand) run(ctx context.Context, g *globals, db *postgres.DB, listener net.Listener) error {
	running, ctx := errgroup.WithContext(ctx)
	e := engine.New(db, c.Isolation, g.log, customers.Table, orders.Table)
	orders.ComputeStatements(e)
	orders.FollowScripts(e)
	issuer := signin.New(c.OIDC, g.log)
	handler := api.New(api.Config{Engine: e, Auth: auth.NewAuthenticator(db), Issuer: issuer, Traces: c.traces, Stopping: ctx.Done(), Origins: c.CORSOrigins})
	workers := []func(context.Context){e.Run, webhook.NewDeliverer(e, c.networks).Run}
	if issuer != nil {
		workers = append(workers, issuer.Run)
	}

	if c.MetricsAddr != "" {
		scrapes, err := listen(ctx, c.MetricsAddr)
		if err != nil {
			return err
		}
		g.log.Info("serving metrics", "addr", scrapes.Addr().String())
		running.Go(func() error { return serve(ctx, scrapes, e.Metrics.Handler(), g.log) })
	}
	for _, work := range workers {
		running.Go(func() error {
			work(ctx)
			return nil
		})
	}
	g.log.Info("listening", "addr", listener.Addr().String(), "isolation", c.Isolation, "version", version)
	running.Go(func() error { return serve(ctx, listener, handler, g.log) })
	return running.Wait()
}
