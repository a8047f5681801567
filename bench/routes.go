package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// step makes the requests that its name lists, and leaves the desk fit for another.
type step struct {
	name string
	// stock is how many orders each desk needs beforehand.
	stock int
	do    func(*desk) error
}

// plenty is the stock of a step that uses orders up. It stands for a share of a fixed number of lines.
const plenty = -1

var steps = []step{
	{"Create", 0, func(d *desk) error { return d.do("POST", "/orders", d.body) }},
	{"Create, keyed", 0, func(d *desk) error { return d.do("POST", "/orders", d.body, "Idempotency-Key", key()) }},
	{"Get", 0, func(d *desk) error { return d.do("GET", d.order, "") }},
	{"Get, 304", 0, func(d *desk) error { return d.do("GET", d.order, "", "If-None-Match", d.tag) }},
	{"List 100", 0, func(d *desk) error { return d.do("GET", "/orders?sort=desc", "") }},
	{"Search by customer", 0, func(d *desk) error { return d.do("GET", "/orders?"+d.ofCustomer(), "") }},
	{"Export by customer", 0, func(d *desk) error { return d.do("GET", "/orders/export?format=ndjson&"+d.ofCustomer(), "") }},
	{"Patch", 0, (*desk).patch},
	{"Patch, keyed", 0, func(d *desk) error { return d.edit("PATCH", "", newNote(), "Idempotency-Key", key()) }},
	{"Put", 0, func(d *desk) error { return d.edit("PUT", "", withCounter(d.unpaid(), unique.Add(1))) }},
	{"Edit a line", 0, (*desk).editQuantity},
	{"Remove and add a line", 0, func(d *desk) error {
		return cmp.Or(d.edit("DELETE", "/lines/"+lineID(0), ""),
			d.edit("POST", "/lines", `{"id":"`+lineID(0)+`","sku":"A","quantity":1,"unit_price":5}`))
	}},
	{"Adjust", 0, func(d *desk) error { return d.adjust(d.order) }},
	{"Adjust one hot order", 0, func(d *desk) error { return d.adjust(d.hot) }},
	{"Pay, 50 an order", 0, func(d *desk) error {
		if d.steps%50 == 0 {
			return d.newOrder()
		}
		return d.edit("POST", "/payments", `{"kind":"charge","amount":1}`)
	}},
	{"Add and remove a shipment", 0, func(d *desk) error {
		if d.steps == 1 {
			return d.edit("PATCH", "", `{"status":"confirmed"}`)
		}
		id := lineID(d.steps)
		return cmp.Or(d.edit("POST", "/shipments", `{"id":"`+id+`","items":[{"line_id":"`+lineID(0)+`","quantity":1}]}`),
			d.edit("DELETE", "/shipments/"+id, ""))
	}},
	{"Delete", plenty, func(d *desk) error { return d.useUp("DELETE", "") }},
	{"Erase", plenty, func(d *desk) error { return d.useUp("POST", "/erasure", "Authorization", d.admin) }},
	{"412", 0, func(d *desk) error { return d.sendStale(d.c, d.order, d.was) }},
	{"Merge", 0, func(d *desk) error {
		base := d.was
		d.was = d.tag
		return d.edit("POST", "/merge", fmt.Sprintf(`{"base_etag":%q,"patch":{"metadata":{"k%d":%q}}}`, base, d.steps%2, key()))
	}},
	{"Revert", 0, func(d *desk) error { return d.edit("POST", fmt.Sprintf("/revisions/%d/revert", d.steps+1), "{}") }},
	{"List revisions", 0, func(d *desk) error { return d.do("GET", d.order+"/revisions", "") }},
	{"Get a revision", 0, func(d *desk) error { return d.do("GET", d.order+"/revisions/1", "") }},
	{"Lease and release", 0, func(d *desk) error { return d.withLease(func(_, _ string) error { return nil }) }},
	{"Lease, renew, write, release", 0, func(d *desk) error {
		return d.withLease(func(lease, token string) error {
			return cmp.Or(d.do("POST", lease+"/renew", "", "Lease-Token", token), d.edit("PATCH", "", newNote(), "Lease-Token", token))
		})
	}},
	{"List leases and their events", 0, func(d *desk) error {
		return cmp.Or(d.do("GET", d.order+"/leases", ""), d.do("GET", d.order+"/lease-events", ""))
	}},
	{"Lease, list and release by group", 0, func(d *desk) error {
		group := key()
		return cmp.Or(d.do("POST", d.order+"/leases", `{"group":"`+group+`"}`),
			d.do("GET", "/leases?group="+group, ""), d.do("DELETE", "/leases?group="+group, ""))
	}},
	{"Create and delete a customer", 0, func(d *desk) error {
		path, tag, err := d.create("/customers", `{"name":"Shop"}`)
		return cmp.Or(err, d.do("DELETE", path, "", "If-Match", tag))
	}},
	{"Get a customer", 0, func(d *desk) error { return d.do("GET", d.customer, "") }},
	{"List 100 customers", 0, func(d *desk) error { return d.do("GET", "/customers", "") }},
	{"Patch a customer", 0, func(d *desk) error { return d.patchCustomer(`{"name":"` + key() + `"}`) }},
	{"Transaction of 2 writes", 2, func(d *desk) error { return d.patchStock("/transactions", "writes", 2) }},
	{"Transaction with a read", 0, func(d *desk) error {
		return d.transact("/transactions", fmt.Sprintf(`"reads":[{"path":%q,"etag":%q}],`, d.customer, d.customerTag))
	}},
	{"Batch of one", 0, func(d *desk) error { return d.transact(d.customer+"/order-batches", "") }},
	{"Bulk of 4 writes", 4, func(d *desk) error { return d.patchStock("/bulk", "requests", 4) }},
	{"Bulk of 4 reads", 4, (*desk).getStock},
	{"Request and get a statement", 0, func(d *desk) error {
		return cmp.Or(d.do("POST", d.customer+"/statements", ""), d.do("GET", "/statements/1", ""))
	}},
	{"Feed, 100 changes", 0, func(d *desk) error { return d.do("GET", "/changes", "") }},
	{"Who am I", 0, func(d *desk) error { return d.do("GET", "/me", "") }},
}

func (d *desk) ofCustomer() string {
	return "customer_id=" + strings.TrimPrefix(d.customer, "/customers/")
}

// routes times every route once through the light client, for each size of
// order and of crowd, starting from an empty database. Customers' merges,
// history and leases run the same code as orders'. A row's name for -only is STEP/LINES/CLIENTS.
func routes(l *lab) error {
	crowds := []int{1, crowd, 256}
	samples := map[string]sample{}
	var memory []string
	for _, lines := range []int{5, 1000} {
		server, err := l.startOrderlock()
		if err != nil {
			return err
		}
		token, err := l.command(*program, server.database, "keys", "create", "--name", "clerk-b", "--role", "admin")
		if err != nil {
			return err
		}
		server.admin = "Bearer " + token
		for _, step := range steps {
			for _, clients := range crowds {
				name := step.cell(lines, clients)
				if !l.wanted.MatchString(name) {
					continue
				}
				if samples[name], err = step.time(l, server, clients, lines); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
		memory = append(memory, fmt.Sprintf("%.0f MB with %d lines", peakMB(server.pid), lines))
	}
	printRoutes(samples, crowds)
	fmt.Printf("\nThe CPU time is that of a step on 5 lines with 64 clients. The server's peak memory: %s.\n", strings.Join(memory, ", "))
	return nil
}

func (s step) cell(lines, clients int) string { return fmt.Sprintf("%s/%d/%d", s.name, lines, clients) }

func (s step) time(l *lab, server *orderlock, clients, lines int) (sample, error) {
	all, err := newDesks(l, server, clients, lines)
	if err != nil {
		return sample{}, err
	}
	stock := s.stock
	if stock == plenty {
		stock = max(1, 20_000/lines/clients)
	}
	if err := forEach(l.ctx, stock*clients, clients, func(c *client, _ int) error { return all.each((*desk).stockUp)(c) }); err != nil {
		return sample{}, err
	}
	return l.measure(server.trial(s.name, "", light, all.each(s.do)).withClients(clients), *duration/2)
}

func printRoutes(samples map[string]sample, crowds []int) {
	fmt.Printf("| Steps a second | 5 lines: 1 client | 64 | 256 | 1,000 lines: 1 client | 64 | 256 |%s\n|---|--:|--:|--:|--:|--:|--:|%s\n", cpuTitles, cpuRules)
	for _, step := range steps {
		var cells []string
		for _, lines := range []int{5, 1000} {
			for _, clients := range crowds {
				cell := ""
				if s, timed := samples[step.cell(lines, clients)]; timed {
					cell = grouped(s.rate)
				}
				cells = append(cells, cell)
			}
		}
		if slices.Max(cells) != "" {
			fmt.Printf("| %s | %s |%s\n", step.name, strings.Join(cells, " | "), cpuCells(samples[step.cell(5, crowd)]))
		}
	}
}
