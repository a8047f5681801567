// Package orders holds the order: its members, money and rules, its SQL, and the
// batches and statements that work on all of one customer's orders.
//
// How an order is locked, versioned and saved is not here, since that is the same
// for every kind of aggregate. To follow a write, start at internal/commit.
package orders

import (
	"cmp"
	"strings"
	"time"

	"github.com/bojanz/currency"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/contact"
	"github.com/orderlock/orderlock/internal/customers"
)

// Order is what a customer buys. Its lines, payments and shipments share its version.
type Order struct {
	aggregate.Meta
	Reference          string
	CustomerID         aggregate.Optional[int64]
	Email              string
	Status             Status
	PlacedAt           time.Time
	Currency           string
	Note               string
	Metadata           aggregate.Metadata
	ShippingAddress    aggregate.Optional[contact.Address]
	BillingAddress     aggregate.Optional[contact.Address]
	Discount           int64
	Shipping           int64
	TaxRatePPM         int64
	ShippingTaxRatePPM int64
	PricesIncludeTax   bool
	TaxRounding        string
	Rounding           int64
	Lines              []Line
	Payments           []Payment
	Shipments          []Shipment

	Totals         Totals
	PaymentStatus  string
	ShipmentStatus string
}

// Line is a quantity of one product.
type Line struct {
	aggregate.Row
	SKU       string
	Name      string
	Quantity  Quantity
	Unit      string
	UnitPrice int64
	// PricePer is how many units UnitPrice is for.
	PricePer int64
	Discount int64
	// TaxRatePPM is null where the order's rate applies.
	TaxRatePPM aggregate.Optional[int64]
	Metadata   aggregate.Metadata

	Total           int64
	ShippedQuantity Quantity
}

// Payment is money that moved, or a credit that lowers what is owed.
type Payment struct {
	aggregate.Row
	Kind      string
	Amount    int64
	Method    string
	Reference string
	PaidAt    time.Time
	CreatedBy string
	CreatedAt time.Time
}

// Where tax is rounded: once for each rate, or for each line.
const (
	RoundByRate = "rate"
	RoundByLine = "line"
)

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
	// inCurrency marks the currency, whether prices include tax, and the amounts that mean nothing without those.
	inCurrency
	taxRate
	neverFreezes
	// freezesAtPayment marks what cannot change once the order has a payment.
	freezesAtPayment

	required  = aggregate.Required
	inSummary = aggregate.InSummary
	personal  = aggregate.Personal
)

var (
	text         = aggregate.Text(aggregate.MaxText)
	code         = aggregate.Code(aggregate.MaxText)
	amount       = aggregate.Int(0, aggregate.MaxInt)
	signedAmount = aggregate.Int(-aggregate.MaxInt, aggregate.MaxInt)
	positive     = aggregate.Int(1, aggregate.MaxInt)
	rate         = aggregate.Int(0, million)
	currencyCode = aggregate.NonBlankText(aggregate.MaxText).Where(currency.IsValid, "must be an ISO 4217 code in capitals, such as USD")
)

// Kind declares the order. Reading, limiting, comparing, merging, freezing, storing
// and showing a member all follow from its one line here.
var Kind = aggregate.Define[Order]("order",
	aggregate.Field("reference", func(o *Order) *string { return &o.Reference }, code, aggregate.Constrained, neverFreezes, inSummary),
	aggregate.Field("customer_id", func(o *Order) *aggregate.Optional[int64] { return &o.CustomerID }, aggregate.Nullable(positive), aggregate.Constrained, freezesAtPayment, inSummary),
	aggregate.Field("email", func(o *Order) *string { return &o.Email }, contact.Email, neverFreezes, inSummary, personal),
	aggregate.Field("status", func(o *Order) *Status { return &o.Status }, aggregate.Choice(Statuses...), aggregate.Kept, aggregate.NotNull, aggregate.AdminUndoes, neverFreezes, inSummary),
	aggregate.Field("placed_at", func(o *Order) *time.Time { return &o.PlacedAt }, aggregate.Time(), aggregate.Kept, inSummary),
	aggregate.Field("currency", func(o *Order) *string { return &o.Currency }, currencyCode, required, inCurrency, freezesAtPayment, inSummary),
	aggregate.Field("note", func(o *Order) *string { return &o.Note }, aggregate.Text(10_000), neverFreezes, personal),
	aggregate.Field("metadata", func(o *Order) *aggregate.Metadata { return &o.Metadata }, aggregate.StringMap(), neverFreezes, personal),
	aggregate.Field("shipping_address", func(o *Order) *aggregate.Optional[contact.Address] { return &o.ShippingAddress }, contact.OptionalAddress, personal),
	aggregate.Field("billing_address", func(o *Order) *aggregate.Optional[contact.Address] { return &o.BillingAddress }, contact.OptionalAddress, personal),
	lines,
	aggregate.Field("discount", func(o *Order) *int64 { return &o.Discount }, amount, money, inCurrency),
	aggregate.Field("shipping", func(o *Order) *int64 { return &o.Shipping }, amount, money, inCurrency),
	aggregate.Field("tax_rate_ppm", func(o *Order) *int64 { return &o.TaxRatePPM }, rate, money, taxRate),
	aggregate.Field("shipping_tax_rate_ppm", func(o *Order) *int64 { return &o.ShippingTaxRatePPM }, rate, money, taxRate),
	aggregate.Field("prices_include_tax", func(o *Order) *bool { return &o.PricesIncludeTax }, aggregate.Bool(), money, inCurrency),
	aggregate.Field("tax_rounding", func(o *Order) *string { return &o.TaxRounding }, aggregate.Choice(RoundByRate, RoundByLine), money),
	aggregate.Field("rounding", func(o *Order) *int64 { return &o.Rounding }, signedAmount, money, inCurrency),
	aggregate.Derived("totals", func(o *Order) *Totals { return &o.Totals }, appendTotals, aggregate.Verified, inSummary),
	aggregate.Derived("payment_status", func(o *Order) *string { return &o.PaymentStatus }, aggregate.AppendText, inSummary),
	aggregate.Derived("shipment_status", func(o *Order) *string { return &o.ShipmentStatus }, aggregate.AppendText, inSummary),
	payments,
	shipments,
)

var lines = aggregate.Children("lines", func(o *Order) *[]Line { return &o.Lines },
	aggregate.ListOptions[Line]{
		RowName: "line", Limit: 1000, Traits: aggregate.Routed | aggregate.Additive | money,
		Identity: (*Line).product, Likeness: (*Line).namedProduct, Check: checkLine,
	},
	aggregate.Field("sku", func(l *Line) *string { return &l.SKU }, code),
	aggregate.Field("name", func(l *Line) *string { return &l.Name }, text),
	aggregate.Field("quantity", func(l *Line) *Quantity { return &l.Quantity }, quantityType, required, money),
	aggregate.Field("unit", func(l *Line) *string { return &l.Unit }, text),
	aggregate.Field("unit_price", func(l *Line) *int64 { return &l.UnitPrice }, signedAmount, required, money, inCurrency),
	aggregate.Field("price_per", func(l *Line) *int64 { return &l.PricePer }, positive.Defaulting(1), money, inCurrency),
	aggregate.Field("discount", func(l *Line) *int64 { return &l.Discount }, amount, money, inCurrency),
	aggregate.Field("tax_rate_ppm", func(l *Line) *aggregate.Optional[int64] { return &l.TaxRatePPM }, aggregate.Nullable(rate), money, taxRate),
	aggregate.Field("metadata", func(l *Line) *aggregate.Metadata { return &l.Metadata }, aggregate.StringMap(), neverFreezes, personal),
	aggregate.Derived("total", func(l *Line) *int64 { return &l.Total }, aggregate.AppendInt, aggregate.Verified),
	aggregate.Derived("shipped_quantity", func(l *Line) *Quantity { return &l.ShippedQuantity }, appendQuantity),
)

// product is what a line is for: its SKU, or without one its name.
func (l *Line) product() string { return cmp.Or(aggregate.Tidy(l.SKU), l.namedProduct()) }

func (l *Line) namedProduct() string {
	if l.Name == "" {
		return ""
	}
	return aggregate.Tidy(l.SKU) + "\x00" + l.Name
}

func checkLine(in *aggregate.Input, l, old *Line) {
	unchanged := old != nil && l.SKU == old.SKU && l.Name == old.Name
	if !unchanged && l.SKU == "" && strings.TrimSpace(l.Name) == "" {
		in.FaultBelow("/sku", "must not be blank unless the line has a name")
	}
}

// A payment is a decision made on a balance, so no merge carries one, and none is taken back.
var payments = aggregate.Children("payments", func(o *Order) *[]Payment { return &o.Payments },
	aggregate.ListOptions[Payment]{RowName: "payment", Limit: 1000, Traits: aggregate.ByRouteOnly | aggregate.AppendOnly | aggregate.Additive | money | neverFreezes},
	aggregate.Field("kind", func(p *Payment) *string { return &p.Kind }, aggregate.Choice(Charge, Refund, Credit), required),
	aggregate.Field("amount", func(p *Payment) *int64 { return &p.Amount }, positive, required),
	aggregate.Field("method", func(p *Payment) *string { return &p.Method }, text),
	aggregate.Field("reference", func(p *Payment) *string { return &p.Reference }, code),
	aggregate.Field("paid_at", func(p *Payment) *time.Time { return &p.PaidAt }, aggregate.Time(), aggregate.Kept),
	aggregate.Field("created_by", func(p *Payment) *string { return &p.CreatedBy }, aggregate.Creator()),
	aggregate.Field("created_at", func(p *Payment) *time.Time { return &p.CreatedAt }, aggregate.CreationTime()),
)

// Kind implements aggregate.Aggregate.
func (*Order) Kind() *aggregate.Kind { return Kind }

// Subject says that an order is erased with its customer.
func (o *Order) Subject() aggregate.Key {
	return aggregate.Key{Kind: customers.Kind, ID: o.CustomerID.Value}
}

// Derive implements aggregate.Rules.
func (o *Order) Derive() {
	if o.PlacedAt.IsZero() {
		o.PlacedAt = o.CreatedAt
	}
	o.deriveTotals()
	o.derivePayments()
	o.deriveShipped()
}

// Derive gives a payment without a time of its own the time at which it was recorded.
func (p *Payment) Derive() {
	if p.PaidAt.IsZero() {
		p.PaidAt = p.CreatedAt
	}
}
