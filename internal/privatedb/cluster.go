package privatedb

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
)

// createCluster builds the cluster in the work folder, so that a first start
// that is cut short leaves nothing half-made for the next one to trip over.
func (r *runner) createCluster(ctx context.Context) error {
	a := access{Password: rand.Text()}
	draft, passwordFile := r.dir.draftCluster(), filepath.Join(r.dir.work(), "password")
	if err := errors.Join(os.Mkdir(draft, 0o700), os.WriteFile(passwordFile, []byte(a.Password), 0o600)); err != nil {
		return err
	}
	if err := errors.Join(r.handOver(draft), r.handOver(passwordFile)); err != nil {
		return err
	}
	err := r.run(ctx, "", "initdb", "--pgdata", draft, "--encoding", "UTF8", "--locale", "C",
		"--username", name, "--pwfile", passwordFile, "--auth", "scram-sha-256")
	if err == nil {
		// In single-user mode the server reads statements from its input, and needs no port.
		err = r.run(ctx, "CREATE DATABASE "+name+"\n", "postgres", "--single", "-D", draft, "-c", "exit_on_error=on", "postgres")
	}
	if err := errors.Join(err, os.Remove(passwordFile)); err != nil {
		return r.dir.withLog(err, a)
	}
	if err := r.dir.writeAccess(a); err != nil {
		return err
	}
	return publish(draft, r.dir.cluster())
}
