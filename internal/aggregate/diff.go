package aggregate

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Change is one difference between two versions. Revisions, the feed, the
// details of a 412 and merges are all built from these.
type Change struct {
	// Path names the value: /note, /metadata/KEY, /lines/ID, /lines/ID/quantity,
	// or /lines/order for the sequence of the lines.
	Path string
	// Member is the first part of the path. Row is the path of the child row
	// that was added, removed or edited, and Field what was edited in it.
	Member, Row, Field string
	// From and To are nil where the value is absent.
	From, To any
	// Edited is the whole row after a change to one of its fields.
	Edited any
}

// OfChildren reports whether the change is to child rows, or to their order.
func (c Change) OfChildren() bool {
	return c.Member == "lines" || c.Member == "payments" || c.Member == "addresses"
}

// Visitor sees a change, and says whether to carry it over.
type Visitor func(Change) (carry bool)

// Diff lists the changes that lead from one version to another.
func Diff(from, to Aggregate) []Change {
	var changes []Change
	from.compare(to, to, func(c Change) bool {
		changes = append(changes, c)
		return false
	})
	return changes
}

// Paths returns the path of each change.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}

// Carry returns a copy of onto, with those of the changes between from and to
// that the visitor picks.
func Carry(from, to, onto Aggregate, pick Visitor) Aggregate {
	result := onto.Clone()
	from.compare(to, result, pick)
	result.Derive()
	return result
}

func (o *Order) compare(other, into Aggregate, visit Visitor) {
	to, dst := other.(*Order), into.(*Order)
	compareValue(visit, "reference", o.Reference, to.Reference, &dst.Reference)
	compareOptional(visit, "customer_id", o.CustomerID, to.CustomerID, &dst.CustomerID)
	compareValue(visit, "status", o.Status, to.Status, &dst.Status)
	compareValue(visit, "currency", o.Currency, to.Currency, &dst.Currency)
	compareValue(visit, "note", o.Note, to.Note, &dst.Note)
	compareMetadata(visit, o.Metadata, to.Metadata, &dst.Metadata)
	compareOptional(visit, "shipping_address", o.ShippingAddress, to.ShippingAddress, &dst.ShippingAddress)
	compareOptional(visit, "billing_address", o.BillingAddress, to.BillingAddress, &dst.BillingAddress)
	compareRows(visit, "lines", o.Lines, to.Lines, &dst.Lines, compareLine)
	compareValue(visit, "discount", o.Discount, to.Discount, &dst.Discount)
	compareValue(visit, "shipping", o.Shipping, to.Shipping, &dst.Shipping)
	compareValue(visit, "tax_rate_ppm", o.TaxRatePPM, to.TaxRatePPM, &dst.TaxRatePPM)
	compareRows(visit, "payments", o.Payments, to.Payments, &dst.Payments, nil)
}

func compareLine(visit Visitor, from, to Line, dst *Line) {
	compareValue(visit, "sku", from.SKU, to.SKU, &dst.SKU)
	compareValue(visit, "name", from.Name, to.Name, &dst.Name)
	compareValue(visit, "quantity", from.Quantity, to.Quantity, &dst.Quantity)
	compareValue(visit, "unit_price", from.UnitPrice, to.UnitPrice, &dst.UnitPrice)
}

func compareValue[V comparable](visit Visitor, member string, from, to V, dst *V) {
	if from != to && visit(Change{Path: "/" + member, Member: member, From: from, To: to}) {
		*dst = to
	}
}

func compareOptional[V comparable](visit Visitor, member string, from, to *V, dst **V) {
	if from == to {
		return
	}
	was, now := valueOrNil(from), valueOrNil(to)
	if was != now && visit(Change{Path: "/" + member, Member: member, From: was, To: now}) {
		*dst = to
	}
}

func valueOrNil[V any](p *V) any {
	if p == nil {
		return nil
	}
	return *p
}

func compareMetadata(visit Visitor, from, to map[string]string, dst *map[string]string) {
	if maps.Equal(from, to) {
		return
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		c := Change{Path: string(jsontext.Pointer("/metadata").AppendToken(key)), Member: "metadata"}
		if value, ok := from[key]; ok {
			c.From = value
		}
		if value, ok := to[key]; ok {
			c.To = value
		}
		switch {
		case c.From == c.To || !visit(c):
		case c.To == nil:
			delete(*dst, key)
		case *dst == nil:
			*dst = map[string]string{key: to[key]}
		default:
			(*dst)[key] = to[key]
		}
	}
}
