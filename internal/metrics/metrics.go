// Package metrics is what a server counts, for Prometheus. Every label takes its values
// from a fixed set or from the webhooks, so only an admin can make the set of series grow.
package metrics

import (
	"net/http"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics are one server's. docs/operations.md says how to read them.
type Metrics struct {
	Requests   *prometheus.HistogramVec
	Problems   *prometheus.CounterVec
	Merges     *prometheus.CounterVec
	LeaseWaits *prometheus.HistogramVec
	Retries    *prometheus.CounterVec
	BatchSizes prometheus.Histogram

	registry *prometheus.Registry
	prefixed prometheus.Registerer
	add      promauto.Factory
}

var seconds = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30}

// New returns metrics that have counted nothing yet.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	prefixed := prometheus.WrapRegistererWithPrefix("orderlock_", registry)
	add := promauto.With(prefixed)
	return &Metrics{
		registry: registry, prefixed: prefixed, add: add,
		Requests: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "request_duration_seconds", Help: "Time to answer a request.", Buckets: seconds,
		}, []string{"method", "route", "status"}),
		Problems: add.NewCounterVec(prometheus.CounterOpts{
			Name: "problems_total", Help: "Refused requests by problem code; version_conflict counts conflicts.",
		}, []string{"code"}),
		Merges: add.NewCounterVec(prometheus.CounterOpts{
			Name: "merges_total", Help: "Merges, other than dry runs and replays: merged, conflict or refused.",
		}, []string{"outcome"}),
		LeaseWaits: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "lease_wait_seconds", Help: "Time spent waiting for a taken lease: granted or refused.", Buckets: seconds,
		}, []string{"outcome"}),
		Retries: add.NewCounterVec(prometheus.CounterOpts{
			Name: "retries_total", Help: "Transactions that were rolled back and run again.",
		}, []string{"sqlstate"}),
		BatchSizes: add.NewHistogram(prometheus.HistogramOpts{
			Name: "shared_commit_writes", Help: "Requests that shared one transaction.", Buckets: prometheus.ExponentialBuckets(1, 2, 9),
		}),
	}
}

// Register adds metrics that another package keeps.
func (m *Metrics) Register(collectors ...prometheus.Collector) {
	m.prefixed.MustRegister(collectors...)
}

// Gauge adds a figure that is read at each scrape.
func (m *Metrics) Gauge(name, help string, read func() float64) {
	m.add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
}

// WatchPool adds the figures of a connection pool.
func (m *Metrics) WatchPool(stat func() *pgxpool.Stat) {
	m.Gauge("pool_connections_max", "The size of the pool.", func() float64 { return float64(stat().MaxConns()) })
	m.Gauge("pool_connections_busy", "Connections in use.", func() float64 { return float64(stat().AcquiredConns()) })
	m.add.NewCounterFunc(prometheus.CounterOpts{Name: "pool_wait_seconds_total", Help: "Time spent waiting for a connection."},
		func() float64 { return stat().EmptyAcquireWaitTime().Seconds() })
}

// Handler serves GET /metrics.
func (m *Metrics) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	return mux
}
