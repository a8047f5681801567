package aggregate

import (
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
)

// Limits on the size of an aggregate.
const (
	MaxLines     = 1000
	MaxPayments  = 1000
	MaxAddresses = 100
	MaxMetadata  = 100

	// In characters.
	MaxText          = 200
	maxNote          = 10_000
	maxMetadataKey   = 100
	maxMetadataValue = 1000
)

// Status is how far an order has come.
type Status string

// The statuses.
const (
	Draft     Status = "draft"
	Confirmed Status = "confirmed"
	Shipped   Status = "shipped"
	Completed Status = "completed"
	Cancelled Status = "cancelled"
)

// Statuses lists every status.
var Statuses = []Status{Draft, Confirmed, Shipped, Completed, Cancelled}

// Order is the first aggregate. Its lines and payments share its version.
type Order struct {
	Identity
	Reference       string            `json:"reference"`
	CustomerID      *int64            `json:"customer_id"`
	Status          Status            `json:"status"`
	Currency        string            `json:"currency"`
	Note            string            `json:"note"`
	Metadata        map[string]string `json:"metadata"`
	ShippingAddress *Address          `json:"shipping_address"`
	BillingAddress  *Address          `json:"billing_address"`
	Lines           []Line            `json:"-"`
	Discount        int64             `json:"discount"`
	Shipping        int64             `json:"shipping"`
	TaxRatePPM      int64             `json:"tax_rate_ppm"`
	Payments        []Payment         `json:"-"`
	Totals          Totals            `json:"totals"`
	PaymentStatus   string            `json:"payment_status"`
	Audit
}

// Address is one value: two halves of different addresses never merge.
type Address struct {
	Name       string `json:"name"`
	Line1      string `json:"line1"`
	Line2      string `json:"line2"`
	City       string `json:"city"`
	Region     string `json:"region"`
	PostalCode string `json:"postal_code"`
	Country    string `json:"country"`
}

// Line is a quantity of one product.
type Line struct {
	ID        uuid.UUID `json:"id"`
	SKU       string    `json:"sku"`
	Name      string    `json:"name"`
	Quantity  int64     `json:"quantity"`
	UnitPrice int64     `json:"unit_price"`
	Total     int64     `json:"total"`
}

// The kinds of payment.
const (
	Charge = "charge"
	Refund = "refund"
	Credit = "credit"
)

// Payment is money that moved, or a credit that lowers what is owed.
type Payment struct {
	ID        uuid.UUID `json:"id"`
	Kind      string    `json:"kind"`
	Amount    int64     `json:"amount"`
	Method    string    `json:"method"`
	Reference string    `json:"reference"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
}

// RowID implements Row.
func (l Line) RowID() uuid.UUID { return l.ID }

// RowID implements Row.
func (p Payment) RowID() uuid.UUID { return p.ID }

// Kind implements Aggregate.
func (o *Order) Kind() Kind { return Orders }

// Books implements Aggregate.
func (o *Order) Books() (*Identity, *Audit) { return &o.Identity, &o.Audit }

// Clone implements Aggregate. Edits replace a pointer and never write through
// it, so the clone shares those.
func (o *Order) Clone() Aggregate {
	c := *o
	c.Metadata, c.Lines, c.Payments = maps.Clone(o.Metadata), slices.Clone(o.Lines), slices.Clone(o.Payments)
	return &c
}

// ShareChildren implements Aggregate.
func (o *Order) ShareChildren(same Aggregate) {
	o.Lines, o.Payments = same.(*Order).Lines, same.(*Order).Payments
}

func (o *Order) children() any {
	return &struct {
		Lines    *[]Line    `json:"lines"`
		Payments *[]Payment `json:"payments"`
	}{&o.Lines, &o.Payments}
}

// Customer returns the id of the order's customer, or 0.
func (o *Order) Customer() int64 {
	if o.CustomerID == nil {
		return 0
	}
	return *o.CustomerID
}

// Summary implements Aggregate.
func (o *Order) Summary() any {
	return struct {
		Identity
		Reference     string `json:"reference"`
		CustomerID    *int64 `json:"customer_id"`
		Status        Status `json:"status"`
		Currency      string `json:"currency"`
		Totals        Totals `json:"totals"`
		PaymentStatus string `json:"payment_status"`
		Audit
	}{o.Identity, o.Reference, o.CustomerID, o.Status, o.Currency, o.Totals, o.PaymentStatus, o.Audit}
}
