// Package exact derives an order's totals in rational numbers, by the steps in
// docs/money.md. Tests hold the server to it, so it shares no code with the server.
package exact

import "encoding/json"

// Order has the members from which the others are derived. It can be read from
// an order's JSON, and sent as the body of a create.
type Order struct {
	Currency           string     `json:"currency"`
	Status             string     `json:"status,omitempty"`
	Discount           int64      `json:"discount"`
	Shipping           int64      `json:"shipping"`
	Rounding           int64      `json:"rounding"`
	TaxRatePPM         int64      `json:"tax_rate_ppm"`
	ShippingTaxRatePPM int64      `json:"shipping_tax_rate_ppm"`
	PricesIncludeTax   bool       `json:"prices_include_tax"`
	TaxRounding        string     `json:"tax_rounding,omitempty"`
	Lines              []Line     `json:"lines,omitempty"`
	Payments           []Payment  `json:"payments,omitempty"`
	Shipments          []Shipment `json:"shipments,omitempty"`
}

// Line is one of an order's lines.
type Line struct {
	ID         string      `json:"id,omitempty"`
	SKU        string      `json:"sku"`
	Quantity   json.Number `json:"quantity"`
	UnitPrice  int64       `json:"unit_price"`
	PricePer   int64       `json:"price_per"`
	Discount   int64       `json:"discount"`
	TaxRatePPM *int64      `json:"tax_rate_ppm"`
}

// Payment is a charge, a refund or a credit.
type Payment struct {
	Kind   string `json:"kind"`
	Amount int64  `json:"amount"`
}

// Shipment is one of an order's shipments.
type Shipment struct {
	Items []Item `json:"items"`
}

// Item is a shipment's part of one line.
type Item struct {
	LineID   string      `json:"line_id"`
	Quantity json.Number `json:"quantity"`
}
