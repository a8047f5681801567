package customers

import (
	"github.com/orderlock/orderlock/internal/customers/customersql"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/store"
)

// Table ties customers to the queries in db/queries/customers.sql.
var Table = &store.Table{Kind: Kind, Queries: func(conn postgres.Conn) store.Queries {
	q := customersql.New(conn)
	return store.Queries{
		UpdateOne: q.UpdateCustomer, UpdateMany: q.UpdateCustomers, Insert: q.InsertCustomers, Delete: q.DeleteCustomers,
		Load: q.LoadCustomers, Confirm: q.ConfirmCustomers, Lock: q.LockCustomers, TryLock: q.TryLockCustomers, MarkLeased: q.MarkCustomersLeased,
		Rows: map[string]store.RowQueries{"addresses": {Insert: q.InsertAddresses, Update: q.UpdateAddresses, Delete: q.DeleteAddresses}},
	}
}}
