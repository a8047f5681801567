package main

import (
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
	body                  string // of a new order
	order, customer       string // paths
	tag, customerTag, was string
	// hot is the path of an order that all the desks share.
	hot   string
	steps int
	// stock holds orders that were made beforehand, for steps that use them up or need several.
	stock []version
}

type version struct{ path, tag string }

type desks []*desk

// newDesks gives each client an order at its second version.
func newDesks(l *lab, server *orderlock, clients, lines int) (desks, error) {
	all := make(desks, clients)
	err := forEach(l.ctx, clients, 8, func(c *client, i int) (err error) {
		d := &desk{orderlock: server, c: c}
		if d.customer, d.customerTag, err = d.create("/customers", `{"name":"Shop"}`); err != nil {
			return err
		}
		d.body = orderBody(lines, `"customer_id":`+strings.TrimPrefix(d.customer, "/customers/")+",")
		err = d.newOrder()
		all[i], d.was = d, d.tag
		return cmp.Or(err, d.patch())
	})
	if err != nil {
		return nil, err
	}
	for _, d := range all {
		d.hot = all[0].order
	}
	return all, nil
}

// each returns an operation in which each client takes the step at its own desk.
func (all desks) each(step func(*desk) error) func(*client) error {
	return func(c *client) error {
		d := all[c.index]
		d.c = c
		d.steps++
		return step(d)
	}
}

var unique atomic.Int64

func key() string { return strconv.FormatInt(unique.Add(1), 10) }

func newNote() string { return noteBody(unique.Add(1)) }

func (d *desk) do(method, path, body string, headers ...string) error {
	_, err := d.send(d.c, method, path, body, headers...)
	return err
}

func (d *desk) edit(method, below, body string, headers ...string) (err error) {
	d.tag, err = d.send(d.c, method, d.order+below, body, append(headers, "If-Match", d.tag)...)
	return err
}

func (d *desk) patchCustomer(body string) (err error) {
	d.customerTag, err = d.send(d.c, http.MethodPatch, d.customer, body, "If-Match", d.customerTag)
	return err
}

func (d *desk) patch() error { return d.edit(http.MethodPatch, "", newNote()) }

func (d *desk) editQuantity() error {
	return d.edit(http.MethodPatch, editedLinePath, quantityBody(firstQuantity+d.steps))
}

func (d *desk) adjust(order string) error {
	return d.do(http.MethodPost, order+editedLinePath+"/adjustments", `{"delta":1}`, "Idempotency-Key", key())
}

// create returns the path and tag of what it made.
func (d *desk) create(collection, body string) (path, tag string, err error) {
	tag, err = d.send(d.c, http.MethodPost, collection, body)
	var id int
	_, _ = fmt.Sscanf(string(d.c.answer.Bytes()[:min(32, d.c.answer.Len())]), `{"id":%d`, &id)
	return collection[strings.LastIndexByte(collection, '/'):] + "/" + strconv.Itoa(id), tag, err
}

func (d *desk) newOrder() (err error) {
	d.order, d.tag, err = d.create("/orders", d.body)
	return err
}

// unpaid returns the body of an order that has no payment, and so can be replaced or deleted.
func (d *desk) unpaid() string {
	rest, _, _ := strings.Cut(d.body, `,"payments"`)
	return rest + "}"
}

func (d *desk) stockUp() error {
	path, tag, err := d.create("/orders", d.unpaid())
	d.stock = append(d.stock, version{path, tag})
	return err
}

// useUp makes a request to the next order in stock.
func (d *desk) useUp(method, below string, headers ...string) error {
	if len(d.stock) == 0 {
		return errExhausted
	}
	next := d.stock[0]
	d.stock = d.stock[1:]
	return d.do(method, next.path+below, "", append(headers, "If-Match", next.tag)...)
}

// withLease takes a lease on the desk's order, runs meanwhile, and releases it.
func (d *desk) withLease(meanwhile func(lease, token string) error) error {
	lease, _, err := d.create(d.order+"/leases", "")
	if err != nil {
		return err
	}
	return cmp.Or(meanwhile(lease, member(d.c.answer.Bytes(), "token")), d.do(http.MethodDelete, lease, ""))
}

// transact patches the desk's order in a transaction or a batch, with any reads before the writes.
func (d *desk) transact(path, reads string) error {
	if err := d.do(http.MethodPost, path, `{`+reads+`"writes":[`+patchEntry(d.order, d.tag, newNote())+`]}`); err != nil {
		return err
	}
	tags, err := tagsIn(d.c.answer.Bytes(), 1)
	if err == nil {
		d.tag = tags[0]
	}
	return err
}

// patchStock patches the first few orders in stock with one request.
func (d *desk) patchStock(path, list string, count int) error {
	entries := make([]string, count)
	for i, order := range d.stock[:count] {
		entries[i] = patchEntry(order.path, order.tag, newNote())
	}
	tags, err := d.sendEntries(d.c, path, list, entries)
	for i, tag := range tags {
		d.stock[i].tag = tag
	}
	return err
}

func (d *desk) getStock() error {
	entries := make([]string, len(d.stock))
	for i, order := range d.stock {
		entries[i] = getEntry(order.path)
	}
	_, err := d.sendEntries(d.c, "/bulk", "requests", entries)
	return err
}
