package sdk_test

import (
	"context"
	"errors"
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
