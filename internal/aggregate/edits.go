package aggregate

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/jsonbody"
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
type Edit func(draft Aggregate, from Origin) error

// Origin is the version that a draft is a copy of, and who is editing it.
type Origin struct {
	Old Aggregate
	By  Author
}

// On returns the result of the edit, and leaves old as it is.
func (e Edit) On(old Aggregate, by Author) (Aggregate, error) {
	draft := Clone(old)
	if err := e(draft, Origin{old, by}); err != nil {
		return nil, err
	}
	draft.Derive()
	return draft, nil
}

// Create fills an empty aggregate from body.
func Create(body jsonbody.Body) Edit { return editFrom(body, creating, (*Input).readRoot) }

// Replace sets every writable member from body.
func Replace(body jsonbody.Body) Edit { return editFrom(body, replacing, (*Input).readRoot) }

// Patch applies body as a merge patch.
func Patch(body jsonbody.Body) Edit { return editFrom(body, patching, (*Input).readRoot) }

func editFrom(body jsonbody.Body, mode mode, read func(in *Input, draft Aggregate)) Edit {
	return func(draft Aggregate, from Origin) error {
		return jsonbody.Read(body, func(r *jsonbody.Reader) {
			read(&Input{Reader: r, mode: mode, author: from.By, edited: from.Old, draft: draft}, draft)
		})
	}
}

// Add implements List.
func (l *Rows[T, R]) Add(body jsonbody.Body) Edit {
	return func(draft Aggregate, from Origin) error {
		old := rowIndex[R]{rows: *l.at(draft)}
		taken := func(id uuid.UUID) bool { return old.find(id, 0) >= 0 }
		row := l.newRow()
		if err := editFrom(body, creating, func(in *Input, _ Aggregate) {
			l.readRow(in, &row, l.members.required)
			if l.checkRow(in, &row, nil); row.RowID() == uuid.Nil {
				setID(&row, l.newID(in, &row, taken))
			}
		})(draft, from); err != nil {
			return err
		}
		if taken(row.RowID()) {
			return problem.New(problem.Duplicate, "The %s already has a %s with the id %s.", draft.Kind().Name, l.options.RowName, row.RowID())
		}
		*l.at(draft) = append(slices.Clip(old.rows), row)
		return nil
	}
}

// Patch implements List.
func (l *Rows[T, R]) Patch(id uuid.UUID, body jsonbody.Body) Edit {
	return l.Edit(id, func(row *R, draft Aggregate, from Origin) error {
		old := *row
		return editFrom(body, patching, func(in *Input, _ Aggregate) {
			if l.readRow(in, row, nil); (*row).RowID() != id {
				in.FailBelow("/id", "cannot change from %s", id)
			}
			l.checkRow(in, row, &old)
		})(draft, from)
	})
}

// Remove implements List.
func (l *Rows[T, R]) Remove(id uuid.UUID) Edit {
	return l.onRow(id, func(rows []R, i int, _ Aggregate, _ Origin) ([]R, error) { return slices.Delete(rows, i, i+1), nil })
}

// Edit returns an edit of the row with this id.
func (l *Rows[T, R]) Edit(id uuid.UUID, edit func(row *R, draft Aggregate, from Origin) error) Edit {
	return l.onRow(id, func(rows []R, i int, draft Aggregate, from Origin) ([]R, error) {
		err := edit(&rows[i], draft, from)
		deriveRow(&rows[i])
		return rows, err
	})
}

// onRow gives edit a copy of the list, and the place in it of the row with this id.
func (l *Rows[T, R]) onRow(id uuid.UUID, edit func(rows []R, index int, draft Aggregate, from Origin) ([]R, error)) Edit {
	return func(draft Aggregate, from Origin) (err error) {
		rows := l.at(draft)
		i := slices.IndexFunc(*rows, func(row R) bool { return row.RowID() == id })
		if i < 0 {
			return problem.New(problem.NotFound, "%s has no %s %s.", KeyOf(draft).Title(), l.options.RowName, id)
		}
		*rows, err = edit(slices.Clone(*rows), i, draft, from)
		return err
	}
}
