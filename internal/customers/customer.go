// Package customers holds the customer: its members and its SQL.
package customers

import (
	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/contact"
)

// Customer is who an order is for. Its addresses share its version. Nothing about
// it freezes, and whether it may be deleted is for its orders to say.
type Customer struct {
	aggregate.Meta
	aggregate.NoRules
	Name       string
	Email      string
	TaxRatePPM int64
	Metadata   aggregate.Metadata
	Addresses  []Address
}

// Address is one of a customer's addresses.
type Address struct {
	aggregate.Row
	contact.Address
}

var name = aggregate.NonBlankText(aggregate.MaxText).ErasedTo(func(string) string { return "erased" })

// Kind declares the customer.
var Kind = aggregate.Define[Customer]("customer",
	aggregate.Field("name", func(c *Customer) *string { return &c.Name }, name, aggregate.Required, aggregate.InSummary, aggregate.Personal),
	aggregate.Field("email", func(c *Customer) *string { return &c.Email }, contact.Email, aggregate.InSummary, aggregate.Personal),
	aggregate.Field("tax_rate_ppm", func(c *Customer) *int64 { return &c.TaxRatePPM }, aggregate.Int(0, 1_000_000)),
	aggregate.Field("metadata", func(c *Customer) *aggregate.Metadata { return &c.Metadata }, aggregate.StringMap(), aggregate.Personal),
	aggregate.Children("addresses", func(c *Customer) *[]Address { return &c.Addresses },
		aggregate.ListOptions[Address]{RowName: "address", Limit: 100, Traits: aggregate.WholeRows | aggregate.Personal},
		contact.AddressMembers(func(a *Address) *contact.Address { return &a.Address })...),
)

// Kind implements aggregate.Aggregate.
func (*Customer) Kind() *aggregate.Kind { return Kind }
