package webhook

import (
	"context"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/orderlock/orderlock/internal/engine"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/store"
)

var (
	lagMetric      = prometheus.NewDesc("webhook_lag_seconds", "The age of the oldest change that a webhook's receiver has not accepted.", []string{"webhook"}, nil)
	failuresMetric = prometheus.NewDesc("webhook_failures", "The attempts that have failed since a webhook's last delivery.", []string{"webhook"}, nil)
)

// addMetrics returns the count of this server's attempts. The gauges come from the
// database at each scrape, so they are right on every server, whichever one delivers.
func addMetrics(e *engine.Engine) *prometheus.CounterVec {
	attempts := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "webhook_deliveries_total", Help: "This server's attempts to deliver a page: delivered or failed.",
	}, []string{"webhook", "outcome"})
	e.Metrics.Register(attempts, gauges{Registry{e}})
	return attempts
}

type gauges struct{ registry Registry }

func (gauges) Describe(out chan<- *prometheus.Desc) {
	out <- lagMetric
	out <- failuresMetric
}

// Collect reports nothing while the database is away, so that the other metrics are still served.
func (g gauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), store.AnswerTimeout)
	defer cancel()
	all, err := g.registry.List(ctx, paging.Page{Limit: maxWebhooks})
	if err != nil {
		return
	}
	for _, w := range all.Items {
		id := strconv.FormatInt(w.ID, 10)
		out <- prometheus.MustNewConstMetric(lagMetric, prometheus.GaugeValue, w.LagSeconds, id)
		out <- prometheus.MustNewConstMetric(failuresMetric, prometheus.GaugeValue, float64(w.Failures), id)
	}
}
