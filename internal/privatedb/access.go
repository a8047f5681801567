package privatedb

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	name         = "orderlock" // of both the role and the database
	probeTimeout = 5 * time.Second
)

// access is what a client needs to connect. It is kept in an owner-only file.
type access struct {
	Password string `json:"password"`
	Port     uint32 `json:"port"`
}

func (a access) url() string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(name, a.Password),
		Host:     loopback(a.Port),
		Path:     name,
		RawQuery: "sslmode=disable",
	}
	return u.String()
}

func (d directory) readAccess() (access, error) {
	var a access
	text, err := os.ReadFile(d.accessFile())
	if err == nil {
		err = json.Unmarshal(text, &a)
	}
	if err != nil {
		return a, fmt.Errorf("read the password from %s: %w", d.accessFile(), err)
	}
	return a, nil
}

func (d directory) writeAccess(a access) error {
	text, err := json.Marshal(a) //nolint:gosec // Keeping the password is this file's purpose.
	if err != nil {
		return err
	}
	draft := filepath.Join(d.work(), "access.json")
	if err := os.WriteFile(draft, text, 0o600); err != nil {
		return err
	}
	return publish(draft, d.accessFile())
}

// probe succeeds if this directory's own server accepts connections.
func (d directory) probe(ctx context.Context) (access, error) {
	a, err := d.readAccess()
	if err != nil {
		return a, err
	}
	return a, d.probeAt(ctx, a)
}

func (d directory) probeAt(ctx context.Context, a access) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	// The port may have a new tenant by now, and SCRAM tells it no password.
	conn, err := pgx.Connect(ctx, a.url()+"&require_auth=scram-sha-256")
	if err != nil {
		return err
	}
	defer conn.Close(ctx)

	// A copy of the directory has the same port and password as its original.
	var served string
	if err := conn.QueryRow(ctx, "SHOW data_directory").Scan(&served); err != nil {
		return err
	}
	if !sameFile(served, d.cluster()) {
		return fmt.Errorf("port %d serves %s", a.Port, served)
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func loopback(port uint32) string { return fmt.Sprintf("127.0.0.1:%d", port) }

func portFree(ctx context.Context, port uint32) bool {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback(port))
	return err == nil && listener.Close() == nil
}

// choosePort returns the preferred port if it is free, and otherwise one that is.
func choosePort(ctx context.Context, preferred uint32) (uint32, error) {
	if preferred != 0 && portFree(ctx, preferred) {
		return preferred, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback(0))
	if err != nil {
		return 0, err
	}
	return uint32(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
