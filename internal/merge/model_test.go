package merge_test

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/contact"
	"github.com/orderlock/orderlock/internal/orders"
)

// TestMain fixes the seed, which -rapid.seed overrides.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

// versions draws a base and two edits of it. Values come from small sets, so
// that the two sides often meet.
func versions(t *rapid.T) (base, theirs, yours *orders.Order) {
	base = &orders.Order{Status: orders.Draft, Currency: "USD", Metadata: `{"a":"0"}`}
	for i := range byte(3) {
		base.Lines = append(base.Lines, orders.Line{Row: aggregate.Row{ID: uuid.UUID{i + 1}}, SKU: "0", Quantity: orders.Quantity{Whole: 9}, PricePer: 1, UnitPrice: 9})
	}
	base = edited(t, base)
	return base, edited(t, base), edited(t, base)
}

func edited(t *rapid.T, from *orders.Order) *orders.Order {
	o := deepCopy(from)
	for range rapid.IntRange(0, 4).Draw(t, "edits") {
		n := rapid.Int64Range(1, 2).Draw(t, "value")
		all := append(lineEdits(t, o, n), rootEdits(o, n)...)
		rapid.SampledFrom(rapid.Permutation(all).Draw(t, "shuffled")).Draw(t, "edit")()
	}
	for i := range o.Lines {
		o.Lines[i].Derive()
	}
	o.Derive()
	return o
}

func deepCopy(o *orders.Order) *orders.Order {
	c := *o
	c.Lines = slices.Clone(o.Lines)
	return &c
}

func rootEdits(o *orders.Order, n int64) []func() {
	text := fmt.Sprint(n)
	metadata := func(edit func(map[string]string)) func() {
		return func() {
			entries := o.Metadata.Entries()
			edit(entries)
			o.Metadata = aggregate.NewMetadata(entries)
		}
	}
	return []func(){
		func() { o.Note = text },
		func() { o.Reference = text },
		func() { o.CustomerID = aggregate.Some(n) },
		metadata(func(m map[string]string) { m["a"] = text }),
		metadata(func(m map[string]string) { m["b"] = text }),
		metadata(func(m map[string]string) { delete(m, "a") }),
		func() { o.Status = orders.Statuses[n] },
		func() { o.Currency = text },
		func() { o.Discount = n },
		func() { o.Shipping = n },
		func() { o.TaxRatePPM = n },
		func() { o.ShippingAddress = aggregate.Some(contact.Address{City: text}) },
		func() { o.ShippingAddress = aggregate.Optional[contact.Address]{} },
		func() { o.BillingAddress = aggregate.Some(contact.Address{Name: text}) },
	}
}

func lineEdits(t *rapid.T, o *orders.Order, n int64) []func() {
	id := uuid.UUID{rapid.ByteRange(1, 6).Draw(t, "line")}
	i := slices.IndexFunc(o.Lines, func(l orders.Line) bool { return l.ID == id })
	if i < 0 {
		line := orders.Line{Row: aggregate.Row{ID: id}, SKU: "0", Quantity: orders.Quantity{Whole: n}, PricePer: 1, UnitPrice: 9}
		return []func(){
			func() { o.Lines = append(o.Lines, line) },
			func() { o.Lines = slices.Insert(o.Lines, 0, line) },
		}
	}
	return []func(){
		func() { o.Lines[i].SKU = fmt.Sprint(n) },
		func() { o.Lines[i].Name = fmt.Sprint(n) },
		func() { o.Lines[i].Quantity.Whole = n },
		func() { o.Lines[i].UnitPrice = n },
		func() { o.Lines = slices.Delete(o.Lines, i, i+1) },
		func() { o.Lines[0], o.Lines[i] = o.Lines[i], o.Lines[0] },
	}
}

// facts is the oracle's view of an order: a value for each path, and "" where
// there is none. It shares no code with the diff that merging is built on.
type facts map[string]string

func factsOf(a aggregate.Aggregate) facts {
	o := a.(*orders.Order)
	f := facts{}
	for path, value := range map[string]any{
		"/note": o.Note, "/reference": o.Reference, "/customer_id": o.CustomerID, "/status": o.Status,
		"/currency": o.Currency, "/discount": o.Discount, "/shipping": o.Shipping, "/tax_rate_ppm": o.TaxRatePPM,
		"/shipping_address": o.ShippingAddress, "/billing_address": o.BillingAddress,
	} {
		f[path] = fmt.Sprint("=", value)
	}
	for key, value := range o.Metadata.Entries() {
		f["/metadata/"+key] = value
	}
	for _, l := range o.Lines {
		for field, value := range map[string]any{"sku": l.SKU, "name": l.Name, "quantity": l.Quantity, "unit_price": l.UnitPrice} {
			f["/lines/"+l.ID.String()+"/"+field] = fmt.Sprint("=", value)
		}
	}
	return f
}

// since lists the paths whose values differ from the base's.
func (f facts) since(base facts) []string {
	all := maps.Clone(base)
	maps.Copy(all, f)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return f[path] == base[path] })
}

// The contract's decisions, and the paths on which each rests.
var restsOn = map[string]*regexp.Regexp{
	"/status":           regexp.MustCompile(`^/(lines/|discount|shipping|tax_rate|currency|billing_address)`),
	"/currency":         regexp.MustCompile(`^/(lines/.*/(quantity|unit_price)|discount|shipping|tax_rate_ppm)$`),
	"/shipping_address": regexp.MustCompile(`^/tax_rate_ppm$`),
}

func decides(path, other string) bool {
	if line, ok := strings.CutSuffix(path, "/sku"); ok {
		return path != other && strings.HasPrefix(other, line)
	}
	return restsOn[path] != nil && restsOn[path].MatchString(other)
}

// collide says whether the contract wants a conflict, apart from the order of lines.
func collide(base, theirs, yours facts) bool {
	for _, a := range theirs.since(base) {
		for _, b := range yours.since(base) {
			if strings.HasSuffix(a, "/sku") && base[a] == "" && base[b] == "" && theirs[a] == yours[b] && yours[a] == "" && theirs[b] == "" {
				return true // each added a line with this SKU
			}
			agreed := theirs[a] == yours[a] && theirs[b] == yours[b]
			if !agreed && (a == b || decides(a, b) || decides(b, a)) {
				return true
			}
		}
	}
	return false
}

// precedes reports whether the order has both lines, and a before b.
func precedes(o *orders.Order, a, b orders.Line) bool {
	i := slices.IndexFunc(o.Lines, func(l orders.Line) bool { return l.ID == a.ID })
	return i >= 0 && slices.ContainsFunc(o.Lines[i+1:], func(l orders.Line) bool { return l.ID == b.ID })
}

// moved reports whether a line now stands before one that it did not precede in the base.
func moved(base, o *orders.Order) bool {
	for i, b := range o.Lines {
		old := slices.ContainsFunc(base.Lines, func(l orders.Line) bool { return l.ID == b.ID })
		if old && slices.ContainsFunc(o.Lines[:i], func(a orders.Line) bool { return !precedes(base, a, b) }) {
			return true
		}
	}
	return false
}
