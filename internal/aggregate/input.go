package aggregate

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/jsonbody"
)

type mode int

const (
	creating mode = iota
	replacing
	patching
)

// Input is a body that is being applied to an aggregate, in two passes. The first
// reads the values. The second checks those that are new, which is known only once
// each row has been matched to a stored one.
type Input struct {
	*jsonbody.Reader
	mode   mode
	author Author
	// edited is the version that the body is applied to, and draft what it makes of it.
	edited, draft Aggregate
	// path is the place of the second pass.
	path []string
	// idsTried counts the ids that have been tried for new rows, by their content.
	idsTried map[string]int
}

func (in *Input) enter(step string) { in.path = append(in.path, step) }
func (in *Input) leave()            { in.path = in.path[:len(in.path)-1] }

// Now returns the time of the edit.
func (in *Input) Now() time.Time { return in.author.At }

// Draft returns the aggregate that the body is applied to. The members that are
// declared before the one being checked are complete.
func (in *Input) Draft() Aggregate { return in.draft }

// Fault records a failure of the value that is being checked.
func (in *Input) Fault(format string, args ...any) { in.FaultBelow("", format, args...) }

// FaultBelow records a failure at a pointer within that value.
func (in *Input) FaultBelow(below, format string, args ...any) {
	var pointer jsontext.Pointer
	for _, step := range in.path {
		pointer = pointer.AppendToken(step)
	}
	in.FailAt(string(pointer)+below, format, args...)
}

// readRoot applies the whole body to draft.
func (in *Input) readRoot(draft Aggregate) {
	kind := draft.Kind()
	var required []string
	var old any
	if in.mode != patching {
		required = kind.members.required
	}
	if in.mode != creating {
		old = in.edited
	}
	if in.mode == replacing {
		// A PUT must spell out the rows that there are, so that leaving them out never deletes them.
		for _, list := range kind.Lists {
			if list.len(draft) > 0 && !list.Declared().Has(Kept) {
				required = append(slices.Clip(required), list.Declared().Name)
			}
		}
		kind.members.empty(draft)
	}
	stated := kind.members.read(in, draft, required, in.readMeta)
	kind.members.check(in, draft, old)
	if len(stated) > 0 {
		draft.Derive()
		in.verify(stated, draft)
	}
}

// readMeta reads the members that a GET shows and no caller sets. The write path
// has compared version and etag with the current ones already.
func (in *Input) readMeta(name string) {
	switch name {
	case "id":
		id := in.edited.meta().ID
		given := id
		if in.OptionalInt(&given, 0, math.MaxInt64); given != id && in.mode == creating {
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

// createdAt reads the time of creation, which is the server's to set. An importer
// who sends one must learn that it would not be kept.
func (in *Input) createdAt() {
	switch {
	case in.mode != creating:
		in.Skip()
	case !in.Null():
		in.Refuse("is set by the server; leave it out")
	}
}

// statement is what a create says that a derived member comes to.
type statement struct {
	member Member
	value  jsontext.Value
}

// verify checks statements about owner, which is the object that was read last.
func (in *Input) verify(stated []statement, owner any) {
	if in.Failed() {
		return
	}
	for _, s := range stated {
		in.verifyValue("/"+s.member.Declared().Name, s.value, s.member.appendJSON(nil, owner))
	}
}

// verifyValue refuses each part of stated that differs from computed. Parts may be left out.
func (in *Input) verifyValue(pointer string, stated, computed jsontext.Value) {
	var statedMembers, computedMembers map[string]jsontext.Value
	var statedItems, computedItems []jsontext.Value
	switch {
	case stated.Kind() == 'n':
	case computed == nil:
		in.FailBelow(pointer, "is not a known member")
	case json.Unmarshal(stated, &statedMembers) == nil && json.Unmarshal(computed, &computedMembers) == nil:
		for _, name := range slices.Sorted(maps.Keys(statedMembers)) {
			in.verifyValue(string(jsontext.Pointer(pointer).AppendToken(name)), statedMembers[name], computedMembers[name])
		}
	case json.Unmarshal(stated, &statedItems) == nil && json.Unmarshal(computed, &computedItems) == nil && in.verifyItems(pointer, statedItems, computedItems):
	default:
		if whole, fraction, _ := bytes.Cut(stated, []byte(".")); !bytes.Equal(whole, computed) || len(bytes.Trim(fraction, "0")) > 0 {
			in.FailBelow(pointer, "is %.200s, but the other members make it %.200s", stated, computed)
		}
	}
}

// verifyItems checks a list whose items are told apart by their first member, in whatever
// sequence they are stated. It reports false if the two lists do not have the same items.
// An item that has only zeros besides that member may be stated, though none is computed.
func (in *Input) verifyItems(pointer string, stated, computed []jsontext.Value) bool {
	key := ""
	if len(computed) > 0 {
		key = strings.SplitN(string(computed[0]), `"`, 3)[1]
	}
	numbers := func(item jsontext.Value) (members map[string]float64) {
		_ = json.Unmarshal(item, &members) // what is no number matches nothing
		return members
	}
	unmatched := make(map[float64]jsontext.Value, len(computed))
	for _, item := range computed {
		unmatched[numbers(item)[key]] = item
	}
	for i, item := range stated {
		members := numbers(item)
		id, named := members[key]
		if !named && i < len(computed) {
			id = numbers(computed[i])[key]
		}
		if match := unmatched[id]; match != nil {
			delete(unmatched, id)
			in.verifyValue(pointer+"/"+strconv.Itoa(i), item, match)
			continue
		}
		maps.DeleteFunc(members, func(name string, value float64) bool { return name == key || value == 0 })
		if members == nil || len(members) > 0 && key != "" || len(members) > 1 {
			return false
		}
	}
	return len(unmatched) == 0
}
