package lab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"
)

// The Lease of a hub's leader.
const leaseNamespace, leaseName = "syncset-system", "syncset"

// Controller is one `syncset run`, which can be stopped and started again.
type Controller struct {
	Program
	// Args are further flags for the next Start.
	Args []string
	// ProbeAddress and MetricsAddress are where it listens.
	ProbeAddress, MetricsAddress string

	cli CLI
	hub Endpoint
	// lastPID is that of the latest run.
	lastPID int
}

// NewController prepares a controller for a hub, and keeps its files in dir. It does not start it.
func NewController(dir string, hub Endpoint, args ...string) (*Controller, error) {
	cli, err := NewSyncSet(dir, hub)
	if err != nil {
		return nil, err
	}
	c := &Controller{Args: args, cli: cli, hub: hub, Program: Program{LogFile: filepath.Join(filepath.Dir(cli.Kubeconfig), "syncset.log")}}
	if c.ProbeAddress, err = FreeAddress(); err != nil {
		return nil, err
	}
	if c.MetricsAddress, err = FreeAddress(); err != nil {
		return nil, err
	}
	return c, nil
}

// Start runs the controller and waits until it is ready, but for what it needs of the hub, which a
// spec may have cut off. It does not have to wait out the Lease of its own last run.
func (c *Controller) Start(ctx context.Context) error {
	if c.lastPID != 0 && !c.Running() {
		c.freeLease(ctx)
	}
	if err := c.Launch(); err != nil {
		return err
	}
	return c.process.await(ctx, func(ctx context.Context) error {
		_, err := c.Probe(ctx, "/readyz?exclude=hub&exclude=lease")
		return err
	})
}

// freeLease does what a run that was killed could not. If it fails, the Lease lapses by itself.
func (c *Controller) freeLease(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	client, err := coordinationv1client.NewForConfig(c.hub.Config())
	if err != nil {
		return
	}
	leases := client.Leases(leaseNamespace)
	lease, err := leases.Get(ctx, leaseName, metav1.GetOptions{})
	if err == nil && strings.Contains(ptr.Deref(lease.Spec.HolderIdentity, ""), fmt.Sprintf("_%d_", c.lastPID)) {
		lease.Spec.HolderIdentity = nil
		_, _ = leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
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
	c.lastPID = c.PID()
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
