//go:build record

package upgrade

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/testdb"
	"github.com/orderlock/orderlock/test/upgrade/released"
)

// recorder drives the released build, and collects the recording.
type recorder struct {
	recording
	t       *testing.T
	program *released.Program
	server  *released.Server
	conn    *pgx.Conn
	// questions are sent once the dump is made, and their answers recorded.
	questions []released.Request
}

// TestRecord writes the files in testdata.
func TestRecord(t *testing.T) {
	url := testdb.Empty(t)
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	r := &recorder{t: t, program: released.Build(t, url), conn: conn}
	r.Token, r.server = r.program.CreateKey("clerk-a"), r.program.Serve()
	r.writeHistory()
	r.dump(url)

	// The released build answers 500 wherever it meets the owner's numeric total in
	// a revision. With that taken out, it gives the answers that it should have given.
	r.sql(`SET LOCAL orderlock.writer = 'server';
		UPDATE revisions SET root = regexp_replace(root, '"total": \d+\.\d+, ', '', 'g')`)
	r.server = r.program.Serve()
	r.awaitBackgroundWork()
	r.askAboutAggregates()
	for _, question := range r.questions {
		r.Exchanges = append(r.Exchanges, r.exchange(question))
	}
	r.Feed = r.exchange(r.Feed.Request)
	r.save()
}

func (r *recorder) sql(statements string) {
	r.t.Helper()
	_, err := r.conn.Exec(r.t.Context(), statements)
	must(r.t, err)
}

// request returns a request of clerk-a's. Headers come as names and values.
func (r *recorder) request(method, path, body string, headers ...string) released.Request {
	request := released.Request{Token: r.Token, Method: method, Path: path, Body: body, Headers: released.Headers{}}
	for i := 0; i < len(headers); i += 2 {
		request.Headers[headers[i]] = headers[i+1]
	}
	return request
}

// do sends a request that must succeed. One with an Idempotency-Key is repeated after the dump.
func (r *recorder) do(request released.Request) released.Answer {
	r.t.Helper()
	if request.Headers["Idempotency-Key"] != "" {
		r.questions = append(r.questions, request)
	}
	return r.server.Succeed(request)
}

func (r *recorder) ask(paths ...string) {
	for _, path := range paths {
		r.questions = append(r.questions, r.request("GET", path, ""))
	}
}

func (r *recorder) awaitBackgroundWork() {
	apitest.Eventually(r.t, "revisions to be described, and statements computed", func() (done bool) {
		must(r.t, r.conn.QueryRow(r.t.Context(), `SELECT NOT EXISTS (SELECT FROM revisions WHERE paths IS NULL)
			AND NOT EXISTS (SELECT FROM statements WHERE completed_at IS NULL)`).Scan(&done))
		return done
	})
}

// askAboutAggregates asks for every order and customer that ever was, with its history and its leases.
func (r *recorder) askAboutAggregates() {
	rows, _ := r.conn.Query(r.t.Context(), `
		SELECT format('/%ss/%s', kind, id), array_agg(format('"%s.%s"', version, tag) ORDER BY version), bool_or(action = 'deleted')
		FROM revisions GROUP BY kind, id ORDER BY kind, id`)
	var (
		path    string
		tags    []string
		deleted bool
	)
	r.Aggregates = map[string]string{}
	_, err := pgx.ForEachRow(rows, []any{&path, &tags, &deleted}, func() error {
		first := len(r.questions)
		if !deleted {
			r.Aggregates[path] = tags[len(tags)-1]
		}
		for i := range tags {
			r.ask(fmt.Sprint(path, "/revisions/", i+1))
		}
		if path != r.Drifted { // The migration gives that order another version.
			r.ask(path, path+"/revisions")
			if len(tags) > 1 {
				r.questions = append(r.questions, r.request("PATCH", path, `{"tax_rate_ppm":1}`, "If-Match", tags[0]))
			}
		}
		// The holder asks these questions with the token, and reads once without it.
		for _, l := range r.Leases {
			if l.On == path && l.Key == r.Token && l.Mode != "shared" {
				for _, question := range r.questions[first:] {
					question.Headers["Lease-Token"] = l.Token
				}
				r.ask(path)
			}
		}
		return nil
	})
	must(r.t, err)
}

// exchange sends a request, and drops from the answer what may differ another time.
func (r *recorder) exchange(request released.Request) exchange {
	answer := r.server.Send(request)
	switch {
	case answer.Status >= 500:
		r.t.Fatalf("%s %s answered %v", request.Method, request.Path, answer)
	case answer.Status >= 400:
		maps.DeleteFunc(answer.Body, func(name string, _ any) bool { return name == "request_id" || name == "detail" })
	case request.Path == r.PendingStatement:
		delete(answer.Body, "completed_at")
	case request.Path == r.Feed.Request.Path:
		delete(answer.Body, "next_cursor") // An entry's tag is drawn when it leaves the outbox.
	}
	return exchange{request, answer}
}

func (r *recorder) dump(url string) {
	r.DumpedAt = time.Now().UTC()
	cmd := exec.CommandContext(r.t.Context(), "pg_dump", "--no-owner", "--no-privileges", "--no-toast-compression", "--rows-per-insert=1000", url)
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	must(r.t, err)
	// Comments, psql's meta-commands and empty lines go.
	text = regexp.MustCompile(`(?m)^(--.*|\\.*|)\n`).ReplaceAll(text, nil)
	header := "-- Code generated by TestRecord, with the build of commit " + released.Commit + ". DO NOT EDIT.\n"
	must(r.t, os.WriteFile(dumpFile, append([]byte(header), text...), 0o644))
}

// save writes the recording with one exchange on each line.
func (r *recorder) save() {
	text, err := json.Marshal(r.recording)
	must(r.t, err)
	text = bytes.ReplaceAll(text, []byte(`{"request":`), []byte("\n"+`{"request":`))
	must(r.t, os.WriteFile(answersFile, append(text, '\n'), 0o644))
}

// withIDs turns each #N into the UUID that ends in the digit N.
func withIDs(text string) string {
	return strings.ReplaceAll(text, "#", "00000000-0000-4000-8000-00000000000")
}
