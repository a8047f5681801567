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
	// How long a client may take to send a request's header.
	headerTimeout = 10 * time.Second
	// Longer than any request may wait for a lock and then work.
	shutdownTimeout = 60 * time.Second
)

func listen(ctx context.Context, addr string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	return trackedListener{netutil.LimitListener(listener, maxConnections)}, nil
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
	var conns connections
	server := &http.Server{
		Handler:           handler,
		ConnState:         conns.setState,
		ReadHeaderTimeout: headerTimeout,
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
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	awaitRequests(&conns, log)
	return server.Shutdown(ctx)
}

// awaitRequests waits until no request is still arriving. Shutdown finishes
// those that have reached their handler, but drops any whose header ends later.
func awaitRequests(conns *connections, log *slog.Logger) {
	deadline := time.Now().Add(headerTimeout)
	time.Sleep(lastCall)
	if busy := conns.busy(); busy > 0 {
		log.Info("waiting for requests", "connections", busy)
	}
	for conns.busy() > 0 && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
}
