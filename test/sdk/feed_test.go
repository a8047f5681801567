package sdk_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/sdk/go/api"
)

func TestFollowerMissesNothingAcrossALostAnswer(t *testing.T) {
	d := newDesk(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	d.wire.faults = []fault{dropped}
	var versions []int64
	var end error
	for page, err := range d.a.Follow(ctx, api.ListChangesParams{}) {
		end = err
		for _, item := range page.Items {
			if versions = append(versions, item.Version); len(versions) == 3 {
				cancel()
			} else {
				must(d.current(t).Save(ctx, note(item.Etag)))
			}
		}
	}
	equal(t, versions, []int64{1, 2, 3})
	equal(t, errors.Is(end, context.Canceled), true)
}

func TestFollowerGoesOnAfterAPageThatEndsEarly(t *testing.T) {
	d := newDesk(t)
	must(must(d.order.Save(t.Context(), note("second"))).Save(t.Context(), note("third")))
	d.wire.faults = slices.Repeat([]fault{func(request *http.Request) (*http.Response, error) {
		query := request.URL.Query()
		query.Set("limit", "1")
		request.URL.RawQuery = query.Encode()
		return passed(request)
	}}, 3)
	var versions []int64
	for page, err := range d.a.Follow(t.Context(), api.ListChangesParams{Limit: new(500)}) {
		equal(t, err, nil)
		equal(t, len(page.Items), 1)
		if versions = append(versions, page.Items[0].Version); len(versions) == 3 {
			break
		}
	}
	equal(t, versions, []int64{1, 2, 3})
}
