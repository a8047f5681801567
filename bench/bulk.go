package main

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

func patchEntry(path, tag, body string) string {
	return `{"method":"PATCH","path":"` + path + `","if_match":` + strconv.Quote(tag) + `,"body":` + body + `}`
}

func getEntry(path string) string { return `{"method":"GET","path":"` + path + `"}` }

// sendEntries POSTs entries as the named list of a bulk or a transaction, and
// returns their tags. It fails unless each got 200. Like the other workloads of
// the light client, it decodes no order.
func (o *orderlock) sendEntries(c *client, path, list string, entries []string) ([]string, error) {
	if _, err := o.send(c, http.MethodPost, path, `{"`+list+`":[`+strings.Join(entries, ",")+`]}`); err != nil {
		return nil, err
	}
	return tagsIn(c.answer.Bytes(), len(entries))
}

func tagsIn(answer []byte, count int) ([]string, error) {
	tags, rest := make([]string, count), answer
	for i := range tags {
		var found bool
		if _, rest, found = bytes.Cut(rest, []byte(`{"status":200,`)); !found {
			return nil, fmt.Errorf("only %d of %d entries succeeded: %.300s", i, count, answer)
		}
		_, rest, _ = bytes.Cut(rest, []byte(`"etag":"\"`))
		tag, _, _ := bytes.Cut(rest, []byte(`\`))
		tags[i] = `"` + string(tag) + `"`
	}
	return tags, nil
}

// writeMany makes conditional writes to several of the client's own orders in one request.
func (o *orderlock) writeMany(book *ledger, path, list string) func(*client) error {
	return func(c *client) error {
		picked, entries := c.pickMany(book.hot(), bulkSize), make([]string, bulkSize)
		for n, i := range picked {
			book.counters[i]++
			entries[n] = patchEntry(orderPath(i), book.tags[i], noteBody(book.counters[i]))
		}
		tags, err := o.sendEntries(c, path, list, entries)
		for n, tag := range tags {
			book.tags[picked[n]] = tag
		}
		return err
	}
}

func (o *orderlock) readMany(book *ledger) func(*client) error {
	return func(c *client) error {
		picked, entries := c.pickMany(book.hot(), bulkSize), make([]string, bulkSize)
		for n, i := range picked {
			entries[n] = getEntry(orderPath(i))
		}
		tags, err := o.sendEntries(c, "/bulk", "requests", entries)
		for n, tag := range tags {
			if err := book.checkTag(picked[n], tag); err != nil {
				return err
			}
		}
		return err
	}
}
