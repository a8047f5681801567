package privatedb

import (
	"context"
	"fmt"
	"syscall"
)

// awaitPredecessor waits until no earlier server runs on the cluster. A killed
// owner frees the lock at once, while its server is still shutting down; and
// if the watchdog was killed too, nobody but us will ask it to.
func awaitPredecessor(ctx context.Context, d directory) error {
	for {
		// The record outlives a power cut, so it counts only while its port is in use too.
		server, running := readPIDFile(d.cluster())
		if !running || portFree(ctx, server.port) {
			return nil
		}
		// Process ids are reused, so signal only a server that proves to be ours.
		if _, err := d.probe(ctx); err == nil {
			_ = syscall.Kill(server.pid, syscall.SIGINT) // A fast shutdown; the next round sees whether it worked.
		}
		if !pause(ctx, pollInterval) {
			return fmt.Errorf("an earlier PostgreSQL (process %d) has not stopped: %w", server.pid, ctx.Err())
		}
	}
}
