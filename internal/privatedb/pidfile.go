package privatedb

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// pidFile is PostgreSQL's own record of a server, from postmaster.pid.
type pidFile struct {
	pid    int
	port   uint32
	status string // "starting", "ready", "standby" or "stopping"; at first ""
}

// readPIDFile reports false unless the record is this cluster's and its process exists.
func readPIDFile(cluster string) (pidFile, bool) {
	const pidLine, clusterLine, portLine, statusLine = 0, 1, 3, 7
	text, err := os.ReadFile(filepath.Join(cluster, "postmaster.pid"))
	lines := strings.Split(string(text), "\n")
	if err != nil || len(lines) <= portLine || !sameFile(lines[clusterLine], cluster) {
		return pidFile{}, false
	}
	pid, pidErr := strconv.Atoi(lines[pidLine])
	port, portErr := strconv.ParseUint(lines[portLine], 10, 16)
	if pidErr != nil || portErr != nil || pid <= 0 {
		return pidFile{}, false
	}
	record := pidFile{pid: pid, port: uint32(port)}
	if len(lines) > statusLine {
		record.status = strings.TrimSpace(lines[statusLine])
	}
	return record, syscall.Kill(pid, 0) == nil
}
