package lab

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
)

// Controller is one `syncset run`, which can be stopped and started again.
type Controller struct {
	// Args are further flags for the next Start.
	Args []string
	// ProbeAddress and MetricsAddress are where it listens.
	ProbeAddress, MetricsAddress string
	// LogFile holds the output of all its runs.
	LogFile string

	cli     CLI
	process *process
}

// NewController prepares a controller for a hub, and keeps its files in dir. It does not start it.
func NewController(dir string, hub Endpoint, args ...string) (*Controller, error) {
	cli, err := NewSyncSet(dir, hub)
	if err != nil {
		return nil, err
	}
	c := &Controller{Args: args, cli: cli, LogFile: filepath.Join(filepath.Dir(cli.Kubeconfig), "syncset.log")}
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

// Stop sends SIGTERM. It returns an error unless the controller exits with status 0, and so also
// reports one that has crashed. It does nothing after an earlier Stop or Kill.
func (c *Controller) Stop(ctx context.Context) error {
	if c.process == nil {
		return nil
	}
	defer func() { c.process = nil }()
	return c.process.stop(ctx)
}

// Kill ends the controller with no chance to clean up.
func (c *Controller) Kill() {
	if c.process != nil {
		c.process.kill()
		c.process = nil
	}
}

// Restart is Stop and then Start.
func (c *Controller) Restart(ctx context.Context) error {
	if err := c.Stop(ctx); err != nil {
		return err
	}
	return c.Start(ctx)
}

// Running reports whether the process is alive.
func (c *Controller) Running() bool { return c.process != nil && c.process.running() }

// PID returns the id of the process, or 0 if there is none.
func (c *Controller) PID() int {
	if !c.Running() {
		return 0
	}
	return c.process.cmd.Process.Pid
}

// Log returns the output of all runs so far.
func (c *Controller) Log() string {
	data, _ := os.ReadFile(c.LogFile) // there is no file before the first run
	return string(data)
}

// Probe gets /healthz or /readyz.
func (c *Controller) Probe(ctx context.Context, path string) (string, error) {
	return get(ctx, http.DefaultClient, "http://"+c.ProbeAddress+path)
}

// Metrics returns the metrics in Prometheus' text format.
func (c *Controller) Metrics(ctx context.Context) (string, error) {
	return get(ctx, http.DefaultClient, "http://"+c.MetricsAddress+"/metrics")
}
