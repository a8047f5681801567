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

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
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

func newStatement(row dbsqlc.Statement) *Statement {
	st := &Statement{
		ID: row.ID, CustomerID: row.CustomerID, State: "pending", RequestedBy: row.RequestedBy,
		RequestedAt: row.RequestedAt.UTC(), OrderCount: row.OrderCount, Totals: row.Totals,
	}
	if row.CompletedAt != nil {
		st.State, st.CompletedAt = "done", new(row.CompletedAt.UTC())
	}
	return st
}

// RequestStatement queues a statement, for any server's worker to compute.
func (s *Service) RequestStatement(ctx context.Context, by Caller, customerID int64, conditions Conditions) (*Receipt, error) {
	return s.idempotently(ctx, by.Key, false, func() (*Receipt, error) {
		current, err := s.current(aggregate.Key{Kind: aggregate.Customers, ID: customerID})
		if err == nil {
			err = s.checkConditions(conditions, current.Snapshot)
		}
		if err != nil {
			return nil, explained(ctx, err)
		}
		receipt := &Receipt{}
		err = s.withLocks(ctx, locks{deadline: time.Now().Add(MaxWait)}, func(ctx context.Context, q *dbsqlc.Queries, _ states) error {
			row, err := q.InsertStatement(ctx, customerID, by.Actor)
			if err != nil {
				return err
			}
			receipt.Statement = newStatement(row)
			return by.Key.remember(ctx, q, receipt)
		})
		s.statements.wake.signal()
		return receipt, err
	})
}

// Statement returns a statement, done or not.
func (s *Service) Statement(ctx context.Context, id int64) (*Statement, error) {
	row, err := s.db.Lookups.GetStatement(ctx, id)
	if postgres.NoRows(err) {
		return nil, problem.New(problem.NotFound, "There is no statement %d.", id)
	}
	return newStatement(row), err
}

// statementWorkers are this server's statements in progress, one for each customer.
type statementWorkers struct {
	wake    signal
	busy    sync.Map
	running sync.WaitGroup
}

// startStatements starts a worker for each customer that waits for a statement,
// so that one customer's long batch delays nobody else's statement.
func (s *Service) startStatements(ctx context.Context) (more bool, err error) {
	waiting, err := s.db.Lookups.ListCustomersAwaitingStatements(ctx, 32)
	for _, id := range waiting {
		if _, started := s.statements.busy.LoadOrStore(id, true); !started {
			s.statements.running.Go(func() {
				err := s.computeStatements(ctx, id)
				s.statements.busy.Delete(id)
				if s.report(ctx, "statements", err); err == nil {
					s.statements.wake.signal()
				}
			})
		}
	}
	return false, err
}

// computeStatements completes a customer's pending statements. No row can carry
// a version for "all of this customer's orders", since a batch may be adding
// more, so it takes the advisory lock that batches take. That lock is also its
// claim on the work: if the server dies, the lock goes, and the work is still pending.
func (s *Service) computeStatements(ctx context.Context, customerID int64) error {
	wanted := locks{customerRange: &Range{CustomerID: customerID, Wait: MaxWait}}
	return s.withLocks(ctx, wanted, func(ctx context.Context, q *dbsqlc.Queries, _ states) error {
		pending, err := q.ListPendingStatements(ctx, customerID)
		if err != nil || len(pending) == 0 {
			return err
		}
		rows, err := q.ListBillableOrders(ctx, customerID)
		if err != nil {
			return err
		}
		sums := currencySums{}
		err = eachVersion(ctx, q, versionsOf(aggregate.Orders, rows), rootOnly, func(found *Snapshot) { sums.add(found.Value.(*order)) })
		return errors.Join(err, q.CompleteStatements(ctx, int64(len(rows)), toJSON(sums.sorted()), pending))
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

func (sums currencySums) add(o *order) {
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
