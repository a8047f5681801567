package privatedb

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"
)

const (
	reportInterval = 5 * time.Second
	// A start fails once it has made no progress for this long.
	shortPatience = 90 * time.Second
	// A download reports no progress, nor does the checkpoint that ends a recovery.
	longPatience = 10 * time.Minute
)

// stage is how far a start has come. Any change in it counts as progress.
type stage struct {
	description string
	patience    time.Duration
}

// watchStart runs attempt, and logs what it is waiting for. If it stops making
// progress, its context is cancelled and the error names the stage. There is no
// limit on the whole, so that a crash recovery of any length can finish.
func (db *DB) watchStart(ctx context.Context, attempt func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- attempt(ctx) }()

	var last stage
	var since time.Time
	for ticks := db.tick(reportInterval); ; {
		select {
		case err := <-done:
			return err
		case now := <-ticks:
			if current := db.dir.stage(); current != last {
				last, since = current, now
			}
			db.log.WarnContext(ctx, "waiting for PostgreSQL", "dir", string(db.dir), "stage", last.description)
			if now.Sub(since) < last.patience {
				continue
			}
			cancel()
			if err := <-done; err != nil {
				return fmt.Errorf("not ready, and no progress for %v: %s: %w", last.patience, last.description, err)
			}
			return nil
		}
	}
}

// stage reads only the directory, so it also follows another process's start.
func (d directory) stage() stage {
	if _, err := os.Stat(d.downloadMarker()); err == nil {
		return stage{"it is being downloaded", longPatience}
	}
	server, running := readPIDFile(d.cluster())
	if !running {
		server, running = readPIDFile(d.draftCluster())
	}
	switch {
	case !running:
		return stage{"its programs have not started a server yet", shortPatience}
	case server.status == "ready":
		return stage{"it is running, but a test connection fails or takes too long", shortPatience}
	case server.status == "stopping":
		return stage{"an earlier server is shutting down", shortPatience}
	default:
		return stage{"it is starting up or recovering" + d.recoveryProgress(), longPatience}
	}
}

// recoveryProgress returns PostgreSQL's latest report in brackets, or "". It
// logs one every ten seconds for as long as a recovery advances.
func (d directory) recoveryProgress() string {
	text, _ := os.ReadFile(d.logFile()) // With no log there is no report.
	latest := ""
	for line := range strings.Lines(string(text)) {
		if strings.Contains(line, ", elapsed time: ") {
			latest = " (" + strings.TrimSpace(line) + ")"
		}
	}
	return latest
}
