package privatedb

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// portAttempts bounds how often a start may lose a free port to another program.
const portAttempts = 5

// parameters returns the server's settings on the given operating system.
func parameters(goos string) map[string]string {
	settings := map[string]string{
		"listen_addresses":        "127.0.0.1",
		"unix_socket_directories": "",
		"fsync":                   "on",
		"shared_buffers":          "256MB",
		"max_wal_size":            "4GB",
		"max_connections":         "300",
	}
	if goos == "darwin" {
		// On macOS every other method leaves a commit in the drive's cache.
		settings["wal_sync_method"] = "fsync_writethrough"
	}
	return settings
}

// start runs the server on port or, if that is 0, on the port it last had
// where possible. The caller holds the directory's lock.
func start(ctx context.Context, d directory, port uint32, log *slog.Logger) (*process, access, error) {
	if err := awaitPredecessor(ctx, d); err != nil {
		return nil, access{}, err
	}
	r := &runner{dir: d, release: func() error { return nil }}
	if err := r.prepare(ctx, log); err != nil {
		return nil, access{}, errors.Join(err, r.release())
	}
	server, a, err := r.serve(ctx, port)
	if err != nil {
		return nil, access{}, errors.Join(err, r.release())
	}
	go func() {
		<-server.done
		_ = r.release() // It only closes a lock file.
	}()
	if err := d.writeAccess(a); err != nil {
		return nil, access{}, errors.Join(err, server.stop())
	}
	log.InfoContext(ctx, "started PostgreSQL", "dir", string(d), "port", a.Port)
	return server, a, nil
}

// prepare leaves the directory with a new work folder and a cluster, and the
// runner with programs that fit that cluster.
func (r *runner) prepare(ctx context.Context, log *slog.Logger) error {
	major, err := r.dir.clusterMajor()
	if err != nil {
		return err
	}
	if r.install, err = chooseInstallation(ctx, major, likelyHomes(ctx)); err != nil {
		return err
	}
	if err := os.RemoveAll(r.dir.work()); err != nil {
		return err
	}
	if err := os.Mkdir(r.dir.work(), 0o700); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if r.account, err = dropRoot(r.dir); err != nil {
			return err
		}
	}
	if r.install.home == "" {
		log.InfoContext(ctx, "no installed PostgreSQL fits; using a download", "version", r.install.major)
		if err := r.download(ctx); err != nil {
			return err
		}
	}
	if err := r.bringInReach(); err != nil {
		return err
	}
	if major == 0 {
		return r.createCluster(ctx)
	}
	return nil
}

// serve returns a server that is ready on port or, if that is 0, on a free one.
func (r *runner) serve(ctx context.Context, port uint32) (*process, access, error) {
	a, err := r.dir.readAccess()
	if err != nil {
		return nil, a, err
	}
	if port != 0 {
		a.Port = port
		server, err := r.launch(ctx, a)
		return server, a, err
	}
	for attempt := 1; ; attempt++ {
		if a.Port, err = choosePort(ctx, a.Port); err != nil {
			return nil, a, err
		}
		server, err := r.launch(ctx, a)
		if err == nil || ctx.Err() != nil || attempt == portAttempts || portFree(ctx, a.Port) {
			return server, a, err
		}
	}
}

// launch lets ctx cut the start short, but not stop the server that it returns.
func (r *runner) launch(ctx context.Context, a access) (*process, error) {
	args := []string{"-D", r.dir.cluster(), "-p", fmt.Sprint(a.Port)}
	for setting, value := range parameters(runtime.GOOS) {
		args = append(args, "-c", setting+"="+value)
	}
	server, err := r.begin(syscall.SIGINT, "", "postgres", args...) // SIGINT is a fast shutdown.
	if err != nil {
		return nil, err
	}
	if err := awaitReady(ctx, r.dir, server, a); err != nil {
		return nil, r.dir.withLog(errors.Join(err, server.stop()), a)
	}
	return server, nil
}

func awaitReady(ctx context.Context, d directory, server *process, a access) error {
	for {
		var err error
		// Until the record says so, whatever answers on the port may be someone else's.
		if record, _ := readPIDFile(d.cluster()); record.pid == server.pid && record.status == "ready" {
			if err = d.probeAt(ctx, a); err == nil || refusedForGood(err) {
				return err
			}
		}
		select {
		case <-server.done:
			return errors.Join(errors.New("the server ended while it was starting"), server.err)
		default:
		}
		if !pause(ctx, pollInterval) {
			return errors.Join(ctx.Err(), err)
		}
	}
}

// refusedForGood recognizes a refused login and a missing database.
func refusedForGood(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (strings.HasPrefix(refusal.Code, "28") || refusal.Code == "3D000")
}
