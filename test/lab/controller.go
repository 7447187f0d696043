package lab

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"slices"
)

// Controller is one `syncset run`, which can be stopped and started again.
type Controller struct {
	Program
	// Args are further flags for the next Start.
	Args []string
	// ProbeAddress and MetricsAddress are where it listens.
	ProbeAddress, MetricsAddress string

	cli CLI
}

// NewController prepares a controller for a hub, and keeps its files in dir. It does not start it.
func NewController(dir string, hub Endpoint, args ...string) (*Controller, error) {
	cli, err := NewSyncSet(dir, hub)
	if err != nil {
		return nil, err
	}
	c := &Controller{Args: args, cli: cli, Program: Program{LogFile: filepath.Join(filepath.Dir(cli.Kubeconfig), "syncset.log")}}
	if c.ProbeAddress, err = FreeAddress(); err != nil {
		return nil, err
	}
	if c.MetricsAddress, err = FreeAddress(); err != nil {
		return nil, err
	}
	return c, nil
}

// Start runs the controller and waits until it is ready.
func (c *Controller) Start(ctx context.Context) error {
	if err := c.Launch(); err != nil {
		return err
	}
	return c.process.await(ctx, func(ctx context.Context) error {
		_, err := c.Probe(ctx, "/readyz")
		return err
	})
}

// Launch runs the controller and does not wait, for when it is not expected to become ready.
func (c *Controller) Launch() error {
	if c.Running() {
		return errors.New("the controller is already running")
	}
	p, err := startProcess(c.LogFile, nil, c.cli.Path, slices.Concat([]string{
		"run", "--kubeconfig=" + c.cli.Kubeconfig,
		"--health-probe-bind-address=" + c.ProbeAddress,
		"--metrics-bind-address=" + c.MetricsAddress,
	}, c.Args)...)
	c.process = p
	return err
}

// Restart is Stop and then Start.
func (c *Controller) Restart(ctx context.Context) error {
	if err := c.Stop(ctx); err != nil {
		return err
	}
	return c.Start(ctx)
}

// Probe gets /healthz or /readyz.
func (c *Controller) Probe(ctx context.Context, path string) (string, error) {
	return get(ctx, http.DefaultClient, "http://"+c.ProbeAddress+path)
}

// Metrics returns the metrics in Prometheus' text format.
func (c *Controller) Metrics(ctx context.Context) (string, error) {
	return get(ctx, http.DefaultClient, "http://"+c.MetricsAddress+"/metrics")
}
