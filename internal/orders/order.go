// Package orders holds the order: its members, money and rules, its SQL, and the
// batches and statements that work on all of one customer's orders.
//
// How an order is locked, versioned and saved is not here, since that is the same
// for every kind of aggregate. To follow a write, start at internal/commit.
package orders

import (
	"time"

	"github.com/bojanz/currency"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/contact"
)

// Order is what a customer buys. Its lines and payments share its version.
type Order struct {
	aggregate.Meta
	Reference       string
	CustomerID      aggregate.Optional[int64]
	Status          Status
	Currency        string
	Note            string
	Metadata        aggregate.Metadata
	ShippingAddress aggregate.Optional[contact.Address]
	BillingAddress  aggregate.Optional[contact.Address]
	Discount        int64
	Shipping        int64
	TaxRatePPM      int64
	Totals          Totals
	PaymentStatus   string
	Lines           []Line
	Payments        []Payment
}

// Line is a quantity of one product.
type Line struct {
	aggregate.Row
	SKU       string
	Name      string
	Quantity  int64
	UnitPrice int64
	Total     int64
}

// Payment is money that moved, or a credit that lowers what is owed.
type Payment struct {
	aggregate.Row
	Kind      string
	Amount    int64
	Method    string
	Reference string
	CreatedBy string
	CreatedAt time.Time
}

// The kinds of payment.
const (
	Charge = "charge"
	Refund = "refund"
	Credit = "credit"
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

// The traits that the order's rules act on. A member freezes once the order is
// shipped, completed or cancelled, unless it says otherwise.
const (
	// money marks what the totals follow from.
	money = aggregate.FirstKindTrait << iota
	// inCurrency marks the currency, and the amounts that mean nothing without it.
	inCurrency
	neverFreezes
	// freezesAtPayment marks what cannot change once the order has a payment.
	freezesAtPayment

	required  = aggregate.Required
	inSummary = aggregate.InSummary
)

var (
	text         = aggregate.Text(aggregate.MaxText)
	nonBlank     = aggregate.NonBlankText(aggregate.MaxText)
	amount       = aggregate.Int(0, aggregate.MaxInt)
	positive     = aggregate.Int(1, aggregate.MaxInt)
	rate         = aggregate.Int(0, million)
	currencyCode = nonBlank.Where(currency.IsValid, "must be an ISO 4217 code in capitals, such as USD")
)

// Kind declares the order. Reading, limiting, comparing, merging, freezing, storing
// and showing a member all follow from its one line here.
var Kind = aggregate.Define[Order]("order",
	aggregate.Field("reference", func(o *Order) *string { return &o.Reference }, text, neverFreezes, inSummary),
	aggregate.Field("customer_id", func(o *Order) *aggregate.Optional[int64] { return &o.CustomerID }, aggregate.Nullable(positive), freezesAtPayment, inSummary),
	aggregate.Field("status", func(o *Order) *Status { return &o.Status }, aggregate.Choice(Statuses...), aggregate.Kept, aggregate.NotNull, neverFreezes, inSummary),
	aggregate.Field("currency", func(o *Order) *string { return &o.Currency }, currencyCode, required, inCurrency, freezesAtPayment, inSummary),
	aggregate.Field("note", func(o *Order) *string { return &o.Note }, aggregate.Text(10_000), neverFreezes),
	aggregate.Field("metadata", func(o *Order) *aggregate.Metadata { return &o.Metadata }, aggregate.StringMap(), neverFreezes),
	aggregate.Field("shipping_address", func(o *Order) *aggregate.Optional[contact.Address] { return &o.ShippingAddress }, contact.OptionalAddress),
	aggregate.Field("billing_address", func(o *Order) *aggregate.Optional[contact.Address] { return &o.BillingAddress }, contact.OptionalAddress),
	lines,
	aggregate.Field("discount", func(o *Order) *int64 { return &o.Discount }, amount, money, inCurrency),
	aggregate.Field("shipping", func(o *Order) *int64 { return &o.Shipping }, amount, money, inCurrency),
	aggregate.Field("tax_rate_ppm", func(o *Order) *int64 { return &o.TaxRatePPM }, rate, money),
	aggregate.Derived("totals", func(o *Order) *Totals { return &o.Totals }, appendTotals, aggregate.Verified, inSummary),
	aggregate.Derived("payment_status", func(o *Order) *string { return &o.PaymentStatus }, aggregate.AppendText, inSummary),
	payments,
)

var lines = aggregate.Children("lines", func(o *Order) *[]Line { return &o.Lines },
	aggregate.ListOptions[Line]{
		RowName: "line", Limit: 1000, Traits: aggregate.Routed | aggregate.Additive | money,
		Identity: func(l *Line) string { return l.SKU },
		Likeness: func(l *Line) string {
			if l.Name == "" {
				return ""
			}
			return l.SKU + "\x00" + l.Name
		},
	},
	aggregate.Field("sku", func(l *Line) *string { return &l.SKU }, nonBlank, required),
	aggregate.Field("name", func(l *Line) *string { return &l.Name }, text),
	aggregate.Field("quantity", func(l *Line) *int64 { return &l.Quantity }, positive, required, money),
	aggregate.Field("unit_price", func(l *Line) *int64 { return &l.UnitPrice }, amount, required, money, inCurrency),
	aggregate.Derived("total", func(l *Line) *int64 { return &l.Total }, aggregate.AppendInt, aggregate.Verified),
)

// A payment is a decision made on a balance, so no merge carries one, and none is taken back.
var payments = aggregate.Children("payments", func(o *Order) *[]Payment { return &o.Payments },
	aggregate.ListOptions[Payment]{RowName: "payment", Limit: 1000, Traits: aggregate.ByRouteOnly | aggregate.AppendOnly | money | neverFreezes},
	aggregate.Field("kind", func(p *Payment) *string { return &p.Kind }, aggregate.Choice(Charge, Refund, Credit), required),
	aggregate.Field("amount", func(p *Payment) *int64 { return &p.Amount }, positive, required),
	aggregate.Field("method", func(p *Payment) *string { return &p.Method }, text),
	aggregate.Field("reference", func(p *Payment) *string { return &p.Reference }, text),
	aggregate.Field("created_by", func(p *Payment) *string { return &p.CreatedBy }, aggregate.Creator()),
	aggregate.Field("created_at", func(p *Payment) *time.Time { return &p.CreatedAt }, aggregate.CreationTime()),
)

// Kind implements aggregate.Aggregate.
func (*Order) Kind() *aggregate.Kind { return Kind }
