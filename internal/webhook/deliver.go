package webhook

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/orderlock/orderlock/internal/background"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/engine"
	"github.com/orderlock/orderlock/internal/feed"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

const (
	// A server renews its claims every second. The database lets another take one that is five
	// seconds old, and a second before that the server stops delivering by itself.
	claimEvery = time.Second
	claimLasts = 5 * time.Second
	trustLasts = claimLasts - time.Second

	// Common frameworks refuse a body of 100 kB by default, and a page that is refused holds up all later ones.
	pageItems = 250
	pageBytes = 64 << 10

	firstPause   = time.Second
	longestPause = time.Minute
)

// Deliverer is one server's part in delivering. It holds a database connection only for
// single statements, and never while it waits for a change or for a receiver.
type Deliverer struct {
	engine   *engine.Engine
	client   *http.Client
	server   string
	attempts *prometheus.CounterVec

	// workers has, by the webhook's id, the timer that stops its worker when the claim is no longer sure.
	workers sync.Map
}

// NewDeliverer returns a deliverer that may reach public addresses, and those in allowed.
func NewDeliverer(e *engine.Engine, allowed Networks) *Deliverer {
	return &Deliverer{engine: e, client: newClient(allowed), server: rand.Text(), attempts: addMetrics(e)}
}

// Run claims the webhooks that no other server has, and delivers to them until ctx ends.
func (d *Deliverer) Run(ctx context.Context) {
	var running sync.WaitGroup
	claimed := false
	background.Job{Name: "webhooks", Every: claimEvery, Do: func(ctx context.Context) (bool, error) {
		sureUntil := time.Now().Add(trustLasts)
		ids, err := d.claim(ctx)
		for _, id := range ids {
			claimed = true
			if timer, working := d.workers.Load(id); working {
				timer.(*time.Timer).Reset(time.Until(sureUntil))
				continue
			}
			ctx, stop := context.WithCancel(ctx)
			d.workers.Store(id, time.AfterFunc(time.Until(sureUntil), stop))
			running.Go(func() {
				defer d.workers.Delete(id)
				defer stop()
				background.Report(ctx, d.engine.Log, "webhooks", d.work(ctx, id))
				d.forgetIfDeleted(context.WithoutCancel(ctx), id)
			})
		}
		return false, err
	}}.Run(ctx, d.engine.Log)

	if running.Wait(); claimed {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = d.engine.DB.Lookups.ReleaseWebhooks(ctx, d.server) // otherwise they lapse
	}
}

func (d *Deliverer) claim(ctx context.Context) ([]int64, error) {
	if err := d.engine.CheckSchema(); err != nil {
		return nil, nil //nolint:nilerr // A server that is too old for the schema leaves the work to the others, and has said so.
	}
	return d.engine.DB.Lookups.ClaimWebhooks(ctx, d.server, claimLasts.Seconds())
}

// forgetIfDeleted drops the counters of a webhook that is gone, which would otherwise be served for good.
func (d *Deliverer) forgetIfDeleted(ctx context.Context, id int64) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := d.engine.DB.Lookups.GetWebhook(ctx, id); postgres.NoRows(err) {
		d.attempts.DeletePartialMatch(prometheus.Labels{"webhook": strconv.FormatInt(id, 10)})
	}
}

// work delivers page after page, until the webhook is deleted, the claim is lost or the database fails.
// Each attempt starts from the stored row, so the next worker, on any server, goes on where this one ends.
func (d *Deliverer) work(ctx context.Context, id int64) error {
	for {
		hook, err := d.engine.DB.Lookups.GetWebhook(ctx, id)
		if err == nil {
			err = d.attempt(ctx, hook)
		}
		if postgres.NoRows(err) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// attempt waits for the next page and sends it. If the receiver fails, it records that and pauses.
func (d *Deliverer) attempt(ctx context.Context, hook dbsqlc.Webhook) error {
	q := d.engine.DB.Lookups
	page, body, err := d.awaitPage(ctx, hook)
	if problem.Is(err, problem.CursorExpired) {
		return d.fail(ctx, hook, err)
	}
	if err != nil || len(page.Items) == 0 {
		return cmp.Or(err, ctx.Err())
	}
	if _, err := q.BeginDelivery(ctx, dbsqlc.BeginDeliveryParams{ID: hook.ID, Server: d.server, Cursor: hook.Cursor, Pending: int32(len(page.Items))}); err != nil {
		return err
	}
	if err := send(ctx, d.client, hook, messageID(hook, page), body); err != nil {
		return cmp.Or(ctx.Err(), d.fail(ctx, hook, err))
	}
	d.attempts.WithLabelValues(strconv.FormatInt(hook.ID, 10), "delivered").Inc()
	return q.FinishDelivery(ctx, dbsqlc.FinishDeliveryParams{ID: hook.ID, Server: d.server, Cursor: hook.Cursor, Next: page.Next.String()})
}

// awaitPage returns the next page, which is empty if no change came in a while, and its JSON. Only a page of one change can be larger than pageBytes.
func (d *Deliverer) awaitPage(ctx context.Context, hook dbsqlc.Webhook) (*feed.Page, []byte, error) {
	after, err := cursorOf(hook)
	if err != nil {
		return nil, nil, err
	}
	for limit := cmp.Or(int(hook.Pending), pageItems); ; {
		page, err := d.engine.Feed.Changes(ctx, feed.Query{After: after, Limit: limit, Wait: time.Minute})
		if err != nil {
			return nil, nil, err
		}
		body, err := json.Marshal(page)
		if err != nil || len(body) <= pageBytes || len(page.Items) == 1 {
			return page, body, err
		}
		limit = max(1, len(page.Items)*pageBytes/len(body))
	}
}

func (d *Deliverer) fail(ctx context.Context, hook dbsqlc.Webhook, cause error) error {
	reason := reasonOf(cause)
	if err := d.engine.DB.Lookups.FailDelivery(ctx, reason, hook.ID, d.server); err != nil {
		return err
	}
	d.attempts.WithLabelValues(strconv.FormatInt(hook.ID, 10), "failed").Inc()
	d.engine.Log.WarnContext(ctx, "a delivery failed, and will be tried again", "webhook", hook.ID, "failures", hook.Failures+1, "error", reason)
	return background.Sleep(ctx, min(firstPause<<min(hook.Failures, 10), longestPause))
}
