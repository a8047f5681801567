package search_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// largeExport is a number of orders with long notes that no socket's buffers hold, so the server must wait for its reader.
// It is also more than the server looks for at once.
const largeExport = 2100

// beginExport starts an export on a connection with a small buffer, and reads no more than the headers.
func (o *office) beginExport(parameters string) io.ReadCloser {
	o.t.Helper()
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return conn, conn.(*net.TCPConn).SetReadBuffer(128 << 10)
	}
	client := &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true}}
	answer := o.stream(client, "/orders/export?"+parameters)
	if answer.StatusCode != http.StatusOK {
		o.t.Fatalf("the export answered %d", answer.StatusCode)
	}
	return answer.Body
}

// openTransactions selects the backends, other than the one that asks, that were in a transaction at the time $1.
const openTransactions = ` FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'
	AND pid <> pg_backend_pid() AND xact_start < $1::text::timestamptz`

func (o *office) now() string { return apitest.Scalar[string](o.Env, "SELECT now()::text") }

// The steps share their orders, which take a while to make.
func TestALargeExport(t *testing.T) {
	o := open(t)
	o.Exec("INSERT INTO orders (currency, note) SELECT 'EUR', repeat('茶', 3000) FROM generate_series(1, $1::int)", largeExport)
	for _, step := range []struct {
		name string
		run  func(*office)
	}{
		{"is one snapshot while writes go on", exportIsOneSnapshot},
		{"is refused beside two others, until a reader leaves", exportsAreLimited},
		{"does not look complete if it breaks", brokenExportIsNotComplete},
	} {
		t.Run(step.name, func(t *testing.T) { step.run(&office{Server: o.Server, t: t, clerk: o.clerk.For(t)}) })
	}
}

func exportIsOneSnapshot(o *office) {
	body := o.beginExport("payment_status=unpaid")
	defer body.Close()
	o.clerk.Patch("/orders/1", M{"shipping": 1}, apitest.IfMatch(`"1"`)).Want(200)
	o.clerk.Patch("/orders/2100", M{"shipping": 1}, apitest.IfMatch(`"1"`)).Want(200)
	o.clerk.Delete("/orders/2099", apitest.IfMatch(`"1"`)).Want(204)
	o.Exec(`INSERT INTO payments (order_id, kind, amount) VALUES (2098, 'charge', 1);
		INSERT INTO order_lines (order_id, sku, quantity, unit_price) VALUES (2097, 'A', 1, 1)`)
	o.order()
	// This leaves the cache with newer versions than the snapshot's.
	o.clerk.Get("/orders?payment_status=unpaid&include=full&sort=desc&limit=5").Want(200)

	text, err := io.ReadAll(body)
	must(o.t, err)
	type exported struct {
		ID, Version     int
		Lines, Payments []any
	}
	all := records[exported](o.t, text)
	if len(all) != largeExport {
		o.t.Errorf("the export has %d orders, want %d", len(all), largeExport)
	}
	for i, each := range all {
		if each.ID != i+1 || each.Version != 1 || len(each.Lines)+len(each.Payments) > 0 {
			o.t.Fatalf("record %d is %+v, want that order as it was created", i+1, each)
		}
	}
}

func exportsAreLimited(o *office) {
	first, second := o.beginExport("format=ndjson"), o.beginExport("format=csv")
	began := o.now()
	o.clerk.Get("/orders/export?sku=none").Want(503, "unavailable")
	o.wantFound("/orders?reference=R-1", o.order(M{"reference": "R-1"}))

	must(o.t, first.Close())
	apitest.Eventually(o.t, "room for another export", func() bool { return o.clerk.Get("/orders/export?sku=none").Status == 200 })
	must(o.t, second.Close())
	apitest.Eventually(o.t, "the snapshots to be given up", func() bool {
		return apitest.Scalar[int](o.Env, "SELECT count(*)"+openTransactions, began) == 0
	})
}

func brokenExportIsNotComplete(o *office) {
	for format, parses := range map[string]func(text []byte) bool{
		"ndjson": func(text []byte) bool {
			text = bytes.TrimSpace(text)
			return json.Valid(text[bytes.LastIndexByte(text, '\n')+1:])
		},
		"csv": func(text []byte) bool {
			_, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
			return err == nil
		},
	} {
		body := o.beginExport("format=" + format)
		if apitest.Scalar[int](o.Env, "SELECT count(pg_terminate_backend(pid, 10000))"+openTransactions, o.now()) == 0 {
			o.t.Fatalf("the %s export is in no transaction", format)
		}
		text, err := io.ReadAll(body)
		must(o.t, body.Close())
		if err == nil {
			o.t.Errorf("the connection of a broken %s export ended as usual, after %d bytes", format, len(text))
		}
		if parses(text) {
			o.t.Errorf("a broken %s export ends with a whole record", format)
		}
	}
	o.clerk.Get("/orders/export?reference=R-1").Want(200).Has("reference", "R-1")
}
