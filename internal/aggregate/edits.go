package aggregate

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/form"
	"github.com/orderlock/orderlock/internal/problem"
)

// Author is who makes an edit, and when.
type Author struct {
	// Via is the application that acts for the actor, if one does.
	Actor, Via string
	At         time.Time
}

// Edit is what a request wants done to an aggregate, apart from any one version
// of it. The write path runs it on the current version, and again on an old one
// to explain a conflict or to merge.
type Edit func(draft Aggregate, by Author) error

// On returns the result of the edit, and leaves old as it is.
func (e Edit) On(old Aggregate, by Author) (Aggregate, error) {
	draft := old.Clone()
	if err := e(draft, by); err != nil {
		return nil, err
	}
	draft.Derive()
	return draft, nil
}

// Create fills an empty aggregate from body.
func Create(body form.Body) Edit { return readWhole(body, creating) }

// Replace sets every writable member from body.
func Replace(body form.Body) Edit { return readWhole(body, replacing) }

// Patch applies body as a merge patch.
func Patch(body form.Body) Edit { return readWhole(body, patching) }

func readWhole(body form.Body, mode mode) Edit {
	return func(draft Aggregate, by Author) error { return readBody(body, mode, draft, by, draft.read) }
}

func readBody(body form.Body, mode mode, draft Aggregate, by Author, read func(*input)) error {
	edited, _ := draft.Books()
	return form.Read(body, func(r *form.Reader) {
		read(&input{Reader: r, mode: mode, author: by, ids: idSource{edited: *edited, author: by}})
	})
}

// AddLine appends a line to an order.
func AddLine(body form.Body) Edit {
	return func(draft Aggregate, by Author) error {
		o := draft.(*Order)
		var line Line
		if err := readBody(body, creating, o, by, func(in *input) { line = identifyAdded(in.newLine(), o.Lines, &in.ids) }); err != nil {
			return err
		}
		if indexOf(o.Lines, line.ID) >= 0 {
			return problem.New(problem.Duplicate, "The order already has a line with the id %s.", line.ID)
		}
		o.Lines = append(o.Lines, line)
		return nil
	}
}

// PatchLine applies body as a merge patch to one line.
func PatchLine(id uuid.UUID, body form.Body) Edit {
	return onLine(id, func(o *Order, i int) error {
		return readBody(body, patching, o, Author{}, func(in *input) {
			if in.line(&o.Lines[i]); o.Lines[i].ID != id {
				in.FailBelow("/id", "cannot change from %s", id)
			}
		})
	})
}

// RemoveLine takes a line off an order.
func RemoveLine(id uuid.UUID) Edit {
	return onLine(id, func(o *Order, i int) error {
		o.Lines = slices.Delete(o.Lines, i, i+1)
		return nil
	})
}

// AdjustLine adds the body's delta to a line's quantity, whatever that is.
func AdjustLine(id uuid.UUID, body form.Body) Edit {
	return onLine(id, func(o *Order, i int) error {
		var delta int64
		if err := form.Read(body, func(r *form.Reader) {
			r.Object(func(name string) {
				if name == "delta" {
					r.Int(&delta, -MaxAmount, MaxAmount)
				} else {
					r.Unknown()
				}
			}, "delta")
		}); err != nil {
			return err
		}
		quantity := o.Lines[i].Quantity + delta
		if quantity < 1 || quantity > MaxAmount {
			return problem.At("/delta", "would make the quantity %d, which must be from 1 to %d", quantity, MaxAmount)
		}
		o.Lines[i].Quantity = quantity
		return nil
	})
}

func onLine(id uuid.UUID, edit func(o *Order, index int) error) Edit {
	return func(draft Aggregate, _ Author) error {
		o := draft.(*Order)
		i := indexOf(o.Lines, id)
		if i < 0 {
			return problem.New(problem.NotFound, "Order %d has no line %s.", o.ID, id)
		}
		return edit(o, i)
	}
}

// AddPayment appends a payment to an order.
func AddPayment(body form.Body) Edit {
	return func(draft Aggregate, by Author) error {
		o := draft.(*Order)
		return readBody(body, creating, o, by, func(in *input) {
			o.Payments = append(o.Payments, identifyAdded(in.newPayment(), o.Payments, &in.ids))
		})
	}
}
