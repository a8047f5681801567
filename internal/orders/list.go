package orders

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/store"
)

// List returns a page of the orders that pass a filter: by id, or if the page is ranked, by placed_at and id.
func List(ctx context.Context, s *store.Store, filter Filter, page paging.Page) (paging.List[jsontext.Value], error) {
	// While a large script's totals are being worked out, its orders must be loaded to be judged.
	const maxLoaded = 5000
	listing, search := store.Listing{Page: page}, newSearch(s.DB.Lookups, filter, page)
	var last place
	for loaded := 0; ; {
		// One more than the page holds shows whether it is the last.
		found, err := search.next(ctx, page.Limit+1-len(listing.Items))
		if err != nil || len(found) == 0 {
			return listing.List, err
		}
		full := false
		err = s.EachVersion(ctx, s.DB.Lookups, Kind, lists.Map(found, func(m match) []int64 { return []int64{m.id, m.version} }),
			func(version *aggregate.Snapshot) (more bool) {
				o := version.Value.(*Order)
				if filter.passesDerived(o) {
					if full = len(listing.Items) == page.Limit; full {
						return false
					}
					full = !listing.Add(version)
				}
				last = place{o.PlacedAt, o.ID}
				return !full
			})
		if loaded += len(found); err != nil || full || loaded >= maxLoaded {
			listing.Next, listing.NextRank = last.id, last.placedAt.UnixMicro()
			return listing.List, err
		}
	}
}
