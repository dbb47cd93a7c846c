package server

import (
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"parley/internal/ops/disk"
)

// metrics have labels only from fixed lists, so none can name a user or hold their text.
type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func (s *Server) newMetrics() metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	gauge := func(name, help string, read func() int64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge("parley_open_requests", "Requests being answered, waiters included.", s.open.Load)
	gauge("parley_waiters", "Open long polls and streams.", s.Gate.Limits.Waiters.Used)
	gauge("parley_large_request_bytes", "Bytes set aside for large request bodies.", s.Gate.Limits.Large.Used)
	gauge("parley_upload_bytes", "Bytes of memory that uploads hold.", s.Gate.Limits.Uploads.Used)
	gauge("parley_download_bytes", "Bytes of memory that large downloads hold.", s.Gate.Limits.Downloads.Used)
	gauge("parley_database_connections_busy", "Serving connections that are running a query.", func() int64 { return int64(s.DB.Stat().AcquiredConns()) })
	gauge("parley_database_connections_max", "Size of the serving pool.", func() int64 { return int64(s.DB.Stat().MaxConns()) })
	gauge("parley_database_up", "1 if the database can be reached.", func() int64 { return oneIf(s.DB.Reachable()) })
	if s.disk != nil {
		space := func() disk.Space {
			space, _ := disk.Measure(s.disk.Dir) // one that cannot be measured shows as full
			return space
		}
		gauge("parley_disk_free_bytes", "Free space on the private database's volume.", func() int64 { return space().Free })
		gauge("parley_disk_low", "1 if there is too little of it for backups.", func() int64 { return oneIf(space().Low()) })
	}
	for name := range s.runner.Failing() {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: "parley_job_failing", Help: "1 if a background job's last run failed.", ConstLabels: prometheus.Labels{"name": name}},
			func() float64 { return float64(oneIf(s.runner.Failing()[name])) })
	}
	add.NewCounterFunc(prometheus.CounterOpts{Name: "parley_database_wait_seconds_total", Help: "Time spent waiting for a serving connection."},
		func() float64 { return s.DB.Stat().EmptyAcquireWaitTime().Seconds() })
	add.NewGauge(prometheus.GaugeOpts{Name: "parley_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": Version()}}).Set(1)
	return metrics{
		registry: registry,
		requests: add.NewCounterVec(prometheus.CounterOpts{Name: "parley_requests_total", Help: "Requests answered."}, []string{"door", "status"}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "parley_request_seconds", Help: "Time to answer, waiting included.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"door"}),
	}
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func (m metrics) count(transport string, status int, took time.Duration) {
	m.requests.WithLabelValues(transport, strconv.Itoa(status)).Inc()
	m.seconds.WithLabelValues(transport).Observe(took.Seconds())
}

// listenForMetrics returns nil if the operator wants none.
func (s Settings) listenForMetrics() (net.Listener, error) {
	if s.MetricsListen == "" {
		return nil, nil
	}
	address, err := net.ResolveTCPAddr("tcp", s.MetricsListen)
	if err != nil {
		return nil, fmt.Errorf("--metrics-listen: %w", err)
	}
	if !address.IP.IsLoopback() && !address.IP.IsPrivate() && !s.AllowPlainHTTP {
		return nil, fmt.Errorf("metrics are plain HTTP with no sign-in, so --metrics-listen must name a loopback or private address, and not %s", s.MetricsListen)
	}
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return nil, fmt.Errorf("--metrics-listen: %w", err)
	}
	return listener, nil
}

func (s *Server) metricsHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	mux.HandleFunc("GET /healthz", healthy)
	mux.HandleFunc("GET /readyz", s.ready)
	return mux
}
