package orders

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/orderlock/orderlock/internal/orders/ordersql"
)

// stretch is all the ids that one index has from where the search is up to reach, which is 0 for the end of the list.
type stretch struct {
	ids   []int64
	reach int64
}

// roundByID continues a list by id. Every filter's index names the next few orders
// that it may match, and the one that reaches furthest supplies the candidates.
func (s *search) roundByID(ctx context.Context, wanted int) ([]match, error) {
	if s.indexes == nil {
		s.chooseIndexes()
	}
	s.size = max(s.size, min(5*wanted, maxRound))
	if err := s.askIndexes(ctx); err != nil {
		return nil, err
	}
	var furthest *stretch
	for _, i := range s.indexes {
		if s.trim(i); i.known != nil && (furthest == nil || s.outreaches(i.known, furthest)) {
			furthest = i.known
		}
	}
	if furthest == nil {
		return s.walk(ctx, wanted)
	}
	candidates := s.cut(furthest.ids, furthest.reach)
	ids, err := s.sift(ctx, slices.DeleteFunc(slices.Clone(candidates.ids), s.ruledOut))
	if err != nil {
		return nil, err
	}
	return s.check(ctx, ordersql.CheckOrdersParams{Candidates: ids}, place{id: candidates.reach}, wanted)
}

// sift tries the candidates on the indexes whose answers did not reach them. That costs less than fetching their orders.
func (s *search) sift(ctx context.Context, ids []int64) ([]int64, error) {
	for _, i := range s.indexes {
		first := slices.IndexFunc(ids, func(id int64) bool { return i.known == nil || !s.covers(i.known, id) })
		if i.sift == nil || first < 0 {
			continue
		}
		kept, err := i.sift(ctx, ids[first:])
		if err != nil {
			return nil, err
		}
		ids = append(ids[:first], kept...)
	}
	return ids, nil
}

// askIndexes asks in turn those whose last answer is used up, until one has only a few ids left.
// The search skips to the first id of each answer, so that the next index is asked from there.
func (s *search) askIndexes(ctx context.Context) error {
	nearsEnd := func(i *index) bool { return i.known != nil && i.known.reach == 0 && len(i.known.ids) < s.size }
	for _, i := range s.indexes {
		if s.trim(i); i.known != nil || slices.ContainsFunc(s.indexes, nearsEnd) {
			continue
		}
		w := s.window()
		ids, extent, err := i.ask(ctx, w)
		if err != nil {
			return err
		}
		if extent == unknown {
			continue
		}
		ids = slices.DeleteFunc(ids, func(id int64) bool { return id <= w.Above || id > w.Through })
		slices.SortFunc(ids, s.compareIDs)
		i.known = &stretch{ids: ids}
		if extent == theFirst {
			*i.known = s.cut(ids, 0)
		}
		if i.known.ids = slices.Compact(i.known.ids); len(ids) > 0 {
			s.skipTo(ids[0])
		}
	}
	return nil
}

// cut keeps as many of the sorted ids as a round takes.
func (s *search) cut(ids []int64, reach int64) stretch {
	if len(ids) < s.size {
		return stretch{ids, reach}
	}
	return stretch{ids[:s.size], ids[s.size-1]}
}

// trim forgets what an index has said about the ids that the search has passed.
func (s *search) trim(i *index) {
	if i.known == nil || s.at.id == 0 {
		return
	}
	passed, found := slices.BinarySearchFunc(i.known.ids, s.at.id, s.compareIDs)
	if found {
		passed++
	}
	if i.known.ids = i.known.ids[passed:]; len(i.known.ids) == 0 && i.known.reach != 0 {
		i.known = nil
	}
}

// skipTo puts the search just before an id.
func (s *search) skipTo(id int64) {
	switch {
	case !s.descending:
		s.at.id = id - 1
	case id < math.MaxInt64:
		s.at.id = id + 1
	}
}

// outreaches reports whether a reaches further than b, or as far with fewer ids.
func (s *search) outreaches(a, b *stretch) bool {
	if a.reach == b.reach {
		return len(a.ids) < len(b.ids)
	}
	return a.reach == 0 || !s.covers(b, a.reach)
}

// ruledOut reports whether an index has passed over the id.
func (s *search) ruledOut(id int64) bool {
	return slices.ContainsFunc(s.indexes, func(i *index) bool {
		if i.known == nil || !s.covers(i.known, id) {
			return false
		}
		_, has := slices.BinarySearchFunc(i.known.ids, id, s.compareIDs)
		return !has
	})
}

func (s *search) covers(st *stretch, id int64) bool {
	return st.reach == 0 || s.compareIDs(id, st.reach) <= 0
}

func (s *search) compareIDs(a, b int64) int {
	if s.descending {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}
