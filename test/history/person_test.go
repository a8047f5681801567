package history_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/privatedb"
	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// secret is in every personal value that an erasure must remove, and in each such key of metadata.
// No random tag or token holds it, because of the hyphen.
const secret = "private-"

func address(mark string) M {
	fields := M{"country": "NO"}
	for _, name := range []string{"name", "company", "line1", "line2", "city", "region", "postal_code", "phone"} {
		fields[name] = mark + name
	}
	return fields
}

func metadata(mark string) M { return M{mark + "key": mark + "value"} }

// personal returns every personal member of an order, each with the mark in it.
func personal(mark string) M {
	marked := line(lineA)
	marked["metadata"] = metadata(mark)
	return M{
		"email": mark + "buyer@example.com", "note": mark + "note", "metadata": metadata(mark), "lines": []M{marked, line(lineB)},
		"shipping_address": address(mark), "billing_address": address(mark),
	}
}

func newCustomer(c *client, mark string) record {
	return create(c, "/customers", M{
		"name": mark + "name", "email": mark + "office@example.com", "tax_rate_ppm": 7, "metadata": metadata(mark), "addresses": []M{address(mark)},
	})
}

// longLivedOrder takes an order to completed, with personal data that comes and goes in revisions of every form.
func longLivedOrder(s *apitest.Server, c *client, more M) record {
	order := newOrder(c, personal(secret), M{"status": "confirmed", "shipping": 300}, more)
	id := order.id()
	parcel := M{"carrier": "Post", "tracking": secret + "parcel", "items": []M{{"line_id": lineA, "quantity": 1}}}
	mistake := order.write("POST", "/shipments", parcel).Want(200)
	order.write("DELETE", "/shipments/"+mistake.Str("shipments.0.id"), nil).Want(200)
	order.write("POST", "/shipments", parcel).Want(200)
	order.write("PATCH", "/lines/"+lineB, M{"metadata": metadata(secret), "quantity": 3}).Want(200)
	order.write("DELETE", "/lines/"+lineB, nil).Want(200)
	for i := range 12 {
		order.patch(M{"note": fmt.Sprint(secret, i), "metadata": M{fmt.Sprint(secret, i): "1", fmt.Sprint(secret, i-1): nil}, "discount": i})
	}
	order.write("POST", "/payments", M{"kind": "charge", "amount": 1289}).Want(200)
	order.patch(M{"status": "shipped", "billing_address": nil})
	order.patch(M{"status": "completed"})
	s.Exec("UPDATE order_lines SET metadata = $2::jsonb WHERE order_id = $1", id, metadata(secret+"script"))
	s.Exec("UPDATE shipments SET tracking = $2 WHERE order_id = $1", id, secret+"script")
	return order
}

// everyRead returns the GETs that could show something of an order or a customer that there ever was.
func everyRead(s *apitest.Server) []string {
	return append(apitest.Scalar[[]string](s.Env, `SELECT array_agg(DISTINCT format('/%ss/%s%s', kind, id, below)) FROM revisions,
		unnest(ARRAY['', '/revisions', '/revisions?include=changes', '/revisions/' || version, '/leases', '/lease-events']) below`),
		"/orders", "/orders?include=full", "/orders/export", "/orders/export?format=csv", "/customers", "/customers?include=full",
		"/changes?limit=500", "/changes?limit=500&include=document", "/leases")
}

func wantNoSecret(t *testing.T, where string, text []byte) {
	t.Helper()
	lower := bytes.ToLower(text)
	// A dump has bytea in hex.
	for _, form := range []string{secret, hex.EncodeToString([]byte(secret))} {
		if i := bytes.Index(lower, []byte(form)); i >= 0 {
			t.Errorf("%s still holds personal data: ...%s...", where, lower[max(i-200, 0):min(i+100, len(lower))])
		}
	}
}

// clean fails if the answer holds personal data.
func clean(t *testing.T, r *response) *response {
	t.Helper()
	where, _, _ := strings.Cut(r.String(), " answered")
	wantNoSecret(t, where, r.Body)
	return r
}

func dump(t *testing.T, s *apitest.Server) []byte {
	t.Helper()
	home, err := privatedb.InstalledHome(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), filepath.Join(home, "bin", "pg_dump"), s.DatabaseURL)
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	if err != nil || !bytes.Contains(text, []byte("COPY public.revisions")) {
		t.Fatalf("pg_dump gave %d bytes, with no revisions or the error %v", len(text), err)
	}
	return text
}

// wantGone fails if a dump, or any GET with one of the clients, holds personal data.
func wantGone(t *testing.T, s *apitest.Server, clients ...*client) {
	t.Helper()
	wantNoSecret(t, "the dump", dump(t, s))
	for _, path := range everyRead(s) {
		for _, c := range clients {
			if r := clean(t, c.Get(path)); r.Status != 200 {
				r.Want(410)
			}
		}
	}
}
