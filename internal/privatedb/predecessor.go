package privatedb

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// awaitPredecessor waits until no earlier server runs on the cluster. A killed
// owner frees the lock at once, while its server is still shutting down; and
// if the supervisor was killed too, nobody but us will ask it to.
func awaitPredecessor(ctx context.Context, d directory) error {
	for {
		pid, running := d.postmaster(ctx)
		if !running {
			return nil
		}
		// Process ids are reused, so signal only a server that proves to be ours.
		if _, err := d.probe(ctx); err == nil {
			_ = syscall.Kill(pid, syscall.SIGINT) // A fast shutdown; the next round sees whether it worked.
		}
		if !pause(ctx, pollInterval) {
			return fmt.Errorf("an earlier PostgreSQL (process %d) has not stopped: %w", pid, ctx.Err())
		}
	}
}

// postmaster reads PostgreSQL's own record of its process and port. The record
// outlives a power cut, so it counts only while both are in use.
func (d directory) postmaster(ctx context.Context) (pid int, running bool) {
	const pidLine, clusterLine, portLine = 0, 1, 3
	text, err := os.ReadFile(filepath.Join(d.cluster(), "postmaster.pid"))
	lines := strings.Split(string(text), "\n")
	if err != nil || len(lines) <= portLine || !sameFile(lines[clusterLine], d.cluster()) {
		return 0, false
	}
	pid, pidErr := strconv.Atoi(lines[pidLine])
	port, portErr := strconv.ParseUint(lines[portLine], 10, 16)
	if pidErr != nil || portErr != nil || pid <= 0 {
		return 0, false
	}
	return pid, syscall.Kill(pid, 0) == nil && !portFree(ctx, uint32(port))
}
