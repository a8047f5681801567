package aggregate

import (
	"maps"
	"net/mail"
	"slices"

	"github.com/google/uuid"
)

// Customer is the second aggregate. Its addresses share its version.
type Customer struct {
	Identity
	Name       string            `json:"name"`
	Email      string            `json:"email"`
	TaxRatePPM int64             `json:"tax_rate_ppm"`
	Metadata   map[string]string `json:"metadata"`
	Addresses  []CustomerAddress `json:"-"`
	Audit
}

// CustomerAddress is one of a customer's addresses.
type CustomerAddress struct {
	ID uuid.UUID `json:"id"`
	Address
}

// RowID implements Row.
func (a CustomerAddress) RowID() uuid.UUID { return a.ID }

// Kind implements Aggregate.
func (c *Customer) Kind() Kind { return Customers }

// Books implements Aggregate.
func (c *Customer) Books() (*Identity, *Audit) { return &c.Identity, &c.Audit }

// Clone implements Aggregate.
func (c *Customer) Clone() Aggregate {
	clone := *c
	clone.Metadata, clone.Addresses = maps.Clone(c.Metadata), slices.Clone(c.Addresses)
	return &clone
}

// ShareChildren implements Aggregate.
func (c *Customer) ShareChildren(same Aggregate) { c.Addresses = same.(*Customer).Addresses }

func (c *Customer) children() any {
	return &struct {
		Addresses *[]CustomerAddress `json:"addresses"`
	}{&c.Addresses}
}

// Derive implements Aggregate. Nothing about a customer is derived.
func (c *Customer) Derive() {}

// Summary implements Aggregate.
func (c *Customer) Summary() any {
	return struct {
		Identity
		Name  string `json:"name"`
		Email string `json:"email"`
		Audit
	}{c.Identity, c.Name, c.Email, c.Audit}
}

// CheckStep implements Aggregate. Nothing about a customer freezes.
func (c *Customer) CheckStep(Aggregate) error { return nil }

// CheckResult implements Aggregate.
func (c *Customer) CheckResult(start Aggregate) error {
	old := start.(*Customer)
	var l limits
	l.check("/addresses", "addresses", int64(len(c.Addresses)), int64(len(old.Addresses)), MaxAddresses)
	l.check("/metadata", "keys", int64(len(c.Metadata)), int64(len(old.Metadata)), MaxMetadata)
	return l.err()
}

// CheckDelete implements Aggregate. Whether it has orders, only the database knows.
func (c *Customer) CheckDelete() error { return nil }

func (c *Customer) read(in *input) {
	email, addresses := c.Email, c.Addresses
	for _, a := range addresses {
		in.countries = append(in.countries, a.Country)
	}
	if in.mode == replacing {
		*c = Customer{Identity: c.Identity, Audit: c.Audit}
	}
	in.Object(func(name string) {
		switch name {
		case "name":
			in.RequiredText(&c.Name, MaxText)
		case "email":
			if in.Text(&c.Email, MaxText) && c.Email != "" && c.Email != email && !isEmail(c.Email) {
				in.Fail("must be an email address")
			}
		case "tax_rate_ppm":
			in.OptionalInt(&c.TaxRatePPM, 0, million)
		case "metadata":
			in.metadata(&c.Metadata)
		case "addresses":
			c.Addresses = readRows(in, addresses, MaxAddresses, in.customerAddress)
		default:
			in.bookkeeping(name, c.ID)
		}
	}, in.required("name", "addresses", len(addresses))...)
}

func isEmail(text string) bool {
	parsed, err := mail.ParseAddress(text)
	return err == nil && parsed.Address == text
}

func (in *input) customerAddress() (a CustomerAddress) {
	in.Object(func(name string) {
		if name == "id" {
			in.rowID(&a.ID)
		} else {
			in.addressMember(&a.Address, name)
		}
	})
	return a
}

func (c *Customer) compare(other, into Aggregate, visit Visitor) {
	to, dst := other.(*Customer), into.(*Customer)
	compareValue(visit, "name", c.Name, to.Name, &dst.Name)
	compareValue(visit, "email", c.Email, to.Email, &dst.Email)
	compareValue(visit, "tax_rate_ppm", c.TaxRatePPM, to.TaxRatePPM, &dst.TaxRatePPM)
	compareMetadata(visit, c.Metadata, to.Metadata, &dst.Metadata)
	compareRows(visit, "addresses", c.Addresses, to.Addresses, &dst.Addresses, nil)
}
