package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// orderlock is a server with its default settings.
type orderlock struct {
	ordersAPI
	database string
	// admin is the Authorization of an admin, in the suites that erase.
	admin string
}

// startOrderlock starts a server on a new database. The first one runs the
// private PostgreSQL, as it would for a user.
func (l *lab) startOrderlock(flags ...string) (o *orderlock, err error) {
	if l.postgres == "" {
		if o, err = l.serve(*program, "", flags...); err != nil {
			return nil, err
		}
		l.postgres = o.database
		return o, l.sql(l.postgres, `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)::int`, &l.postmaster)
	}
	database, err := l.newDatabase()
	if err != nil {
		return nil, err
	}
	return l.serve(*program, database, flags...)
}

// serve starts a build of Orderlock on a database, or on the private one if that is "".
func (l *lab) serve(build, database string, flags ...string) (o *orderlock, err error) {
	addr := l.freeAddr()
	o = &orderlock{ordersAPI: ordersAPI{&service{url: "http://" + addr}}}
	if o.pid, err = l.start(addr, l.settings(database), build, append([]string{"serve", "--addr", addr}, flags...)...); err != nil {
		return nil, err
	}
	if _, err = o.send(&client{ctx: l.ctx}, http.MethodGet, "/readyz", ""); err != nil {
		return nil, err
	}
	if o.database, err = l.command(build, database, "db-url"); err != nil {
		return nil, err
	}
	token, err := l.command(build, database, "keys", "create", "--name", "clerk-a", "--role", "writer")
	o.authorization = "Bearer " + token
	return o, err
}

func (l *lab) settings(database string) []string {
	return append([]string{"DATABASE_URL=" + database, "ORDERLOCK_DATA_DIR=" + filepath.Join(l.dir, "orderlock")}, l.env...)
}

// command runs a build of Orderlock to its end, and returns what it printed.
func (l *lab) command(build, database string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(l.ctx, build, args...)
	cmd.Env, cmd.Stderr = slices.Concat(os.Environ(), l.settings(database)), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}

func (l *lab) newDatabase() (string, error) { return l.createDatabase("template1") }

// copyDatabase returns the URL of a copy. Nobody may be connected to the original.
func (l *lab) copyDatabase(original string) (string, error) {
	config, err := pgx.ParseConfig(original)
	if err != nil {
		return "", err
	}
	return l.createDatabase(config.Database)
}

func (l *lab) createDatabase(template string) (string, error) {
	address, err := url.Parse(l.postgres)
	if err != nil {
		return "", err
	}
	l.databases++
	name := "bench_" + strconv.Itoa(l.databases)
	address.Path = "/" + name
	// The default strategy would write the whole of a large copy to the WAL as well.
	return address.String(), l.sql(l.postgres, "CREATE DATABASE "+name+" TEMPLATE "+template+" STRATEGY FILE_COPY")
}

// settle finishes the work that loading left behind, which would fall on the first rounds.
func (l *lab) settle(database string) error {
	return cmp.Or(l.sql(database, "VACUUM ANALYZE"), l.sql(database, "CHECKPOINT"))
}

// warm reads a database into the operating system's cache, which it may have left while it lay idle.
func (l *lab) warm(database string) error {
	return l.sql(database, "CREATE EXTENSION pg_prewarm; SELECT pg_prewarm(oid, 'read') FROM pg_class WHERE relkind IN ('r', 'i', 't')")
}

// sql runs statements, and scans the first row of the last into dst.
func (l *lab) sql(database, statements string, dst ...any) error {
	conn, err := pgx.Connect(l.ctx, database)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(l.ctx) }()
	if len(dst) > 0 {
		return conn.QueryRow(l.ctx, statements).Scan(dst...)
	}
	_, err = conn.Exec(l.ctx, statements)
	return err
}

const (
	// firstQuantity is that of each line of a new order.
	firstQuantity = 2
	// editedLine is the line whose quantity the workloads change.
	editedLine = 2
)

var editedLinePath = "/lines/" + lineID(editedLine)

func lineID(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n+1) }

// orderBody returns an order with so many lines and one payment.
func orderBody(lines int, more string) string {
	items := make([]string, lines)
	for i := range items {
		items[i] = fmt.Sprintf(`{"id":%q,"sku":"A-%d","name":"Mug","quantity":%d,"unit_price":1250}`, lineID(i), i, firstQuantity)
	}
	return `{"currency":"USD","note":"0","metadata":{"channel":"phone"},"shipping":500,"tax_rate_ppm":88750,` + more +
		`"lines":[` + strings.Join(items, ",") + `],"payments":[{"kind":"charge","amount":1000,"method":"card"}]}`
}

func writesBody(entries []string) string { return `{"writes":[` + strings.Join(entries, ",") + `]}` }

func createEntry(body string) string { return `{"method":"POST","path":"/orders","body":` + body + `}` }

// seed fills an empty database with five-line orders, 1,000 to a customer, and one more for the hot one.
func (o *orderlock) seed(l *lab, name string, count int) (*ledger, error) {
	book := newLedger(name, o, make([]string, count+1))
	return book, o.createOrders(l, book.tags)
}

// createOrders makes an order for each element of tags, and stores its tag there.
func (o *orderlock) createOrders(l *lab, tags []string) error {
	return forEach(l.ctx, (len(tags)-1)/1000+1, 2, func(c *client, batch int) error {
		var customer struct{ ID int }
		var answer struct {
			Results []struct {
				ID   int
				ETag string
			}
		}
		status := ""
		if batch%100 == 1 {
			status = `"status":"confirmed",` // so that a filter has something rare to find
		}
		entries := slices.Repeat([]string{createEntry(orderBody(5, status))}, min(1000, len(tags)-batch*1000))
		if err := o.call(c, "/customers", `{"name":"Shop"}`, &customer); err != nil {
			return err
		}
		err := o.call(c, fmt.Sprintf("/customers/%d/order-batches", customer.ID), writesBody(entries), &answer)
		for _, result := range answer.Results {
			tags[result.ID-1] = result.ETag
		}
		return err
	})
}

// call POSTs body, and decodes the answer.
func (o *orderlock) call(c *client, path, body string, answer any) error {
	if _, err := o.send(c, http.MethodPost, path, body); err != nil {
		return err
	}
	return json.Unmarshal(c.answer.Bytes(), answer)
}

// sendStale edits an order under an old tag, and fails unless that is refused.
func (o *orderlock) sendStale(c *client, path, tag string) error {
	if _, err := o.send(c, http.MethodPatch, path, `{"shipping":1}`, "If-Match", tag); !errors.Is(err, errConflict) {
		return fmt.Errorf("a stale write was not refused: %w", err)
	}
	return nil
}

func (o *orderlock) setQuantity(c *client, record int, tag string, quantity int) (string, error) {
	return o.send(c, http.MethodPatch, orderPath(record)+editedLinePath, quantityBody(quantity), "If-Match", tag)
}

func quantityBody(quantity int) string { return `{"quantity":` + strconv.Itoa(quantity) + `}` }

// trial returns a trial of this server by the whole crowd.
func (o *orderlock) trial(workload, contender string, style httpStyle, op func(*client) error) *trial {
	return &trial{workload: workload, contender: contender, clients: crowd, style: style, op: op, server: o.pid}
}
