package aggregate

import (
	"slices"
	"strings"
)

// Erase returns a copy without the members that are Personal.
func Erase(a Aggregate) Aggregate {
	erased := Clone(a)
	EraseDraft(erased)
	erased.Derive()
	return erased
}

// EraseDraft is Erase for an Edit.
func EraseDraft(draft Aggregate) { draft.Kind().members.erase(draft) }

// ErasedTo returns the type with another result of an erasure than its default.
func (t Type[V]) ErasedTo(remains func(V) V) Type[V] {
	t.erased = remains
	return t
}

func (r *record) erase(owner any) {
	for _, m := range r.stored {
		m.erase(owner)
	}
}

func (f *field[T, V]) erase(owner any) {
	switch {
	case !f.Has(Personal):
	case f.of.erased != nil:
		*f.at(owner) = f.of.erased(*f.at(owner))
	default:
		f.setDefault(owner)
	}
}

func (l *Rows[T, R]) erase(owner any) {
	if l.Has(Personal) {
		*l.at(owner) = nil
		return
	}
	rows := slices.Clone(*l.at(owner))
	for i := range rows {
		l.members.erase(&rows[i])
	}
	*l.at(owner) = rows
}

// ErasePath cuts a change's path at its Personal member, since a key of metadata can be personal too.
func (k *Kind) ErasePath(path string) string {
	steps := strings.Split(path, "/")
	members := k.Members()
	for i := 1; i < len(steps); i += 2 { // a row's id comes between a list and its member
		place := slices.IndexFunc(members, func(m Member) bool { return m.Declared().Name == steps[i] })
		if place < 0 {
			break
		}
		if members[place].Declared().Has(Personal) {
			return strings.Join(steps[:i+1], "/")
		}
		list, ok := members[place].(List)
		if !ok {
			break
		}
		members = list.RowMembers()
	}
	return path
}

// SubjectOf returns the aggregate whose erasure covers this one, as a person's covers their tickets.
// A kind that has one says so with a method Subject. The id is 0 if there is none.
func SubjectOf(a Aggregate) Key {
	if about, ok := a.(interface{ Subject() Key }); ok {
		return about.Subject()
	}
	return Key{}
}

// DueToErasure reports whether two versions may differ in this way only because one of them has been erased.
func DueToErasure(c Change, a, b Aggregate) bool {
	return c.Has(Personal) && a.meta().Erased != b.meta().Erased
}
