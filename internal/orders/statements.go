package orders

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/big"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/background"
	"github.com/orderlock/orderlock/internal/engine"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/orders/ordersql"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

// Statement is the sum of a customer's confirmed, shipped and completed orders.
type Statement struct {
	ID          int64          `json:"id"`
	CustomerID  int64          `json:"customer_id"`
	State       string         `json:"state"`
	RequestedBy string         `json:"requested_by"`
	RequestedAt time.Time      `json:"requested_at"`
	CompletedAt *time.Time     `json:"completed_at"`
	OrderCount  int64          `json:"order_count"`
	Totals      jsontext.Value `json:"totals"`
}

func newStatement(row ordersql.Statement) *Statement {
	st := &Statement{
		ID: row.ID, CustomerID: row.CustomerID, State: "pending", RequestedBy: row.RequestedBy,
		RequestedAt: row.RequestedAt.UTC(), OrderCount: row.OrderCount, Totals: row.Totals,
	}
	if row.CompletedAt != nil {
		st.State, st.CompletedAt = "done", new(row.CompletedAt.UTC())
	}
	return st
}

const statementsJob = "statements"

type statementReceipt struct {
	Statement *Statement `json:"statement"`
}

// RequestStatement queues a statement, for any server's worker to compute.
func RequestStatement(ctx context.Context, e *engine.Engine, by auth.Caller, customer aggregate.Key, conditions etag.Conditions) (*Statement, error) {
	return idempotency.Once(ctx, e.Receipts, by.IdempotencyKey, func() (queued *Statement, err error) {
		current, err := e.Current(customer)
		if err == nil {
			err = e.History.CheckConditions(conditions, current.Snapshot)
		}
		if err != nil {
			return nil, err
		}
		defer e.Wake(statementsJob)
		err = e.WithLocks(ctx, store.Locks{Deadline: time.Now().Add(store.MaxWait)}, func(ctx context.Context, tx *store.Tx, _ store.States) error {
			row, err := ordersql.New(tx).InsertStatement(ctx, customer.ID, by.Actor)
			if err != nil {
				return err
			}
			queued = newStatement(row)
			return by.IdempotencyKey.Store(ctx, tx.Tx, statementReceipt{queued})
		})
		return queued, err
	}, func(stored statementReceipt) (*Statement, error) { return stored.Statement, nil })
}

// GetStatement returns a statement, done or not.
func GetStatement(ctx context.Context, e *engine.Engine, id int64) (*Statement, error) {
	row, err := ordersql.New(e.DB.Lookups).GetStatement(ctx, id)
	if postgres.NoRows(err) {
		return nil, problem.New(problem.NotFound, "There is no statement %d.", id)
	}
	return newStatement(row), err
}

// ComputeStatements adds the job that computes statements. It starts a worker for each
// customer that waits for one, so that one customer's long batch delays nobody else's.
func ComputeStatements(e *engine.Engine) {
	var busy sync.Map
	e.AddJob(background.Job{Name: statementsJob, Every: time.Second, Do: func(ctx context.Context) (more bool, err error) {
		waiting, err := ordersql.New(e.DB.Lookups).ListCustomersAwaitingStatements(ctx, 32)
		for _, id := range waiting {
			if _, started := busy.LoadOrStore(id, true); started {
				continue
			}
			go func() { // ctx cuts it off, and closing the pool waits for that
				err := completeStatements(ctx, e, id)
				busy.Delete(id)
				if background.Report(ctx, e.Log, statementsJob, err); err == nil {
					e.Wake(statementsJob)
				}
			}()
		}
		return false, err
	}})
}

// completeStatements completes a customer's pending statements. No row can carry
// a version for "all of this customer's orders", since a batch may be adding
// more, so it takes the advisory lock that batches take. That lock is also its
// claim on the work: if the server dies, the lock goes, and the work is still pending.
func completeStatements(ctx context.Context, e *engine.Engine, customerID int64) error {
	locks := store.Locks{Range: rangeLock(customerID), Deadline: time.Now().Add(store.MaxWait)}
	return e.WithLocks(ctx, locks, func(ctx context.Context, tx *store.Tx, _ store.States) error {
		q := ordersql.New(tx)
		pending, err := q.ListPendingStatements(ctx, customerID)
		if err != nil || len(pending) == 0 {
			return err
		}
		billable, err := q.ListBillableOrders(ctx, customerID)
		if err != nil {
			return err
		}
		sums := currencySums{}
		if err := e.EachVersion(ctx, tx.Conn, Kind, billable, func(version *aggregate.Snapshot) bool {
			sums.add(version.Value.(*Order))
			return true
		}); err != nil {
			return err
		}
		totals, err := json.Marshal(sums.sorted())
		return errors.Join(err, ordersql.New(tx.Later).CompleteStatements(ctx, int64(len(billable)), string(totals), pending))
	})
}

// The sum of many orders can pass any fixed width, and must still be exact.
type currencySum struct {
	Currency string   `json:"currency"`
	Total    *big.Int `json:"total"`
	Paid     *big.Int `json:"paid"`
	Balance  *big.Int `json:"balance"`
}

type currencySums map[string]currencySum

func (sums currencySums) add(o *Order) {
	sum, ok := sums[o.Currency]
	if !ok {
		sum = currencySum{o.Currency, new(big.Int), new(big.Int), new(big.Int)}
		sums[o.Currency] = sum
	}
	sum.Total.Add(sum.Total, big.NewInt(o.Totals.Total))
	sum.Paid.Add(sum.Paid, big.NewInt(o.Totals.Paid))
	sum.Balance.Add(sum.Balance, big.NewInt(o.Totals.Balance))
}

func (sums currencySums) sorted() []currencySum {
	return slices.SortedFunc(maps.Values(sums), func(a, b currencySum) int { return cmp.Compare(a.Currency, b.Currency) })
}
