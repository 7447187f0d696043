package controllers

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	clientmetrics "k8s.io/client-go/tools/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// requestCounter takes the place of controller-runtime's, whose label host would tell anyone who
// can reach the metrics where the hub and each target are.
type requestCounter struct{ *prometheus.CounterVec }

func init() {
	requests := requestCounter{prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "rest_client_requests_total", Help: "Requests to the hubs and the targets.",
	}, []string{"code", "method"})}
	metrics.Registry.MustRegister(requests)
	clientmetrics.RequestResult = requests // its Register counts only once, and controller-runtime has called it
}

// Describe names nothing, since a registry never lets a name be declared with other labels.
func (requestCounter) Describe(chan<- *prometheus.Desc) {}

func (c requestCounter) Increment(_ context.Context, code, method, _ string) {
	c.WithLabelValues(code, method).Inc()
}
