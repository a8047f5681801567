package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// The plain recipe is optimistic locking as most services write it: chi, pgx,
// prepared statements and one transaction a request. It has the same tables and
// returns the whole order, but has no auth, rules, history, feed or log.
const (
	plainSchema = `
CREATE TABLE orders (
    id bigint PRIMARY KEY, version bigint NOT NULL, status text NOT NULL, currency text NOT NULL, note text NOT NULL,
    metadata jsonb NOT NULL, shipping bigint NOT NULL, tax_rate_ppm bigint NOT NULL,
    modified_by text NOT NULL, modified_at timestamptz NOT NULL) WITH (fillfactor = 70);
CREATE TABLE order_lines (
    order_id bigint REFERENCES orders, id uuid, sku text, name text, quantity bigint, unit_price bigint, PRIMARY KEY (order_id, id));
CREATE TABLE payments (
    order_id bigint REFERENCES orders, id uuid, kind text, amount bigint, method text, created_at timestamptz, PRIMARY KEY (order_id, id));
INSERT INTO orders
SELECT n, 1, 'draft', 'USD', '0', '{"channel": "phone"}', 500, 88750, 'clerk-a', now() FROM generate_series(1, %d) n;
INSERT INTO order_lines SELECT id, gen_random_uuid(), 'A-' || n, 'Mug', 2, 1250 FROM orders, generate_series(1, 5) n ORDER BY id;
INSERT INTO payments SELECT id, gen_random_uuid(), 'charge', 1000, 'card', now() FROM orders;
ANALYZE`

	plainColumns = `id, version, status, currency, note, metadata, shipping, tax_rate_ppm, modified_by, modified_at,
    (SELECT json_agg(l) FROM order_lines l WHERE l.order_id = orders.id) AS lines,
    (SELECT json_agg(p) FROM payments p WHERE p.order_id = orders.id) AS payments`
	plainSelect = `SELECT ` + plainColumns + ` FROM orders WHERE id = $1`
	plainUpdate = `UPDATE orders SET note = $3, version = version + 1, modified_by = 'clerk-a', modified_at = now()
WHERE id = $1 AND version = $2 RETURNING ` + plainColumns
)

type plainOrder struct {
	ID         int64           `json:"id"`
	Version    int64           `json:"version"`
	Status     string          `json:"status"`
	Currency   string          `json:"currency"`
	Note       string          `json:"note"`
	Metadata   json.RawMessage `json:"metadata"`
	Shipping   int64           `json:"shipping"`
	TaxRatePPM int64           `json:"tax_rate_ppm"`
	ModifiedBy string          `json:"modified_by"`
	ModifiedAt time.Time       `json:"modified_at"`
	Lines      json.RawMessage `json:"lines"`
	Payments   json.RawMessage `json:"payments"`
}

func (o *plainOrder) scan(row pgx.Row) error {
	return row.Scan(&o.ID, &o.Version, &o.Status, &o.Currency, &o.Note, (*[]byte)(&o.Metadata), &o.Shipping, &o.TaxRatePPM,
		&o.ModifiedBy, &o.ModifiedAt, (*[]byte)(&o.Lines), (*[]byte)(&o.Payments))
}

func (l *lab) startPlain(book *ledger) (pid int, err error) {
	database, err := l.newDatabase()
	if err != nil {
		return 0, err
	}
	if err := l.sql(database, fmt.Sprintf(plainSchema, len(book.tags))); err != nil {
		return 0, err
	}
	addr := l.freeAddr()
	book.store, book.tags = ordersAPI{&service{url: "http://" + addr}}, slices.Repeat([]string{`"1"`}, len(book.tags))
	return l.start(addr, []string{"DATABASE_URL=" + database}, os.Args[0], "serve-plain", addr)
}

func servePlain(args []string) error {
	config, err := pgxpool.ParseConfig(os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	config.MaxConns = 20 // as many as Orderlock has
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return err
	}
	router := chi.NewRouter()
	router.Get("/orders/{id}", plainHandler(func(r *http.Request, id int64, o *plainOrder) error {
		return o.scan(pool.QueryRow(r.Context(), plainSelect, id))
	}))
	router.Patch("/orders/{id}", plainHandler(func(r *http.Request, id int64, o *plainOrder) error {
		version, _ := strconv.ParseInt(strings.Trim(r.Header.Get("If-Match"), `"`), 10, 64)
		if err := json.NewDecoder(r.Body).Decode(o); err != nil {
			return err
		}
		return pgx.BeginFunc(r.Context(), pool, func(tx pgx.Tx) error {
			return o.scan(tx.QueryRow(r.Context(), plainUpdate, id, version, o.Note))
		})
	}))
	return (&http.Server{Addr: args[0], Handler: router, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe()
}

func plainHandler(serve func(r *http.Request, id int64, o *plainOrder) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var order plainOrder
		id, _ := strconv.ParseInt(chi.URLParam(r, "id"), 10, 64)
		switch err := serve(r, id, &order); {
		case errors.Is(err, pgx.ErrNoRows):
			w.WriteHeader(http.StatusPreconditionFailed)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("ETag", `"`+strconv.FormatInt(order.Version, 10)+`"`)
			_ = json.NewEncoder(w).Encode(&order)
		}
	}
}
