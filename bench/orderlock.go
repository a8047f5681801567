package main

import (
	"bytes"
	"encoding/json"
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
}

// startOrderlock starts a server on a new database. The first one runs the
// private PostgreSQL, as it would for a user.
func (l *lab) startOrderlock(flags ...string) (*orderlock, error) {
	o := &orderlock{}
	var err error
	if l.postgres != "" {
		if o.database, err = l.newDatabase(); err != nil {
			return nil, err
		}
	}
	addr := l.freeAddr()
	o.service = &service{url: "http://" + addr}
	env := []string{"DATABASE_URL=" + o.database, "ORDERLOCK_DATA_DIR=" + filepath.Join(l.dir, "orderlock")}
	if o.pid, err = l.start(addr, env, *program, append([]string{"serve", "--addr", addr}, flags...)...); err != nil {
		return nil, err
	}
	if _, err = o.send(&client{ctx: l.ctx}, http.MethodGet, "/readyz", ""); err != nil {
		return nil, err
	}
	command := func(args ...string) (string, error) {
		cmd := exec.CommandContext(l.ctx, *program, args...)
		cmd.Env = slices.Concat(os.Environ(), env)
		output, err := cmd.Output()
		return strings.TrimSpace(string(output)), err
	}
	if o.database, err = command("db-url"); err != nil {
		return nil, err
	}
	l.postgres = o.database
	token, err := command("keys", "create", "--name", "clerk-a", "--role", "writer")
	o.authorization = "Bearer " + token
	return o, err
}

func (l *lab) newDatabase() (string, error) {
	address, err := url.Parse(l.postgres)
	if err != nil {
		return "", err
	}
	name := "bench_" + strconv.Itoa(len(l.processes))
	address.Path = "/" + name
	return address.String(), l.sql(l.postgres, "CREATE DATABASE "+name)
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

func lineID(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n+1) }

// orderBody returns an order with so many lines and one payment.
func orderBody(lines int, more string) string {
	items := make([]string, lines)
	for i := range items {
		items[i] = fmt.Sprintf(`{"id":%q,"sku":"A-%d","name":"Mug","quantity":2,"unit_price":1250}`, lineID(i), i)
	}
	return `{"currency":"USD","note":"0","metadata":{"channel":"phone"},"shipping":500,"tax_rate_ppm":88750,` + more +
		`"lines":[` + strings.Join(items, ",") + `],"payments":[{"kind":"charge","amount":1000,"method":"card"}]}`
}

func writesBody(entries []string) string { return `{"writes":[` + strings.Join(entries, ",") + `]}` }

func createEntry(body string) string { return `{"method":"POST","path":"/orders","body":` + body + `}` }

// seed fills an empty database with five-line orders, 1,000 to a customer, and one more for the hot one.
func (o *orderlock) seed(l *lab, name string, count int) (*ledger, error) {
	tags := make([]string, count+1)
	err := forEach(l.ctx, count/1000+1, 2, func(c *client, batch int) error {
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
	return newLedger(name, o, tags), err
}

// call POSTs body, and decodes the answer.
func (o *orderlock) call(c *client, path, body string, answer any) error {
	if _, err := o.send(c, http.MethodPost, path, body); err != nil {
		return err
	}
	return json.Unmarshal(c.answer.Bytes(), answer)
}

// editLine changes a quantity, which rewrites a child row as well as the root.
func (o *orderlock) editLine(book *ledger) func(*client) error {
	line := "/lines/" + lineID(2)
	edits := make([]int, len(book.tags))
	return func(c *client) (err error) {
		i := c.pick(book.hot())
		edits[i]++
		book.tags[i], err = o.send(c, http.MethodPatch, orderPath(i)+line, `{"quantity":`+strconv.Itoa(2+edits[i])+`}`, "If-Match", book.tags[i])
		return err
	}
}

// transact writes size of the client's own orders in one transaction.
func (o *orderlock) transact(book *ledger, size int) func(*client) error {
	return func(c *client) error {
		own := book.hot() / c.of
		first, records, entries := c.pick(book.hot())/c.of, make([]int, size), make([]string, size)
		for n := range records {
			i := (first+n)%own*c.of + c.index
			book.counters[i]++
			records[n] = i
			entries[n] = `{"method":"PATCH","path":"` + orderPath(i) + `","if_match":` + strconv.Quote(book.tags[i]) +
				`,"body":` + noteBody(book.counters[i]) + `}`
		}
		if _, err := o.send(c, http.MethodPost, "/transactions", writesBody(entries)); err != nil {
			return err
		}
		// Like the other workloads, this one picks out the tags and decodes no order.
		rest := c.answer.Bytes()
		for _, i := range records {
			_, rest, _ = bytes.Cut(rest, []byte(`{"status":200,"etag":"\"`))
			tag, _, _ := bytes.Cut(rest, []byte(`\`))
			book.tags[i] = `"` + string(tag) + `"`
		}
		return nil
	}
}
