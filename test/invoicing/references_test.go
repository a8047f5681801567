package invoicing_test

import (
	"net/url"
	"testing"
)

// One word, with its accent as part of the letter and as a character of its own.
const composed, decomposed = "caf\u00e9", "cafe\u0301"

func find(c *client, reference string) *response {
	return c.Get("/orders?reference=" + url.QueryEscape(reference)).Want(200)
}

func TestNewReferencesAndSKUsAreTidied(t *testing.T) {
	_, a := start(t)
	untidy := " " + decomposed + "\u00a0\n"
	o := create(a, M{"reference": untidy}, lines(line(M{"sku": untidy})), payments(with(payment("charge", 1), M{"reference": untidy}))).
		Has("reference", composed).Has("lines.0.sku", composed).Has("payments.0.reference", composed)
	other := create(a)
	for _, spelling := range []string{composed, composed + " ", decomposed, untidy} {
		find(a, spelling).Has("items.*.id", []int64{o.Int("id")})
		a.Post("/orders", order(M{"reference": spelling})).Want(409, "duplicate").Has("id", o.Int("id"))
		write(a, other, "PATCH", "", M{"reference": spelling}).Want(409, "duplicate").Has("id", o.Int("id"))
		a.Post("/transactions", writes(entry(other, "PATCH", "", M{"reference": spelling}))).Want(409, "duplicate").Has("id", o.Int("id"))
		write(a, o, "POST", "/payments", with(payment("charge", 1), M{"reference": spelling})).Want(409, "duplicate")
		write(a, o, "PATCH", "", M{"reference": spelling, "lines": []M{{"sku": spelling, "quantity": 4, "unit_price": 1500}}}).
			Want(200).Has("version", 1)
	}
}

func TestAnUntidyStoredReferenceIsFoundAndLeftAlone(t *testing.T) {
	s, a := start(t)
	untidy := decomposed + " "
	o := create(a)
	s.Exec("UPDATE orders SET reference = $1", untidy)
	s.Exec("UPDATE order_lines SET sku = $1", untidy)
	s.Exec("INSERT INTO payments (order_id, kind, amount, reference) VALUES ($1, 'charge', 1, $2)", o.Int("id"), untidy)
	o = reload(a, o).Has("reference", untidy)

	for _, spelling := range []string{untidy, composed} {
		find(a, spelling).Has("items.*.id", []int64{o.Int("id")})
		a.Post("/orders", order(M{"reference": spelling})).Want(409, "duplicate").Has("id", o.Int("id"))
		write(a, o, "POST", "/payments", with(payment("charge", 1), M{"reference": spelling})).Want(409, "duplicate")
	}
	write(a, o, "PUT", "", o.Body).Want(200).Has("", o.Get(""))
	write(a, o, "PATCH", "", M{"lines": []M{{"sku": untidy, "quantity": 4, "unit_price": 1500}}}).Want(200).Has("", o.Get(""))
	write(a, o, "PUT", "", with(o.Object(), M{"note": "x"})).Want(200).
		Has("reference", untidy).Has("lines.0.sku", untidy).Has("payments.0.reference", untidy)
}
