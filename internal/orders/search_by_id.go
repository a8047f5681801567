package orders

import (
	"cmp"
	"context"
	"slices"

	"github.com/orderlock/orderlock/internal/orders/ordersql"
)

// roundByID continues a list by id. Every filter's index names the next few orders
// that it may match, and the one that reaches furthest supplies the candidates.
func (s *search) roundByID(ctx context.Context, wanted int) ([]match, error) {
	if s.indexes == nil {
		s.indexes = s.chooseIndexes()
	}
	s.size = max(s.size, min(10*wanted, maxRound))
	var stretches []stretch
	for _, ask := range s.indexes {
		ids, known, err := ask(ctx, s.window())
		if err != nil {
			return nil, err
		}
		if !known {
			continue
		}
		if slices.SortFunc(ids, s.compareIDs); len(ids) < s.size {
			// These few are all that remain, so the other indexes have little to add.
			stretches = append(stretches, stretch{ids: slices.Compact(ids)})
			break
		}
		reach := ids[s.size-1]
		stretches = append(stretches, stretch{slices.Compact(ids[:s.size]), reach})
	}
	if len(stretches) == 0 {
		return s.walk(ctx, wanted)
	}
	candidates := s.overlap(stretches)
	return s.check(ctx, ordersql.CheckOrdersParams{Candidates: candidates.ids}, place{id: candidates.reach}, wanted)
}

// stretch is all the ids that one index has from where the search is up to reach, which is 0 for the end of the list.
type stretch struct {
	ids   []int64
	reach int64
}

// overlap returns the stretch that reaches furthest, less the ids that another has passed over.
func (s *search) overlap(stretches []stretch) stretch {
	covers := func(st stretch, id int64) bool { return st.reach == 0 || id != 0 && s.compareIDs(id, st.reach) <= 0 }
	furthest := stretches[0]
	for _, st := range stretches {
		if !covers(furthest, st.reach) {
			furthest = st
		}
	}
	furthest.ids = slices.DeleteFunc(slices.Clone(furthest.ids), func(id int64) bool {
		return slices.ContainsFunc(stretches, func(st stretch) bool {
			_, has := slices.BinarySearchFunc(st.ids, id, s.compareIDs)
			return !has && covers(st, id)
		})
	})
	return furthest
}

func (s *search) compareIDs(a, b int64) int {
	if s.descending {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}
