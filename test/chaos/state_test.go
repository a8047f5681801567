//go:build chaos

package chaos_test

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/testing/exact"
)

const (
	// Every order begins with this line, which the adjustments and shipments count on.
	firstLine = "00000000-0000-4000-8000-000000000001"
	// An order has this shipment or none.
	onlyShipment = "00000000-0000-4000-8000-000000000002"
)

// state is one version of an order, reduced to what the workload changes.
type state struct {
	version          int64
	tag, note, label string
	// These are of the first line. They move in quarters, which a float holds exactly.
	quantity, shipped float64
	addedLines, paid  int64
	// staleEcho says that the owner's trigger has yet to copy this note.
	staleEcho bool
	// A deletion keeps the other members of the version before it.
	deleted bool
}

var (
	newOrder  = state{quantity: 1000}
	addedLine = exact.Line{SKU: "B", Quantity: "1", UnitPrice: 35, PricePer: 1, TaxRatePPM: new(int64(70_000))}
)

// order returns the lines and prices of an order in this state.
func (s state) order() exact.Order {
	o := exact.Order{
		Currency: "EUR", PricesIncludeTax: true, TaxRatePPM: 190_000, TaxRounding: "line",
		Discount: 101, Shipping: 499, ShippingTaxRatePPM: 70_000, Rounding: -2,
		Lines: []exact.Line{{ID: firstLine, SKU: "A", Quantity: json.Number(fmt.Sprint(s.quantity)), UnitPrice: 125, PricePer: 12, Discount: 7}},
	}
	for range s.addedLines {
		o.Lines = append(o.Lines, addedLine)
	}
	return o
}

// Exact arithmetic is slow, so each total is worked out once, and each set of figures checked once.
var knownTotals, checkedFigures sync.Map

func (s state) total() int64 {
	priced := state{quantity: s.quantity, addedLines: s.addedLines}
	total, known := knownTotals.Load(priced)
	if !known {
		total = priced.order().Totals().Total.Int64()
		knownTotals.Store(priced, total)
	}
	return total.(int64)
}

func (s state) paidLawfully() bool { return 0 <= s.paid && s.paid <= s.total() }

func (s state) shippedLawfully() bool { return s.shipped <= s.quantity }

func (s state) lawful() bool { return s.paidLawfully() && s.shippedLawfully() }

// document is an order's JSON.
type document struct {
	ID       int64  `json:"id"`
	Version  int64  `json:"version"`
	ETag     string `json:"etag"`
	Note     string `json:"note"`
	Metadata struct {
		Label string `json:"label"`
		Echo  string `json:"echo"`
	} `json:"metadata"`
	Totals         jsontext.Value `json:"totals"`
	PaymentStatus  string         `json:"payment_status"`
	ShipmentStatus string         `json:"shipment_status"`
	Lines          []struct {
		Quantity float64 `json:"quantity"`
		Shipped  float64 `json:"shipped_quantity"`
		Total    int64   `json:"total"`
	} `json:"lines"`
	Payments  []exact.Payment `json:"payments"`
	Shipments []struct {
		Items []struct {
			Quantity float64 `json:"quantity"`
		} `json:"items"`
	} `json:"shipments"`
}

// state adds up the payments and shipments itself. It is nil if d holds no order.
func (d *document) state() *state {
	if d == nil || len(d.Lines) == 0 {
		return nil
	}
	s := &state{version: d.Version, tag: d.ETag, note: d.Note, label: d.Metadata.Label}
	s.quantity, s.addedLines = d.Lines[0].Quantity, int64(len(d.Lines)-1)
	s.staleEcho = d.Metadata.Echo != "" && d.Metadata.Echo != echoOf(d.Note)
	for _, p := range d.Payments {
		if p.Kind == "refund" {
			s.paid -= p.Amount
		} else {
			s.paid += p.Amount
		}
	}
	for _, shipment := range d.Shipments {
		s.shipped += shipment.Items[0].Quantity
	}
	return s
}

// checkTotals holds text, from which d was read, to exact arithmetic. It works
// from the prices that were sent, so a price that was lost shows too.
func (d *document) checkTotals(text []byte) error {
	s := d.state()
	if s == nil {
		return nil
	}
	figures := fmt.Sprint(string(d.Totals), d.PaymentStatus, d.ShipmentStatus, d.Lines, s.shipped, s.paid, len(d.Payments) > 0)
	if _, checked := checkedFigures.Load(figures); checked {
		return nil
	}
	var stored exact.Order
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	sent := s.order()
	sent.Payments, sent.Shipments = stored.Payments, stored.Shipments
	err := sent.Check(text)
	if err == nil {
		checkedFigures.Store(figures, true)
	}
	return err
}

// edit is what a write does. Its zero value changes nothing.
type edit struct {
	note, label string
	cutTo       float64
	// These are added.
	quantity, shipped float64
	addedLines, paid  int64
	deletes           bool
}

func (e edit) on(s state) state {
	s.version++
	if e.note != "" {
		s.note = e.note
	}
	if e.label != "" {
		s.label = e.label
	}
	if e.cutTo != 0 {
		s.quantity = e.cutTo
	}
	s.quantity += e.quantity
	s.shipped += e.shipped
	s.addedLines += e.addedLines
	s.paid += e.paid
	s.deleted = e.deletes
	return s
}

// collides reports whether someone has changed, since base, a member that e sets to something else.
func (e edit) collides(base, now state) bool {
	return e.note != "" && base.note != now.note || e.label != "" && base.label != now.label ||
		e.cutTo != 0 && base.quantity != now.quantity && e.cutTo != now.quantity
}
