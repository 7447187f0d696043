package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers"
	"syncset.dev/syncset/internal/cli/process"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/leader"
	"syncset.dev/syncset/internal/kcp/provider"
)

type runOptions struct {
	controllers.FleetOptions
	mounts                       mountOptions
	agents                       agentOptions
	export                       bool
	partition                    string
	metricsAddress, probeAddress string
	pprofAddress, webhookAddress string
	leaderElect, splitter        bool
	lease                        leader.Options
	verbosity                    int
}

func newRun(c connection) *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the controller",
		Example: `  syncset run --kubeconfig hub.kubeconfig
  syncset run --health-probe-bind-address :8081 --metrics-bind-address :8080
  syncset run --export --partition eu`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(o.validate(), o.mounts.validate(), o.agents.validate(), process.LimitMemory(), needExport(cmd, o.export, "partition", "shard-address", "leave-timeout", "mount-bind-address")); err != nil {
				return usagef("%w", err)
			}
			o.NoSplitter, o.NoElection = !o.splitter, !o.leaderElect
			process.LogTo(cmd.ErrOrStderr(), o.verbosity)
			hub, err := c.hub()
			if err != nil {
				return err
			}
			if process.PaceCollector(); o.pprofAddress == "0" {
				runtime.MemProfileRate = 0 // nobody could read the samples
			}
			return o.run(cmd.Context(), hub)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.metricsAddress, "metrics-bind-address", "0", "The address that serves /metrics, or 0 for none")
	flags.StringVar(&o.probeAddress, "health-probe-bind-address", "0", "The address that serves /healthz and /readyz, or 0 for none")
	flags.StringVar(&o.pprofAddress, "pprof-bind-address", "0", "The address that serves Go's profiles, or 0 for none")
	flags.StringVar(&o.webhookAddress, "webhook-bind-address", "0", "The address that takes forges' webhooks, or 0 for none")
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "Write only while holding the hub's Lease, so that a second controller stands by")
	flags.StringVar(&o.lease.Namespace, "leader-election-namespace", controllers.SystemNamespace, "The namespace of that Lease")
	flags.DurationVar(&o.lease.Duration, "leader-elect-lease-duration", controllers.DefaultLeaseDuration, "How long the others wait for a leader that has gone silent")
	addExecFlags(cmd, &o.Exec)
	flags.StringVar(&o.HubID, "hub-id", "", "The id that marks this hub's copies, for a hub that was restored elsewhere")
	flags.IntVar(&o.Concurrency, "concurrency", controllers.DefaultConcurrency, "The most requests in flight to one target")
	flags.BoolVar(&o.splitter, "replica-splitter", true, "Run the coordinator replica-splitter")
	flags.IntVarP(&o.verbosity, "v", "v", 0, "The level of detail in the log, up to 6")
	flags.BoolVar(&o.export, "export", false, "Serve every workspace that binds the exports of this one")
	flags.StringVar(&o.partition, "partition", "", "Serve only the shards of this kcp Partition, under a Lease of its own")
	flags.StringSliceVar(&o.ShardAddresses, "shard-address", nil, "The virtual workspace URL of a shard that has tenants, but neither hubs nor consumers")
	flags.DurationVar(&o.LeaveTimeout, "leave-timeout", time.Minute, "How long a hub that is being unbound or deleted may take to lift its finalizers")
	o.mounts.addFlags(flags)
	o.agents.addFlags(flags)
	return cmd
}

func (o *runOptions) validate() error {
	if problems := validation.IsValidLabelValue(o.HubID); len(problems) > 0 {
		return fmt.Errorf("--hub-id: %s", strings.Join(problems, "; "))
	}
	if o.export && o.HubID != "" {
		return errors.New("--hub-id cannot go with --export, where each hub's id is its logical cluster name")
	}
	if o.export && len(o.Exec.Commands) > 0 {
		return errors.New("--allow-exec cannot go with --export, since every hub could run the command; give the targets tokens or certificates")
	}
	if problems := validation.IsDNS1123Subdomain(o.partition); o.partition != "" && len(problems) > 0 {
		return fmt.Errorf("--partition: %s", strings.Join(problems, "; "))
	}
	for _, address := range o.ShardAddresses {
		if !strings.HasPrefix(address, "https://") {
			return fmt.Errorf("--shard-address: %q is not a URL such as https://shard-2.example.com:6443", address)
		}
	}
	if o.lease.Duration < time.Second {
		return errors.New("--leader-elect-lease-duration must be at least 1s")
	}
	if o.Concurrency < 1 {
		return errors.New("--concurrency must be at least 1")
	}
	return nil
}

func (o *runOptions) run(ctx context.Context, hub *kube.Endpoint) error {
	// The manager's own election would end the process with each outage of the hub, and fences no write.
	mgr, err := manager.New(hub.Config, manager.Options{
		Scheme:                 kube.Scheme,
		Metrics:                metricsserver.Options{BindAddress: o.metricsAddress},
		HealthProbeBindAddress: o.probeAddress,
		PprofBindAddress:       o.pprofAddress,
	})
	if err != nil {
		return err
	}
	if o.Gateway, err = o.agents.add(mgr, hub); err != nil {
		return err
	}
	add := o.addHub
	if o.export {
		add = o.addExports
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), o.addWebhooks(mgr), add(ctx, mgr, hub)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// elect returns the elector for a Lease, if there is to be one. The process is ready while it can use that and the api.
func (o *runOptions) elect(mgr manager.Manager, hub *kube.Endpoint, lease string, api schema.GroupVersion) (elector *leader.Elector, err error) {
	if o.leaderElect {
		o.lease.Name, o.LeaseDuration = lease, o.lease.Duration
		if elector, err = leader.NewElector(hub.Config, o.lease); err != nil {
			return nil, err
		}
	}
	return elector, errors.Join(mgr.AddReadyzCheck("hub", serves(hub, api)), mgr.AddReadyzCheck("lease", elector.Ready))
}

func (o *runOptions) addHub(_ context.Context, mgr manager.Manager, hub *kube.Endpoint) (err error) {
	if o.Elector, err = o.elect(mgr, hub, controllers.LeaseName, v1alpha1.GroupVersion); err != nil {
		return err
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return controllers.Run(ctx, hub.Config, o.Options) }))
}

// addExports adds what serves each of the provider's exports, on the shards of our partition.
func (o *runOptions) addExports(ctx context.Context, mgr manager.Manager, endpoint *kube.Endpoint) (err error) {
	if o.Slice, err = provider.Hubs.Slice(ctx, endpoint, o.partition); err != nil {
		return err
	}
	lease, err := o.providerLease(ctx, endpoint)
	if err != nil {
		return err
	}
	elector, err := o.elect(mgr, endpoint, lease, apisv1alpha1.SchemeGroupVersion)
	if err != nil {
		return err
	}
	report, err := o.mounts.add(ctx, mgr, endpoint, o.partition, o.Gateway)
	if err != nil {
		return err
	}
	lead := func(ctx context.Context) error {
		var reporting sync.WaitGroup
		reporting.Go(func() { report(ctx) })
		controllers.RunFleet(ctx, endpoint, o.FleetOptions)
		reporting.Wait()
		return nil
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return elector.Run(ctx, lead) }))
}

// providerLease names the Lease of our replicas. A provider's workspace that is a hub too needs the plain name for that hub.
func (o *runOptions) providerLease(ctx context.Context, endpoint *kube.Endpoint) (string, error) {
	if o.partition != "" {
		return controllers.LeaseName + "-" + o.partition, nil
	}
	_, err := endpoint.Resolve(ctx, v1alpha1.GroupVersion.WithKind("SyncSet"))
	if errors.Is(err, kube.ErrNotServed) {
		return controllers.LeaseName, nil
	}
	return controllers.LeaseName + ".export", err
}
