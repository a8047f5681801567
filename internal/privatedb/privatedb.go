// Package privatedb runs the PostgreSQL that Orderlock uses when it is given
// none: durable, on loopback, and behind a random password.
//
// Any number of processes may open one directory. Whichever holds the
// directory's file lock runs the server; the others use that server, and take
// over if its owner leaves first.
package privatedb

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	pollInterval = 50 * time.Millisecond
	retryDelay   = time.Second
)

// DB is an open private database.
type DB struct {
	dir    directory
	log    *slog.Logger
	tick   func(time.Duration) <-chan time.Time // time.Tick, except in tests
	lock   *flock.Flock
	access access
	server *process // nil unless this process runs it
	close  func() error
}

// DefaultDir is where the data lives unless the user says otherwise.
func DefaultDir() string {
	if os.Geteuid() == 0 {
		// PostgreSQL refuses to run as root, and its account cannot enter /root.
		return "/var/lib/orderlock"
	}
	if xdg := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(xdg) {
		return filepath.Join(xdg, "orderlock")
	}
	return filepath.Join(os.Getenv("HOME"), ".local", "share", "orderlock")
}

// Open attaches to the PostgreSQL that another process runs in dir, or starts
// it. From then until Close it keeps a server running at URL. ctx bounds only
// the opening.
func Open(ctx context.Context, dir string, log *slog.Logger) (*DB, error) {
	return open(ctx, dir, log, time.Tick)
}

func open(ctx context.Context, dir string, log *slog.Logger, tick func(time.Duration) <-chan time.Time) (*DB, error) {
	d, err := createDirectory(dir)
	if err != nil {
		return nil, fmt.Errorf("data directory %s: %w", dir, err)
	}
	db := &DB{dir: d, log: log, tick: tick, lock: flock.New(d.lockFile())}
	if err := db.watchStart(ctx, db.attachOrStart); err != nil {
		return nil, fmt.Errorf("private PostgreSQL in %s: %w", d, errors.Join(err, db.release()))
	}

	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var keeper sync.WaitGroup
	keeper.Go(func() { db.keepRunning(lifetime) })
	db.close = sync.OnceValue(func() error {
		cancel()
		keeper.Wait()
		return db.release()
	})
	return db, nil
}

// URL is the connection string, password included.
func (db *DB) URL() string { return db.access.url() }

// Close stops the server if this process runs it. Further calls do nothing.
func (db *DB) Close() error { return db.close() }

// RunningURL returns the URL of the PostgreSQL that runs in dir, and starts
// nothing.
func RunningURL(ctx context.Context, dir string) (string, error) {
	a, err := directory(dir).probe(ctx)
	if err != nil {
		return "", fmt.Errorf("no database is running in %s: %w", dir, err)
	}
	return a.url(), nil
}

// attachOrStart tries both in turn, because the lock's holder may be on its
// way up or on its way down.
func (db *DB) attachOrStart(ctx context.Context) error {
	for {
		locked, err := db.lock.TryLock()
		if err != nil {
			return err
		}
		if locked {
			db.server, db.access, err = start(ctx, db.dir, 0, db.log)
			return err
		}
		if db.access, err = db.dir.probe(ctx); err == nil {
			return nil
		}
		if !pause(ctx, pollInterval) {
			return fmt.Errorf("another process holds it, but it does not answer: %w", errors.Join(ctx.Err(), err))
		}
	}
}

// keepRunning starts the server again whenever it dies or its owner leaves.
// It insists on the same port, so that connection pools recover by themselves.
func (db *DB) keepRunning(ctx context.Context) {
	for {
		if db.server != nil {
			select {
			case <-ctx.Done():
				return
			case <-db.server.done:
				db.log.ErrorContext(ctx, "PostgreSQL stopped; restarting it", "error", db.dir.withLog(db.server.err, db.access))
			}
		}
		_, err := db.lock.TryLockContext(ctx, pollInterval)
		if err == nil {
			err = db.watchStart(ctx, db.restart)
		}
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			db.log.ErrorContext(ctx, "PostgreSQL did not start; trying again", "error", err)
			pause(ctx, retryDelay)
		}
	}
}

func (db *DB) restart(ctx context.Context) (err error) {
	db.server, _, err = start(ctx, db.dir, db.access.Port, db.log)
	return err
}

// release lets go of the lock last, so that the next owner finds nothing running.
func (db *DB) release() error {
	var err error
	if db.server != nil {
		err = errors.Join(db.server.stop(), os.RemoveAll(db.dir.work()))
	}
	return errors.Join(err, db.lock.Unlock())
}

// pause waits for d and reports whether ctx is still live.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
