package program

import (
	"bufio"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestTheServerAndItsLogOutliveTheLogsReader(t *testing.T) {
	t.Parallel()
	pipe := filepath.Join(t.TempDir(), "log")
	must(t, syscall.Mkfifo(pipe, 0o600))
	openPipe := func(flag int) *os.File {
		file, err := os.OpenFile(pipe, flag, 0)
		must(t, err)
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	// Opened for writing too, the reading end does not wait for a writer.
	reader := openPipe(os.O_RDWR)
	server := apitest.Command(t, "serve", "--addr", "127.0.0.1:0", "--database-url", apitest.New(t).DatabaseURL)
	writer := openPipe(os.O_WRONLY)
	server.Stderr = writer
	must(t, server.Start())
	must(t, writer.Close())
	url := "http://" + readUntil(t, reader, "listening").String("addr")

	// These requests overfill the server's buffer, so it has to write while nobody reads.
	must(t, reader.Close())
	for range 1000 {
		fetch(t, http.DefaultClient, url+"/me")
	}
	reader = openPipe(os.O_RDONLY)
	lost := apitest.Go(t, func() apitest.Entry { return readUntil(t, reader, "log lines were lost", "shutting down") })
	must(t, server.Process.Signal(syscall.SIGTERM))
	if count := lost.Wait()["count"]; count == nil {
		t.Error("the log does not say how many lines were lost")
	}
	must(t, server.Wait())
}

// readUntil reads entries until each message has come in turn, and returns the
// entry of the first. Every line must be whole.
func readUntil(t *testing.T, log *os.File, messages ...string) apitest.Entry {
	t.Helper()
	var found []apitest.Entry
	for lines := bufio.NewScanner(log); len(found) < len(messages); {
		if !lines.Scan() {
			t.Fatalf("the log ended without %q", messages[len(found)])
		}
		var entry apitest.Entry
		must(t, json.Unmarshal(lines.Bytes(), &entry))
		if entry["msg"] == messages[len(found)] {
			found = append(found, entry)
		}
	}
	return found[0]
}
