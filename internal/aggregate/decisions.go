package aggregate

// Ground ties a decision to the facts on which it rests. Edits to different
// paths still conflict when one decides and the other changes those facts:
// whoever confirmed an order had not seen the new price, and whoever set the
// price did not know that it was confirmed.
type Ground struct {
	// Name is what the two sides have in common, such as one line.
	Name string
	// Decides tells the two sides apart: they conflict if this differs.
	Decides bool
	// Reason says why, for the person who must choose.
	Reason string
}

// Grounds lists the decisions that a change to an order takes part in.
// Customers have none.
func Grounds(kind Kind, c Change) []Ground {
	if kind != Orders {
		return nil
	}
	var grounds []Ground
	link := func(name string, decides, restsOn bool, reason string) {
		if decides || restsOn {
			grounds = append(grounds, Ground{Name: name, Decides: decides, Reason: reason})
		}
	}
	member, line := c.Member, c.Member == "lines" && c.Row != ""
	money := member == "discount" || member == "shipping" || member == "tax_rate_ppm" || member == "payments" ||
		line && c.Field != "name" && c.Field != "sku"
	goods := member == "lines" || member == "shipping_address" || member == "billing_address"

	link("status", member == "status", money || goods || member == "currency",
		"one side changed the status, and the other the money, lines or addresses")
	link("currency", member == "currency", money,
		"one side changed the currency, and the other an amount; the side that you choose keeps its currency and its amounts")
	link("tax", member == "shipping_address", member == "tax_rate_ppm",
		"one side changed the shipping address, and the other the tax rate")
	link(c.Row, line && c.Field == "sku", line && c.Field != "",
		"one side made this line another product, and the other edited it")
	return grounds
}

// Twin returns what the row that the change adds has in common with a row that
// would double it: a line's SKU, or all of an address. It is nil for other changes.
func (c Change) Twin() any {
	if c.From != nil {
		return nil
	}
	switch added := c.To.(type) {
	case Line:
		return added.SKU
	case CustomerAddress:
		return added.Address
	}
	return nil
}
