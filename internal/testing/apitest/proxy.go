package apitest

import (
	"context"
	"net"
	"net/url"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

// Proxy stands between a server and PostgreSQL, and fails on demand.
type Proxy struct {
	// URL leads to the test's database through the proxy. Pass it to DatabaseURL.
	URL string

	network, address string

	mu       sync.Mutex
	resumed  *sync.Cond
	links    map[*link]struct{}
	refusing bool
	stalled  bool
	trap     *trap
}

// Proxy starts a proxy on loopback, which the end of the test closes.
func (e *Env) Proxy() *Proxy {
	e.t.Helper()
	config, err := pgconn.ParseConfig(e.DatabaseURL)
	must(e.t, err)
	listener, err := new(net.ListenConfig).Listen(e.t.Context(), "tcp", "127.0.0.1:0")
	must(e.t, err)

	through := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(config.User, config.Password),
		Host:     listener.Addr().String(),
		Path:     config.Database,
		RawQuery: "sslmode=disable", // the proxy reads the messages
	}
	p := &Proxy{URL: through.String(), links: map[*link]struct{}{}}
	p.resumed = sync.NewCond(&p.mu)
	p.network, p.address = pgconn.NetworkAddress(config.Host, config.Port)
	go p.accept(listener)
	// The test's context ends before its cleanups, so servers stop unhindered.
	context.AfterFunc(e.t.Context(), p.Restore)
	e.t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
	})
	return p
}

// Cut closes every open connection. New ones are still accepted.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.close()
	}
}

// Refuse closes every connection, and each new one until Restore: the database is down.
func (p *Proxy) Refuse() {
	p.set(true, false)
	p.Cut()
}

// Stall keeps connections open but passes nothing on until Restore: the network is silent.
func (p *Proxy) Stall() { p.set(false, true) }

// Restore ends Refuse or Stall.
func (p *Proxy) Restore() { p.set(false, false) }

func (p *Proxy) set(refusing, stalled bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refusing, p.stalled = refusing, stalled
	p.resumed.Broadcast()
}

func (p *Proxy) waitWhileStalled() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.stalled {
		p.resumed.Wait()
	}
}

func (p *Proxy) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go p.serve(client)
	}
}

func (p *Proxy) serve(client net.Conn) {
	database, err := new(net.Dialer).DialContext(context.Background(), p.network, p.address)
	if err != nil {
		_ = client.Close()
		return
	}
	l := &link{proxy: p, client: client, database: database}
	defer l.close()
	if p.admit(l) {
		defer p.forget(l)
		go l.forwardRequests()
		l.forwardReplies()
	}
}

func (p *Proxy) admit(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.refusing {
		p.links[l] = struct{}{}
	}
	return !p.refusing
}

func (p *Proxy) forget(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}
