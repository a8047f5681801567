package main

import (
	"strconv"
	"strings"

	"github.com/google/uuid"

	sdk "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

// sdkStore calls Orderlock through one client of the Go SDK, with its default settings.
type sdkStore struct{ orders sdk.Orders }

func (o *orderlock) sdk() (sdkStore, error) {
	client, err := sdk.New(sdk.Config{URL: o.url, Token: strings.TrimPrefix(o.authorization, "Bearer ")})
	if err != nil {
		return sdkStore{}, err
	}
	return sdkStore{client.Orders}, nil
}

func tagOf(order *sdk.Order, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return order.ETag(), nil
}

func (s sdkStore) put(c *client, record int, tag string, counter int64) (string, error) {
	return tagOf(s.orders.At(int64(record+1), tag).Save(c.ctx, api.OrderPatch{Note: sdk.Set(strconv.FormatInt(counter, 10))}))
}

func (s sdkStore) get(c *client, record int) (string, error) {
	order, err := s.orders.Get(c.ctx, int64(record+1))
	if err == nil {
		c.setNote(order.Value.Note)
	}
	return tagOf(order, err)
}

// sampleLines are the lines of a five-line order, as a patch takes them.
var sampleLines = func() (lines [5]api.LineCreate) {
	for i := range lines {
		lines[i] = api.LineCreate{
			ID: new(uuid.MustParse(lineID(i))), Sku: new("A-" + strconv.Itoa(i)), Name: sdk.Set("Mug"), Quantity: firstQuantity, UnitPrice: 1250,
		}
	}
	return lines
}()

// setQuantity saves the whole list of lines, which is how the SDK edits one.
func (s sdkStore) setQuantity(c *client, record int, tag string, quantity int) (string, error) {
	lines := sampleLines
	lines[editedLine].Quantity = float64(quantity)
	return tagOf(s.orders.At(int64(record+1), tag).Save(c.ctx, api.OrderPatch{Lines: new(lines[:])}))
}

func (s sdkStore) adjust(hot *hotOrder, c *client) error {
	_, err := s.orders.Adjust(c.ctx, hot.id, *sampleLines[editedLine].ID, 1)
	return err
}

func (s sdkStore) merge(hot *hotOrder, c *client) (err error) {
	name, value := hot.metadataOf(c.index)
	patch := api.OrderPatch{Metadata: sdk.Set(api.MetadataInput{name: &value})}
	hot.tags[c.index], err = tagOf(s.orders.At(hot.id, hot.tags[c.index]).Merge(c.ctx, patch))
	return err
}
