// This program drives the server at the URL in its first argument through a
// client that ogen has generated, with the token in its second. It prints what it sees.
package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/orderlock/orderlock/tools/ogen/api"
)

type token string

func (t token) ApiKey(context.Context, api.OperationName) (api.ApiKey, error) {
	return api.ApiKey{Token: string(t)}, nil
}

// want ends the program unless the answer is a T.
func want[T any](answer any, err error) *T {
	typed, ok := answer.(*T)
	if err != nil || !ok {
		log.Fatalf("got %+v and the error %v, want a %T", answer, err, typed)
	}
	return typed
}

func main() {
	client, err := api.NewClient(os.Args[1], token(os.Args[2]))
	if err != nil {
		log.Fatal(err)
	}
	editOrder(context.Background(), client)
	editCustomer(context.Background(), client)
	search(context.Background(), client)
}

func editOrder(ctx context.Context, client *api.Client) {
	draft := &api.OrderCreate{Currency: "USD", Lines: []api.LineCreate{{Sku: api.NewOptString("A-1"), Quantity: 2, UnitPrice: 1250}}}
	created := want[api.OrderHeaders](client.CreateOrder(ctx, draft, api.CreateOrderParams{}))
	id, first := created.Response.ID, string(created.ETag)
	fmt.Println("created", created.Response.Totals.Total)

	onFirst := api.PatchOrderParams{ID: id, IfMatch: first}
	saved := want[api.ReplaceOrderOKHeaders](client.PatchOrder(ctx, &api.PatchOrderApplicationMergePatchJSON{
		Note:            api.NewOptNilString("theirs"),
		Discount:        api.NewOptNilInt64(100),
		ShippingAddress: api.NewOptNilAddressInput(api.AddressInput{City: api.NewOptNilString("Troy")}),
	}, onFirst))
	fmt.Println("saved", saved.Response.Version)

	edit := api.OrderPatch{Note: api.NewOptNilString("yours"), Reference: api.NewOptNilString("PO-1")}
	stale := want[api.PreconditionFailedHeaders](client.PatchOrder(ctx, (*api.PatchOrderApplicationJSON)(&edit), onFirst)).Response
	fmt.Println(stale.Code, stale.Current.Value.Order.Note, len(stale.Changes), stale.Conflicts[0].Yours.String)

	merge := &api.OrderMerge{BaseEtag: first, Patch: api.NewOptOrderPatch(edit)}
	fmt.Println(want[api.RefusedHeaders](client.MergeOrder(ctx, merge, api.MergeOrderParams{ID: id})).Response.Code)
	merge.Resolutions = api.NewOptResolutions(api.Resolutions{"/note": api.SideYours})
	chosenOn := api.MergeOrderParams{ID: id, IfMatch: api.NewOptString(string(stale.CurrentEtag.Value))}
	merged := want[api.ReplaceOrderOKHeaders](client.MergeOrder(ctx, merge, chosenOn)).Response
	fmt.Println("merged", merged.Note, merged.Reference, merged.Discount)

	outcome := want[api.TransactionOutcomeHeaders](client.CommitTransaction(ctx, &api.Transaction{Writes: []api.TransactionWrite{{
		Method:  api.TransactionWriteMethodPATCH,
		Path:    created.Location,
		IfMatch: api.NewOptString(string(merged.Etag)),
		Body:    api.NewOptWriteBody(api.WriteBody{"shipping": []byte("500")}),
	}}}, api.CommitTransactionParams{}))
	fmt.Println("committed", outcome.Response.Results[0].Body.Value.Order.Shipping)
}

func editCustomer(ctx context.Context, client *api.Client) {
	created := want[api.CustomerHeaders](client.CreateCustomer(ctx, &api.CustomerCreate{Name: "Example Ltd"}, api.CreateCustomerParams{}))
	onFirst := api.PatchCustomerParams{ID: created.Response.ID, IfMatch: string(created.ETag)}
	rename := &api.PatchCustomerApplicationJSON{Name: api.NewOptString("Example Inc")}
	want[api.ReplaceCustomerOKHeaders](client.PatchCustomer(ctx, rename, onFirst))
	stale := want[api.PreconditionFailedHeaders](client.PatchCustomer(ctx, rename, onFirst)).Response
	fmt.Println(stale.Code, stale.Current.Value.Customer.Name)
}

func search(ctx context.Context, client *api.Client) {
	open := api.NewOptString("draft,confirmed")
	full := api.ListOrdersParams{Status: open, Include: api.NewOptIncludeFull(api.IncludeFullFull)}
	fmt.Println("found", want[api.OrderPageHeaders](client.ListOrders(ctx, full)).Response.Items[0].Lines[0].Sku)

	export := want[api.ExportOrdersOKApplicationXNdjsonHeaders](client.ExportOrders(ctx, api.ExportOrdersParams{Status: open}))
	lines, err := io.ReadAll(export.Response)
	fmt.Println("exported", bytes.Count(lines, []byte("\n")), err)

	documents := api.ListChangesParams{Include: api.NewOptListChangesInclude(api.ListChangesIncludeDocument)}
	fmt.Println("followed", want[api.FeedPageHeaders](client.ListChanges(ctx, documents)).Response.Items[0].Document.Value.OneOf.Order.Currency)
}
