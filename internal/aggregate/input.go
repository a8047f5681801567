package aggregate

import (
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/form"
)

type mode int

const (
	creating mode = iota
	replacing
	patching
)

// input reads the parts that orders and customers have in common.
type input struct {
	*form.Reader
	mode   mode
	author Author
	ids    idSource
	// countries are those that the edited version holds, which need no check.
	countries []string
}

// required names the members that a body must have. A replacement must spell
// out the children if there are any, so that leaving them out never deletes them.
func (in *input) required(always, children string, count int) []string {
	switch {
	case in.mode == patching:
		return nil
	case count > 0:
		return []string{always, children}
	default:
		return []string{always}
	}
}

// createdAt reads the time of creation, which is the server's to set. An importer
// who sends one must learn that it would not be kept.
func (in *input) createdAt() {
	switch {
	case in.mode != creating:
		in.Skip()
	case !in.Null():
		in.Refuse("is set by the server; leave it out")
	}
}

// bookkeeping reads the members that a GET shows and no caller sets. The write
// path has compared version and etag with the current ones already.
func (in *input) bookkeeping(name string, id int64) {
	switch name {
	case "id":
		given := id
		if !in.Null() {
			in.Int(&given, 0, math.MaxInt64)
		}
		if given != id && in.mode == creating {
			in.Fail("is chosen by the server; leave it out")
		} else if given != id {
			in.Fail("cannot change from %d", id)
		}
	case "version":
		in.OptionalInt(new(int64), 0, math.MaxInt64)
	case "etag":
		if !in.Null() {
			in.Tag(new(etag.Tag))
		}
	case "created_at":
		in.createdAt()
	case "created_by", "modified_by", "modified_via", "modified_at":
		in.Skip()
	default:
		in.Unknown()
	}
}

func (in *input) metadata(dst *map[string]string) {
	if in.Null() {
		*dst = nil
		return
	}
	if *dst == nil {
		*dst = map[string]string{}
	}
	in.Object(func(key string) {
		var value string
		switch fault := form.TextFault(key, maxMetadataKey); {
		case in.Null():
			delete(*dst, key)
		case key == "":
			in.Refuse("must have a key that is not empty")
		case fault != "":
			in.Refuse("is under a key that %s", fault)
		case in.Text(&value, maxMetadataValue):
			(*dst)[key] = value
		}
	})
}

func (in *input) address(dst **Address) {
	if in.Null() {
		*dst = nil
		return
	}
	var a Address
	if *dst != nil {
		a = **dst
	}
	in.Object(func(name string) { in.addressMember(&a, name) })
	*dst = &a
}

func (in *input) addressMember(a *Address, name string) {
	switch name {
	case "name":
		in.Text(&a.Name, MaxText)
	case "line1":
		in.Text(&a.Line1, MaxText)
	case "line2":
		in.Text(&a.Line2, MaxText)
	case "city":
		in.Text(&a.City, MaxText)
	case "region":
		in.Text(&a.Region, MaxText)
	case "postal_code":
		in.Text(&a.PostalCode, MaxText)
	case "country":
		if in.Text(&a.Country, MaxText) && a.Country != "" && !slices.Contains(in.countries, a.Country) && !isCountry(a.Country) {
			in.Fail("must be an ISO 3166-1 country code in capitals, such as US or GB")
		}
	default:
		in.Unknown()
	}
}

func (in *input) rowID(dst *uuid.UUID) {
	var text string
	if !in.Text(&text, MaxText) || text == "" {
		return
	}
	if id, err := uuid.Parse(text); err != nil || id == uuid.Nil {
		in.Fail("must be a UUID that is not all zeros")
	} else {
		*dst = id
	}
}

// readRows reads a list of children, which replaces the old list.
func readRows[R listedRow[R]](in *input, old []R, limit int, read func() R) []R {
	if len(old) == 0 && in.Null() {
		return nil
	}
	var rows []R
	seen := map[uuid.UUID]int{}
	in.Array(limit, func(i int) {
		row := read()
		if first, repeated := seen[row.RowID()]; repeated && row.RowID() != uuid.Nil {
			in.FailBelow("/id", "repeats the id of item %d", first)
		}
		seen[row.RowID()] = i
		rows = append(rows, row)
	})
	identifyRows(rows, old, &in.ids)
	return rows
}
