package store

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestCheckMatched(t *testing.T) {
	failure := func(state string) error { return &pgconn.PgError{Severity: "ERROR", Code: state} }
	for _, c := range []struct {
		name string
		rows int
		err  error
		lost bool
	}{
		{"one row", 1, nil, false},
		{"several rows", 3, nil, false},
		{"no row", 0, nil, true},
		{"a serialization failure", 0, failure("40001"), true},
		{"a wrapped serialization failure after some rows", 2, fmt.Errorf("saving: %w", failure("40001")), true},
		{"a deadlock", 0, failure("40P01"), false},
		{"a unique violation", 0, failure("23505"), false},
		{"a cancelled request", 0, context.Canceled, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := CheckMatched(c.rows, c.err)
			if errors.Is(got, ErrLostRace) != c.lost {
				t.Errorf("got %v, want a lost race to be %t", got, c.lost)
			}
			if (c.err != nil || !c.lost) && !errors.Is(got, c.err) {
				t.Errorf("got %v, which hides %v", got, c.err)
			}
		})
	}
}
