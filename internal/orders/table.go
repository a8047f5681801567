package orders

import (
	"github.com/orderlock/orderlock/internal/orders/ordersql"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/store"
)

// Table ties orders to the queries in db/queries/orders.sql.
var Table = &store.Table{
	Kind: Kind,
	Queries: func(conn postgres.Conn) store.Queries {
		q := ordersql.New(conn)
		return store.Queries{
			UpdateOne: q.UpdateOrder, UpdateMany: q.UpdateOrders, Insert: q.InsertOrders, Delete: q.DeleteOrders,
			Load: q.LoadOrders, Confirm: q.ConfirmOrders, Lock: q.LockOrders, TryLock: q.TryLockOrders, MarkLeased: q.MarkOrdersLeased,
			EverAbout: q.ListOrdersEverOfCustomer,
			Rows: map[string]store.RowQueries{
				"lines":     {Insert: q.InsertLines, Update: q.UpdateLines, Delete: q.DeleteLines},
				"payments":  {Insert: q.InsertPayments},
				"shipments": {Insert: q.InsertShipments, Update: q.UpdateShipments, Delete: q.DeleteShipments},
			},
		}
	},
	Saved:       saveTotals,
	Constraints: checkConstraints,
	Enforced:    []string{"orders_reference", "orders_customer_id_fkey"},
}
