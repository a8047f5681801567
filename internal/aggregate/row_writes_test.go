package aggregate

import (
	"slices"
	"testing"

	"github.com/google/uuid"
	"pgregory.net/rapid"
)

func TestRowWritesReachTheNewList(t *testing.T) {
	lines := rapid.SliceOfDistinct(rapid.Custom(func(t *rapid.T) Line {
		return Line{ID: uuid.UUID{rapid.ByteRange(1, 6).Draw(t, "id")}, Quantity: rapid.Int64Range(1, 2).Draw(t, "quantity")}
	}), Line.RowID)
	checkSeeded(t, func(t *rapid.T) {
		from, to := lines.Draw(t, "from"), lines.Draw(t, "to")
		remove, put := RowWrites(from, to)
		table := slices.DeleteFunc(slices.Clone(from), func(l Line) bool { return slices.Contains(remove, l.ID) })
		for _, line := range put {
			if i := indexOf(table, line.ID); i < 0 {
				table = append(table, line)
			} else if table[i] == line {
				t.Fatalf("%v is written although it is unchanged", line)
			} else {
				table[i] = line
			}
		}
		if !slices.Equal(table, to) {
			t.Fatalf("the table holds %v", table)
		}
	})
}
