package main

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"

	"strconv"
	"strings"
	"sync/atomic"
)

// desk is one client's own order and customer, and what it does with them.
type desk struct {
	*orderlock
	c                     *client
	body                  string
	order, customer       string // paths
	tag, customerTag, was string
	steps                 int
}

// A step makes the requests that its name lists, and leaves the desk fit for another.
var steps = []struct {
	name string
	do   func(*desk) error
}{
	{"Create", func(d *desk) error { return d.do("POST", "/orders", d.body) }},
	{"Get", func(d *desk) error { return d.do("GET", d.order, "") }},
	{"Get, 304", func(d *desk) error { return d.do("GET", d.order, "", "If-None-Match", d.tag) }},
	{"List 100", func(d *desk) error { return d.do("GET", "/orders?sort=desc", "") }},
	{"Patch", func(d *desk) error { return d.edit("PATCH", "", noteBody(unique.Add(1))) }},
	{"Patch, keyed", func(d *desk) error { return d.edit("PATCH", "", noteBody(unique.Add(1)), "Idempotency-Key", key()) }},
	{"Put", func(d *desk) error {
		whole, _, _ := strings.Cut(d.body, `,"payments"`)
		return d.edit("PUT", "", withCounter(whole+"}", unique.Add(1)))
	}},
	{"Edit a line", func(d *desk) error { return d.edit("PATCH", "/lines/"+lineID(1), `{"name":"`+key()+`"}`) }},
	{"Remove and add a line", func(d *desk) error {
		return cmp.Or(d.edit("DELETE", "/lines/"+lineID(0), ""),
			d.edit("POST", "/lines", `{"id":"`+lineID(0)+`","sku":"A","quantity":1,"unit_price":5}`))
	}},
	{"Adjust", func(d *desk) error { return d.adjust(d.order) }},
	{"Adjust one hot order", func(d *desk) error { return d.adjust(*hotOrder.Load()) }},
	{"Pay, 50 an order", func(d *desk) error {
		if d.steps++; d.steps%50 == 0 {
			return d.newOrder()
		}
		return d.edit("POST", "/payments", `{"kind":"charge","amount":1}`)
	}},
	{"Create and delete", func(d *desk) error {
		draft, _, _ := strings.Cut(d.body, `,"payments"`)
		path, tag, err := d.create("/orders", draft+"}")
		return cmp.Or(err, d.do("DELETE", path, "", "If-Match", tag))
	}},
	{"412", func(d *desk) error { return d.sendStale(d.c, d.order, d.was) }},
	{"Merge", func(d *desk) error {
		base := d.was
		d.steps++
		d.was = d.tag
		return d.edit("POST", "/merge", fmt.Sprintf(`{"base_etag":%q,"patch":{"metadata":{"k%d":%q}}}`, base, d.steps%2, key()))
	}},
	{"List revisions", func(d *desk) error { return d.do("GET", d.order+"/revisions", "") }},
	{"Get a revision", func(d *desk) error { return d.do("GET", d.order+"/revisions/1", "") }},
	{"Lease, renew, write, release", (*desk).leaseCycle},
	{"List leases and their events", func(d *desk) error {
		return cmp.Or(d.do("GET", d.order+"/leases", ""), d.do("GET", d.order+"/lease-events", ""))
	}},
	{"Patch a customer", func(d *desk) (err error) {
		d.customerTag, err = d.send(d.c, "PATCH", d.customer, `{"name":"`+key()+`"}`, "If-Match", d.customerTag)
		return err
	}},
	{"Transaction with a read", func(d *desk) error {
		return d.transact("/transactions", fmt.Sprintf(`"reads":[{"path":%q,"etag":%q}],`, d.customer, d.customerTag))
	}},
	{"Batch of one", func(d *desk) error { return d.transact(d.customer+"/order-batches", "") }},
	{"Request and get a statement", func(d *desk) error {
		return cmp.Or(d.do("POST", d.customer+"/statements", ""), d.do("GET", "/statements/1", ""))
	}},
	{"Feed, 100 changes", func(d *desk) error { return d.do("GET", "/changes", "") }},
}

var (
	unique   atomic.Int64
	hotOrder atomic.Pointer[string]
)

func key() string { return strconv.FormatInt(unique.Add(1), 10) }

func (d *desk) do(method, path, body string, headers ...string) error {
	_, err := d.send(d.c, method, path, body, headers...)
	return err
}

func (d *desk) edit(method, below, body string, headers ...string) (err error) {
	d.tag, err = d.send(d.c, method, d.order+below, body, append(headers, "If-Match", d.tag)...)
	return err
}

func (d *desk) adjust(order string) error {
	return d.do("POST", order+"/lines/"+lineID(1)+"/adjustments", `{"delta":1}`, "Idempotency-Key", key())
}

// create returns the path and tag of what it made.
func (d *desk) create(collection, body string) (path, tag string, err error) {
	tag, err = d.send(d.c, http.MethodPost, collection, body)
	var id int
	_, _ = fmt.Sscanf(d.c.answer.String()[:min(32, d.c.answer.Len())], `{"id":%d`, &id)
	return collection[strings.LastIndexByte(collection, '/'):] + "/" + strconv.Itoa(id), tag, err
}

func (d *desk) newOrder() (err error) {
	d.order, d.tag, err = d.create("/orders", d.body)
	return err
}

func (d *desk) leaseCycle() error {
	lease, _, err := d.create(d.order+"/leases", "")
	token := member(d.c.answer.Bytes(), "token")
	return cmp.Or(err, d.do("POST", lease+"/renew", "", "Lease-Token", token),
		d.edit("PATCH", "", noteBody(unique.Add(1)), "Lease-Token", token), d.do("DELETE", lease, ""))
}

func (d *desk) transact(path, reads string) error {
	err := d.do("POST", path, fmt.Sprintf(`{%s"writes":[{"method":"PATCH","path":%q,"if_match":%q,"body":%s}]}`,
		reads, d.order, d.tag, noteBody(unique.Add(1))))
	_, rest, _ := bytes.Cut(d.c.answer.Bytes(), []byte(`"etag":"\"`))
	tag, _, _ := bytes.Cut(rest, []byte(`\`))
	d.tag = `"` + string(tag) + `"`
	return err
}

// newDesks gives each client an order at its second version.
func newDesks(l *lab, server *orderlock, clients, lines int) ([]*desk, error) {
	desks := make([]*desk, clients)
	err := forEach(l.ctx, clients, 8, func(c *client, i int) (err error) {
		d := &desk{orderlock: server, c: c}
		if d.customer, d.customerTag, err = d.create("/customers", `{"name":"Shop"}`); err != nil {
			return err
		}
		d.body = orderBody(lines, `"customer_id":`+strings.TrimPrefix(d.customer, "/customers/")+",")
		err = d.newOrder()
		desks[i], d.was = d, d.tag
		hotOrder.Store(new(d.order))
		return cmp.Or(err, d.edit("PATCH", "", noteBody(-1)))
	})
	return desks, err
}

// routes times every route once, for each size of order and of crowd, starting from an empty database.
func routes(l *lab) error {
	crowds := []int{1, 64, 256}
	rows := make([]string, len(steps))
	var memory []string
	for _, lines := range []int{5, 1000} {
		server, err := l.startOrderlock()
		if err != nil {
			return err
		}
		for i, step := range steps {
			for _, clients := range crowds {
				if !l.wanted.MatchString(fmt.Sprintf("%s/%d/%d", step.name, lines, clients)) {
					continue
				}
				s, err := timeStep(l, server, clients, lines, step.do)
				if err != nil {
					return fmt.Errorf("%s, %d lines, %d clients: %w", step.name, lines, clients, err)
				}
				rows[i] += " " + grouped(s.rate) + " |"
			}
		}
		memory = append(memory, fmt.Sprintf("%.0f MB with %d lines", peakMB(server.pid), lines))
	}
	fmt.Println("| Steps a second | 5 lines: 1 client | 64 | 256 | 1,000 lines: 1 client | 64 | 256 |\n|---|--:|--:|--:|--:|--:|--:|")
	for i, row := range rows {
		if row != "" {
			fmt.Printf("| %s |%s\n", steps[i].name, row)
		}
	}
	fmt.Printf("\nThe server's peak memory: %s.\n", strings.Join(memory, ", "))
	return nil
}

func timeStep(l *lab, server *orderlock, clients, lines int, step func(*desk) error) (sample, error) {
	desks, err := newDesks(l, server, clients, lines)
	if err != nil {
		return sample{}, err
	}
	return measure(l.ctx, clients, *duration/3, func(c *client) error {
		desks[c.index].c = c
		return step(desks[c.index])
	})
}
