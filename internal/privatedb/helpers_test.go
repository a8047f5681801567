package privatedb_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderlock/orderlock/internal/privatedb"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

// childVariable makes the test binary a process that holds the default directory or the named one open.
const childVariable = "PRIVATEDB_TEST_CHILD"

var quiet = slog.New(slog.DiscardHandler)

func TestMain(m *testing.M) {
	if dir, ok := os.LookupEnv(childVariable); ok {
		if err := holdOpen(dir); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(testdb.Main(m))
}

// holdOpen prints the URL and closes the database when standard input ends.
func holdOpen(dir string) error {
	if dir == "" {
		dir = privatedb.DefaultDir()
	}
	db, err := privatedb.Open(context.Background(), dir, quiet)
	if err != nil {
		return err
	}
	fmt.Println(db.URL())
	_, _ = io.Copy(io.Discard, os.Stdin)
	return db.Close()
}

func child(t *testing.T, dir string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), childVariable+"="+dir)
	cmd.Stderr = t.Output()
	return cmd
}

// startChild returns once the child has opened its database.
func startChild(t *testing.T, cmd *exec.Cmd) (url string, stdin io.Closer) {
	t.Helper()
	stdin, err := cmd.StdinPipe()
	check(t, err)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	url, err = bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	return strings.TrimSpace(url), stdin
}

func kill(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	check(t, cmd.Process.Signal(syscall.SIGKILL))
	_ = cmd.Wait()
}

func open(t *testing.T, dir string) *privatedb.DB {
	t.Helper()
	db, err := privatedb.Open(t.Context(), dir, quiet)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

// query returns the first value that sql gives, or "".
func query(t *testing.T, url, sql string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	check(t, err)
	if len(results) == 0 || len(results[0].Rows) == 0 {
		return ""
	}
	return string(results[0].Rows[0][0])
}

func save(t *testing.T, url string) {
	t.Helper()
	query(t, url, "CREATE TABLE kept AS SELECT 'saved' AS word")
}

func wantSaved(t *testing.T, url string) {
	t.Helper()
	if got := query(t, url, "SELECT word FROM kept"); got != "saved" {
		t.Errorf("read %q, want what was saved", got)
	}
}

// processes lists the live processes whose command line mentions text.
func processes(t *testing.T, text string) []string {
	t.Helper()
	table, err := exec.CommandContext(t.Context(), "ps", "-Aww", "-o", "args=").Output()
	check(t, err)
	var found []string
	for line := range strings.Lines(string(table)) {
		if strings.Contains(line, text) {
			found = append(found, line)
		}
	}
	return found
}

// postmaster returns 0 while dir has no server.
func postmaster(dir string) int {
	text, _ := os.ReadFile(filepath.Join(dir, "postgres", "postmaster.pid"))
	first, _, _ := strings.Cut(string(text), "\n")
	pid, _ := strconv.Atoi(first)
	return pid
}

// watchdog returns the process that leads the group of dir's server.
func watchdog(t *testing.T, dir string) int {
	t.Helper()
	server := postmaster(dir)
	leader, err := syscall.Getpgid(server)
	check(t, err)
	if leader == server || leader == syscall.Getpgrp() {
		t.Fatalf("process %d has no watchdog", server)
	}
	return leader
}

// state returns a process's state as ps shows it, or "" if there is no such process.
func state(t *testing.T, pid int) string {
	t.Helper()
	text, _ := exec.CommandContext(t.Context(), "ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return strings.TrimSpace(string(text))
}

func ended(t *testing.T, pid int) bool {
	t.Helper()
	now := state(t, pid)
	return now == "" || now[0] == 'Z'
}

func signal(t *testing.T, pid int, sig syscall.Signal) {
	t.Helper()
	if pid <= 1 {
		t.Fatalf("no process to signal: %d", pid)
	}
	check(t, syscall.Kill(pid, sig))
}

func number(t *testing.T, text string) int {
	t.Helper()
	n, err := strconv.Atoi(strings.TrimSpace(text))
	check(t, err)
	return n
}

// awaitSuccessor waits until a server other than old answers in dir.
func awaitSuccessor(t *testing.T, dir string, old int) {
	t.Helper()
	eventually(t, "a new server answers", func() bool {
		if pid := postmaster(dir); pid == 0 || pid == old {
			return false
		}
		_, err := privatedb.RunningURL(t.Context(), dir)
		return err == nil
	})
}

// eventually polls, since other processes offer no channel to wait on.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one that mentions %q", err, text)
	}
}

func wantMode(t *testing.T, path string, want os.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	if got := info.Mode().Perm(); got != want {
		t.Errorf("%s has mode %o, want %o", path, got, want)
	}
}

// install copies in another process: a program that ours is writing while a
// parallel test forks could not be run.
func install(t *testing.T, from, to string) {
	t.Helper()
	check(t, exec.CommandContext(t.Context(), "install", "-m", "755", from, to).Run())
}
