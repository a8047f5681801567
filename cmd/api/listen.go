package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
)

const (
	// Further connections wait in the kernel, and cost the server nothing.
	maxConnections = 10_000
	// A request may be on its way on a connection that still looks idle. It
	// gets this long to arrive before such connections are closed.
	lastCall = 200 * time.Millisecond
	// Longer than any request may wait for a lock and then work.
	shutdownTimeout = 60 * time.Second
)

func listen(ctx context.Context, addr string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	return netutil.LimitListener(listener, maxConnections), nil
}

// withTLS returns a listener that speaks TLS, and so HTTP/2 as well.
func withTLS(listener net.Listener, certFile, keyFile string) (net.Listener, error) {
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}), nil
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
	stop := context.AfterFunc(ctx, func() { _ = listener.Close() }) // which ends Serve
	defer stop()
	if err := server.Serve(listener); !errors.Is(err, net.ErrClosed) {
		return err
	}
	log.Info("shutting down", "addr", listener.Addr().String())
	time.Sleep(lastCall)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	return server.Shutdown(ctx)
}
