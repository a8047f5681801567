package orders

import (
	"context"
	"errors"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
)

// customerTable maps customers onto the queries in db/queries/customers.sql.
type customerTable struct{}

type (
	customer = aggregate.Customer
	address  = aggregate.CustomerAddress
)

func (customerTable) lock(ctx context.Context, q *dbsqlc.Queries, ids []int64) error {
	return q.LockCustomers(ctx, ids)
}

func (customerTable) markLeased(ctx context.Context, q *dbsqlc.Queries, ids []int64) error {
	return q.MarkCustomersLeased(ctx, ids)
}

func (customerTable) insert(ctx context.Context, q *dbsqlc.Queries, changes []*change) ([]stamp, error) {
	return stamps(q.InsertCustomers(ctx, customerColumns(changes)))
}

func (customerTable) update(ctx context.Context, q *dbsqlc.Queries, changes []*change, leasesChecked bool) ([]stamp, error) {
	ids, versions, tags := expected(changes)
	c := customerColumns(changes)
	return stamps(q.UpdateCustomers(ctx, dbsqlc.UpdateCustomersParams{
		IDs: ids, Versions: versions, Tags: tags, LeasesChecked: leasesChecked, Actors: c.Actors, Vias: c.Vias,
		Names: c.Names, Emails: c.Emails, TaxRates: c.TaxRates, Metadata: c.Metadata,
	}))
}

func (customerTable) remove(ctx context.Context, q *dbsqlc.Queries, changes []*change) ([]stamp, error) {
	ids, versions, tags := expected(changes)
	return stamps(q.DeleteCustomers(ctx, ids, versions, tags))
}

func customerColumns(changes []*change) dbsqlc.InsertCustomersParams {
	next := column(changes, func(c *change) *customer { return c.next.(*customer) })
	actors, vias := modifiers(changes)
	return dbsqlc.InsertCustomersParams{
		Actors: actors, Vias: vias,
		Names:    column(next, func(c *customer) string { return c.Name }),
		Emails:   column(next, func(c *customer) string { return c.Email }),
		TaxRates: column(next, func(c *customer) int64 { return c.TaxRatePPM }),
		Metadata: column(next, func(c *customer) string { return toJSON(c.Metadata) }),
	}
}

func (customerTable) saveChildren(ctx context.Context, q *dbsqlc.Queries, changes []*change) (err error) {
	rows := childrenOf(changes, func(c *customer) []address { return c.Addresses })
	if len(rows.remove) > 0 {
		err = q.DeleteAddresses(ctx, rows.removeFrom, rows.remove)
	}
	if len(rows.put) > 0 {
		err = errors.Join(err, q.UpsertAddresses(ctx, dbsqlc.UpsertAddressesParams{
			CustomerIDs: rows.putIn, IDs: rows.putIDs(),
			Names:       column(rows.put, func(a address) string { return a.Name }),
			FirstLines:  column(rows.put, func(a address) string { return a.Line1 }),
			SecondLines: column(rows.put, func(a address) string { return a.Line2 }),
			Cities:      column(rows.put, func(a address) string { return a.City }),
			Regions:     column(rows.put, func(a address) string { return a.Region }),
			PostalCodes: column(rows.put, func(a address) string { return a.PostalCode }),
			Countries:   column(rows.put, func(a address) string { return a.Country }),
		}))
	}
	return err
}
