//go:build chaos

package chaos_test

const (
	// Every order begins with this line, which the adjustments count on.
	firstLine  = "00000000-0000-4000-8000-000000000001"
	unitPrice  = 10
	addedPrice = 35
	taxRatePPM = 88_750
)

// state is one version of an order, reduced to what the workload changes.
type state struct {
	version                  int64
	tag, note, label         string
	quantity, subtotal, paid int64
	// staleEcho says that the owner's trigger has yet to copy this note.
	staleEcho bool
}

var newOrder = state{quantity: 1000, subtotal: 1000 * unitPrice}

// total follows docs/api.md, and shares no code with the server.
func (s state) total() int64 { return s.subtotal + (s.subtotal*taxRatePPM+500_000)/1_000_000 }

func (s state) lawful() bool { return 0 <= s.paid && s.paid <= s.total() }

// document is an order's JSON.
type document struct {
	ID       int64  `json:"id"`
	Version  int64  `json:"version"`
	ETag     string `json:"etag"`
	Note     string `json:"note"`
	Metadata struct {
		Label string `json:"label"`
		Echo  string `json:"echo"`
	} `json:"metadata"`
	Lines []struct {
		Quantity  int64 `json:"quantity"`
		UnitPrice int64 `json:"unit_price"`
	} `json:"lines"`
	Payments []struct {
		Kind   string `json:"kind"`
		Amount int64  `json:"amount"`
	} `json:"payments"`
	Totals *totals `json:"totals"`
}

type totals struct {
	Total   int64 `json:"total"`
	Paid    int64 `json:"paid"`
	Balance int64 `json:"balance"`
}

// state adds up the lines and payments itself. It is nil if d holds no order.
func (d *document) state() *state {
	if d == nil || len(d.Lines) == 0 {
		return nil
	}
	s := &state{version: d.Version, tag: d.ETag, note: d.Note, label: d.Metadata.Label, quantity: d.Lines[0].Quantity}
	s.staleEcho = d.Metadata.Echo != "" && d.Metadata.Echo != echoOf(d.Note)
	for _, l := range d.Lines {
		s.subtotal += l.Quantity * l.UnitPrice
	}
	for _, p := range d.Payments {
		if p.Kind == "refund" {
			s.paid -= p.Amount
		} else {
			s.paid += p.Amount
		}
	}
	return s
}

func (d *document) totalsAreRight() bool {
	s := d.state()
	return s == nil || d.Totals == nil || *d.Totals == totals{s.total(), s.paid, s.total() - s.paid}
}

// edit is what a write does. Its zero value changes nothing.
type edit struct {
	note, label              string
	quantity, subtotal, paid int64 // added
}

func adjustment(delta int64) edit { return edit{quantity: delta, subtotal: delta * unitPrice} }

func (e edit) on(s state) state {
	s.version++
	if e.note != "" {
		s.note = e.note
	}
	if e.label != "" {
		s.label = e.label
	}
	s.quantity += e.quantity
	s.subtotal += e.subtotal
	s.paid += e.paid
	return s
}

// collides reports whether someone has changed, since base, a member that e sets.
func (e edit) collides(base, now state) bool {
	return e.note != "" && base.note != now.note || e.label != "" && base.label != now.label
}
