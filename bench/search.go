package main

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

//go:embed search_seed.sql
var searchSeed string

// Each filter has a common value, which 20 to 30% of the orders have, and a rare one, which 0.01 to 0.1% have.
var searchFilters = [][2]string{
	{"status=confirmed", "status=cancelled"},
	{"payment_status=partial", "payment_status=overpaid"},
	{"customer_id=1", "customer_id=77"},
	{"sku=MUG", "sku=A-77"},
	{"metadata_key=channel&metadata_value=phone", "metadata_key=channel&metadata_value=fax"},
	{"placed_from=2026-03-01", "placed_from=2025-06-01&placed_before=2025-06-02"},
	{"modified_from=2026-03-01", "modified_from=2027-01-01"},
	{"q=web", "q=web-7777"},
	{"", "reference=POS-777"},
}

// search times every filter and every pair of filters on a large database, and then an export and an erasure.
func search(l *lab) error {
	o, err := l.seedForSearch()
	if err != nil {
		return err
	}
	c := &client{ctx: l.ctx}
	fmt.Println("\n| Order by | Filters | Searches | Unfiltered page, ms | Median × | Worst × | Over 5 × | Worst search |\n|---|---|--:|--:|--:|--:|--:|---|")
	for _, by := range []string{"id", "placed_at"} {
		for _, sort := range []string{"asc", "desc"} {
			if l.wants("search by "+by, sort) {
				err = cmp.Or(err, o.timeSearches(c, by, sort, false), o.timeSearches(c, by, sort, true))
			}
		}
	}
	for _, format := range []string{"ndjson", "csv"} {
		if l.wants("export", format) {
			err = cmp.Or(err, o.timeExport(l, format))
		}
	}
	for _, count := range []int{1000, 10_000} {
		if l.wants("erasure", "") {
			err = cmp.Or(err, o.timeErasure(l, count))
		}
	}
	return err
}

func (l *lab) seedForSearch() (*orderlock, error) {
	o, err := l.serve(*program, *keptDatabase)
	var seeded bool
	if err != nil {
		return nil, err
	}
	if err := l.sql(o.database, "SELECT EXISTS (SELECT FROM orders)", &seeded); err != nil || seeded {
		return o, err
	}
	if err := l.sql(o.database, strings.ReplaceAll(searchSeed, "$orders", strconv.Itoa(*large))); err != nil {
		return nil, err
	}
	// This works out the totals.
	if _, err := l.command(*program, o.database, "migrate"); err != nil {
		return nil, err
	}
	return o, l.settle(o.database)
}

// searches lists the filters alone, or in pairs, with common and rare values in every combination.
func searches(pairs bool) (queries []string) {
	for i, filter := range searchFilters {
		for _, value := range filter {
			if value != "" && !pairs {
				queries = append(queries, value)
			}
			for _, other := range searchFilters[:i] {
				if value != "" && pairs {
					queries = append(queries, other[0]+"&"+value, other[1]+"&"+value)
				}
			}
		}
	}
	return queries
}

// timeSearches prints one row. A search counts with the slower of its first page and one from deep in the list.
func (o *orderlock) timeSearches(c *client, by, sort string, pairs bool) error {
	list := "/orders?order_by=" + by + "&sort=" + sort
	// The place of the order that is 85% of the way along.
	deep, err := o.cursorAt(c, list+"&limit=1&"+map[string]string{"asc": "placed_from=2026-07-20", "desc": "placed_before=2024-06-13"}[sort])
	if err != nil {
		return err
	}
	var ratios []float64
	var unfiltered []time.Duration
	worst, over := "", 0
	for _, query := range searches(pairs) {
		times, err := o.timePages(c, list, list+"&"+query, list+"&"+query+"&cursor="+deep)
		if err != nil {
			return err
		}
		ratio := float64(max(times[1], times[2])) / float64(times[0])
		if len(ratios) == 0 || ratio > slices.Max(ratios) {
			worst = query
		}
		if ratios, unfiltered = append(ratios, ratio), append(unfiltered, times[0]); ratio > 5 {
			over++
			log.Printf("%.1f × for %s&%s: %s and %s ms", ratio, list, query, millis(times[1]), millis(times[2]))
		}
	}
	slices.Sort(ratios)
	slices.Sort(unfiltered)
	fmt.Printf("| %s, %s | %s | %d | %s | %.1f | %.1f | %d | `%s` |\n", by, sort, map[bool]string{false: "One", true: "Two"}[pairs], len(ratios),
		millis(unfiltered[len(unfiltered)/2]), ratios[len(ratios)/2], slices.Max(ratios), over, worst)
	return nil
}

func (o *orderlock) cursorAt(c *client, path string) (string, error) {
	var page struct {
		Next string `json:"next_cursor"`
	}
	if _, err := o.send(c, http.MethodGet, path, ""); err != nil {
		return "", err
	}
	err := json.Unmarshal(c.answer.Bytes(), &page)
	return page.Next, err
}

// timePages gets the pages in turn, and returns the median time of each.
func (o *orderlock) timePages(c *client, paths ...string) ([]time.Duration, error) {
	times := make([][]time.Duration, len(paths))
	for range *rounds {
		for i, path := range paths {
			began := time.Now()
			if _, err := o.send(c, http.MethodGet, path, ""); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(began))
		}
	}
	medians := make([]time.Duration, len(paths))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][len(times[i])/2]
	}
	return medians, nil
}

// timeExport reads every order, while one client goes on writing.
func (o *orderlock) timeExport(l *lab, format string) error {
	request, err := http.NewRequestWithContext(l.ctx, http.MethodGet, o.url+"/orders/export?format="+format, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", o.authorization)
	var bytes, writes int64
	var exported atomic.Bool
	began := time.Now()
	err = together(l.ctx, 2, func(c *client) error {
		if c.index == 0 {
			defer exported.Store(true)
			response, err := transport.RoundTrip(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			bytes, err = io.Copy(io.Discard, response.Body)
			return err
		}
		tag, err := o.get(c, 0)
		for ; err == nil && !exported.Load(); writes++ {
			tag, err = o.put(c, 0, tag, writes)
		}
		return err
	})
	seconds := time.Since(began).Seconds()
	fmt.Printf("Export as %s: %s orders a second, %s MB in all, beside %s writes a second. Peak memory so far: %.0f MB.\n",
		format, grouped(float64(*large)/seconds), grouped(float64(bytes)/1e6), grouped(float64(writes)/seconds), peakMB(o.pid))
	return err
}

// timeErasure erases a new customer with so many orders.
func (o *orderlock) timeErasure(l *lab, count int) error {
	c := &client{ctx: l.ctx}
	var customer struct{ ID int }
	token, err := l.command(*program, o.database, "keys", "create", "--name", "clerk-b", "--role", "admin")
	if err = cmp.Or(err, o.call(c, "/customers", `{"name":"Shop"}`, &customer)); err != nil {
		return err
	}
	path := "/customers/" + strconv.Itoa(customer.ID)
	for range count / 100 {
		entries := slices.Repeat([]string{createEntry(orderBody(5, `"email":"buyer@example.com",`))}, 100)
		if _, err := o.send(c, http.MethodPost, path+"/order-batches", writesBody(entries)); err != nil {
			return err
		}
	}
	began := time.Now()
	_, err = o.send(c, http.MethodPost, path+"/erasure", "", "If-Match", `"1"`, "Authorization", "Bearer "+token)
	fmt.Printf("Erasing a customer with %s orders: %.2f s. Peak memory so far: %.0f MB.\n", grouped(float64(count)), time.Since(began).Seconds(), peakMB(o.pid))
	return err
}
