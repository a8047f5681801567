// Package contact holds the postal and email addresses that orders and customers share.
package contact

import (
	"net/mail"

	"github.com/orderlock/orderlock/internal/aggregate"
)

// Address is a postal address. It is one value: halves of two addresses never merge.
type Address struct {
	Name, Company, Line1, Line2, City, Region, PostalCode, Country, Phone string
}

// AddressMembers declares the members of an address within T.
func AddressMembers[T any](in func(*T) *Address) []aggregate.Member {
	text := aggregate.Text(aggregate.MaxText)
	return []aggregate.Member{
		aggregate.Field("name", func(t *T) *string { return &in(t).Name }, text),
		aggregate.Field("company", func(t *T) *string { return &in(t).Company }, text),
		aggregate.Field("line1", func(t *T) *string { return &in(t).Line1 }, text),
		aggregate.Field("line2", func(t *T) *string { return &in(t).Line2 }, text),
		aggregate.Field("city", func(t *T) *string { return &in(t).City }, text),
		aggregate.Field("region", func(t *T) *string { return &in(t).Region }, text),
		aggregate.Field("postal_code", func(t *T) *string { return &in(t).PostalCode }, text),
		aggregate.Field("country", func(t *T) *string { return &in(t).Country },
			text.Where(isCountry, "must be an ISO 3166-1 country code in capitals, such as US or GB")),
		aggregate.Field("phone", func(t *T) *string { return &in(t).Phone }, text),
	}
}

// OptionalAddress is a jsonb column that holds an address, or NULL. An erasure leaves the country, on which tax depends.
var OptionalAddress = aggregate.Nullable(aggregate.Object[Address](AddressMembers(func(a *Address) *Address { return a })...)).
	ErasedTo(func(a aggregate.Optional[Address]) aggregate.Optional[Address] {
		a.Value = Address{Country: a.Value.Country}
		return a
	})

// Email is a text column that holds an email address, or nothing.
var Email = aggregate.Text(aggregate.MaxText).Where(isEmail, "must be an email address")

func isEmail(text string) bool {
	parsed, err := mail.ParseAddress(text)
	return err == nil && parsed.Address == text
}
