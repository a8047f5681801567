package members

import (
	"crypto/rand"
	"fmt"
	"maps"

	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/aggregate"
)

// variant picks one of a member's sample values. A test changes the member from before to after.
type variant int

const (
	before variant = iota
	after
	// filler is for the required members that are not under test. Its numbers are
	// large, so that an order can bear the other samples as a discount or a payment.
	filler
)

// override is for a member whose schema does not say enough.
type override struct {
	// value, if set, replaces the sample.
	value func(s *subject, v variant) any
	// root and row hold other members that must be set for this one to be accepted.
	root, row M
}

// overrides are found by "holder.member", or else by the member's name alone.
var overrides = map[string]override{
	"currency":       {value: oneOf("USD", "EUR", "USD")},
	"country":        {value: oneOf("US", "GB", "US")},
	"email":          {value: oneOf("a@example.com", "b@example.com", "c@example.com")},
	"payment.kind":   {value: oneOf("charge", "credit", "charge")},
	"shipment.items": {value: func(_ *subject, v variant) any { return []M{{"line_id": shippedLine, "quantity": 1 + int(v)}} }},
	"order.customer_id": {value: func(s *subject, _ variant) any {
		return s.writer.Post("/customers", M{"name": "Shop"}).Want(201).Int("id")
	}},
}

const shippedLine = "00000000-0000-4000-8000-000000000001"

// needs says, by holder, what else any of its rows must have, or its root.
var needs = map[string]override{
	"line":     {row: M{"sku": "A"}},
	"shipment": {root: M{"status": "confirmed", "lines": []M{{"id": shippedLine, "sku": "A", "quantity": 100, "unit_price": 1}}}},
}

func oneOf(values ...any) func(*subject, variant) any {
	return func(_ *subject, v variant) any { return values[v] }
}

func overrideFor(holderName, member string) override {
	if o, found := overrides[holderName+"."+member]; found {
		return o
	}
	return overrides[member]
}

// sample returns a value for a member of an object with this schema. Free text
// is never the same twice, since a member may have to be unique.
func (s *subject) sample(holderName, member string, in *schema, v variant) any {
	s.t.Helper()
	if o := overrideFor(holderName, member); o.value != nil {
		return o.value(s, v)
	}
	if in.Properties[member] == nil {
		s.t.Fatalf("the OpenAPI document lacks %s.%s", holderName, member)
	}
	of := in.Properties[member].Value
	if len(of.AllOf) == 1 {
		of = of.AllOf[0].Value
	}
	number := [...]int{2, 3, 100}[v]
	switch {
	case len(of.Enum) > 0:
		return of.Enum[int(v)%2%len(of.Enum)]
	case of.Type.Is("boolean"):
		return v == after
	case of.Type.Is("integer"), of.Type.Is("number"):
		return within(of, float64(number))
	case of.Type.Is("object") && len(of.Properties) == 0:
		return M{mapKey: rand.Text()}
	case of.Type.Is("object"):
		object := M{}
		for name := range of.Properties {
			object[name] = s.sample(member, name, of, v)
		}
		return object
	case of.Format == "date-time":
		return fmt.Sprintf("2020-01-0%dT03:04:05.678Z", v+1)
	case of.Format == "date":
		return fmt.Sprintf("2020-01-0%d", v+1)
	case of.Format == "uuid":
		return uuid.NewString()
	case of.Format == "decimal":
		return fmt.Sprint(number, ".5")
	case of.Type.Is("string") && of.Format == "" && of.Pattern == "":
		return `é"'\ ` + rand.Text()[:10]
	case of.Example != nil && v != before:
		return of.Example
	case of.Default != nil && v == before:
		return of.Default
	}
	s.t.Fatalf("the schema of %s.%s yields no two values; add it to overrides", holderName, member)
	return nil
}

// mapKey is the one key of a sample map.
const mapKey = "key"

func within(of *schema, number float64) float64 {
	if of.Min != nil && *of.Min > 2 {
		number += *of.Min - 2
	}
	if of.Max != nil {
		number = min(number, *of.Max)
	}
	return number
}

// least returns an object with just the holder's required members.
func (s *subject) least(h holder) M {
	object := M{}
	maps.Copy(object, needs[h.name()].row)
	for _, d := range h.columns() {
		if d.Has(aggregate.Required) {
			object[d.Name] = s.sample(h.name(), d.Name, h.createSchema(), filler)
		}
	}
	return object
}

// row returns a new row, in which the member has this value if a body can set it.
func (s *subject) row(value any) M {
	row := s.least(s.holder)
	maps.Copy(row, overrideFor(s.name(), s.member.Name).row)
	if s.member.Writable() {
		row[s.member.Name] = value
	}
	return row
}

// body returns a new aggregate in which the member has this value. Each list has one
// row, but for those of other holders that only routes change, since their rows freeze members.
func (s *subject) body(value any) M {
	body := s.least(holder{kind: s.kind})
	for _, h := range holdersOf(s.kind)[1:] {
		if !h.has(aggregate.ByRouteOnly) {
			body[h.listName()] = []M{s.least(h)}
		}
	}
	maps.Copy(body, needs[s.name()].root)
	maps.Copy(body, overrideFor(s.name(), s.member.Name).root)
	if s.list != nil {
		body[s.listName()] = []M{s.row(value)}
	} else if s.member.Writable() {
		body[s.member.Name] = value
	}
	return body
}
