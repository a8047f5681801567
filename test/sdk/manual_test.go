package sdk_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/apitest"
	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

func saveNote(ctx context.Context, order *orderlock.Order, ask func([]api.Conflict) api.Resolutions) (*orderlock.Order, error) {
	saved, err := order.Save(ctx, api.OrderPatch{
		Note:           orderlock.Set("leave at door"),
		BillingAddress: orderlock.Null[api.AddressInput](),
	})
	conflict, ok := errors.AsType[*orderlock.OrderConflict](err)
	switch {
	case ok && conflict.Mergeable:
		return conflict.Merge(ctx)
	case ok && len(conflict.Conflicts) > 0:
		return conflict.Resolve(ctx, ask(conflict.Conflicts))
	}
	return saved, err
}

func confirm(ctx context.Context, url, token string, id int64) error {
	client, err := orderlock.New(orderlock.Config{URL: url, Token: token})
	if err != nil {
		return err
	}
	lease, order, err := client.Orders.Lease(ctx, id, api.LeaseRequest{TTLSeconds: new(60)})
	if err != nil {
		return err
	}
	_, err = order.Save(ctx, api.OrderPatch{Status: new(api.OrderStatusConfirmed)})
	return errors.Join(err, lease.Release(context.WithoutCancel(ctx)))
}

func TestManualsExamplesWork(t *testing.T) {
	d := newDesk(t)
	must(d.current(t).Save(t.Context(), note("call first")))
	must(saveNote(t.Context(), d.order, func(conflicts []api.Conflict) api.Resolutions {
		return api.Resolutions{conflicts[0].Path: api.SideYours}
	}))
	equal(t, confirm(t.Context(), d.URL, d.Token("clerk-a", "writer"), d.order.Value.ID), nil)
	order := d.current(t).Value
	equal(t, []any{order.Note, order.Status}, []any{"leave at door", api.OrderStatusConfirmed})
}

func TestManualShowsOnlyCodeThatIsTested(t *testing.T) {
	read := func(path string) string { return string(must(os.ReadFile(filepath.Join(apitest.Root(), path)))) }
	for language, path := range map[string]string{"go": "test/sdk/manual_test.go", "ts": "sdk/typescript/test/manual.test.ts"} {
		blocks := regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read("docs/sdks.md"), -1)
		equal(t, len(blocks) > 0, true)
		for _, block := range blocks {
			if !strings.Contains(read(path), block[1]) {
				t.Errorf("%s lacks this example:\n%s", path, block[1])
			}
		}
	}
}
