package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers"
	"syncset.dev/syncset/internal/cli/enroll"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/kcp/provider"
)

type uninstallOptions struct {
	release bool
	timeout time.Duration
	// controller and shards are for the release, if no controller runs.
	controller controllers.Options
	shards     knownShards
	tell       func(step string)
}

func newUninstall(c connection) *cobra.Command {
	// A hub's git URLs are not meant for this machine's files.
	o := uninstallOptions{controller: controllers.Options{Shared: true, NoSplitter: true}}
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Take SyncSet's kinds off a hub, and delete no copy",
		Long: "Delete the CRDs of `syncset install`, or the APIBinding of `syncset bind`. It refuses while SyncSets,\n" +
			"SyncTargets or Bundles remain. With --release-copies it deletes those first, with the Bundles' revisions\n" +
			"and the Secret values that are stored for git, and their copies stay on the targets. If no controller\n" +
			"runs, it does that work itself.\n\n" +
			"Sources, imported kinds, and the namespace " + v1alpha1.SystemNamespace + " with the targets' kubeconfigs stay.",
		Example: `  syncset uninstall
  syncset uninstall --release-copies`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.timeout <= 0 {
				return usagef("--timeout must be positive, such as 5m")
			}
			if problems := validation.IsValidLabelValue(o.controller.HubID); len(problems) > 0 {
				return usagef("--hub-id: %s", strings.Join(problems, "; "))
			}
			hub, err := c.hub()
			if err != nil {
				return err
			}
			o.tell = teller(cmd)
			ctx, cancel := context.WithTimeout(cmd.Context(), o.timeout)
			defer cancel()
			return o.run(ctx, hub)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.release, "release-copies", false, "Delete all SyncSets, SyncTargets and Bundles, and leave their copies on the targets")
	flags.DurationVar(&o.timeout, "timeout", 5*time.Minute, "How long to wait")
	flags.StringVar(&o.controller.HubID, "hub-id", "", "The controller's --hub-id, if it has one")
	addExecFlags(cmd, &o.controller.Exec)
	o.shards.register(cmd)
	return cmd
}

func (o *uninstallOptions) say(format string, args ...any) { o.tell(fmt.Sprintf(format, args...)) }

func (o *uninstallOptions) run(ctx context.Context, hub *kube.Endpoint) error {
	parts, err := provider.Installed(ctx, hub)
	if err != nil {
		return err
	}
	if len(parts) == 0 {
		return o.nothingToDo(ctx, hub)
	}
	contents, err := enroll.ContentsOf(ctx, hub)
	if err != nil {
		return err
	}
	// A target that is released in full takes its Inventory along. Of one that has none, nothing can be told.
	unrecorded := sets.New(contents.SyncTargets...).Delete(contents.Inventories...)
	if contents.InUse() {
		if !o.release {
			return stillInUse(contents)
		}
		if err := parts[0].CheckRemovable(ctx, hub); err != nil {
			return err
		}
		if err := o.releaseCopies(ctx, hub, contents); err != nil {
			return err
		}
		if contents, err = enroll.ContentsOf(ctx, hub); err != nil {
			return err
		}
		if contents.InUse() {
			return stillInUse(contents)
		}
	}
	for _, target := range sets.List(unrecorded.Insert(contents.Inventories...)) {
		o.say("not every copy on %s is known to be released, as when a target is suspended or does not answer; any such stays there, and keeps the label hub.syncset.dev/name", target)
	}
	if err := contents.DeleteReleased(ctx, hub); err != nil {
		return err
	}
	for _, part := range parts {
		if err := part.Remove(ctx, hub); err != nil {
			return err
		}
		o.say("%s is deleted", part)
	}
	o.sayWhatStays(contents)
	return nil
}

func (o *uninstallOptions) nothingToDo(ctx context.Context, hub *kube.Endpoint) error {
	switch publishes, err := provider.Publishes(ctx, hub); {
	case err != nil:
		return err
	case publishes:
		return fmt.Errorf("this workspace is a provider, and other workspaces may depend on its exports; run `syncset uninstall` in each hub, "+
			"unbind the consumers, and then run `kubectl delete apiexports %s %s` here", provider.Hubs, provider.Mounts)
	}
	o.say("SyncSet is not installed at %s", hubTitle(hub.Config.Host))
	return nil
}

func stillInUse(c enroll.Contents) error {
	var remaining []string
	if len(c.SyncSets) > 0 {
		remaining = append(remaining, "the SyncSets "+someOf(c.SyncSets, fewNames))
	}
	if len(c.SyncTargets) > 0 {
		remaining = append(remaining, "the SyncTargets "+someOf(c.SyncTargets, fewNames))
	}
	if len(c.Bundles) > 0 {
		remaining = append(remaining, "the Bundles "+someOf(c.Bundles, fewNames))
	}
	message := "the hub still has " + strings.Join(remaining, " and ") +
		"; delete those as you see fit, or pass --release-copies to delete them and leave every copy on its target"
	if len(c.StoredValues) > 0 && len(c.SyncTargets) > 0 {
		message += "\n" + valuesGo(c)
	}
	return errors.New(message)
}

func valuesGo(c enroll.Contents) string {
	return fmt.Sprintf("the Secret values that are stored for git are deleted with their SyncTargets (Secrets syncset-values-* in %s: %d); git has only their digests",
		v1alpha1.SystemNamespace, len(c.StoredValues))
}

func (o *uninstallOptions) releaseCopies(ctx context.Context, endpoint *kube.Endpoint, contents enroll.Contents) error {
	hub, err := enroll.NewHub(ctx, endpoint, o.tell)
	if err != nil {
		return err
	}
	o.say("the copies will stay on their targets, and no longer be updated")
	if len(contents.StoredValues) > 0 {
		o.tell(valuesGo(contents))
	}
	if err := hub.ReleaseTargets(ctx); err != nil {
		return err
	}
	trust := o.shards.trust(endpoint.Config.Host)
	group, ctx := errgroup.WithContext(ctx)
	standingBy, stop := context.WithCancel(tenant.WithTrust(ctx, trust.allows))
	group.Go(func() error { return o.standBy(standingBy, endpoint) })
	group.Go(func() error {
		defer stop()
		return hub.FinishRelease(ctx)
	})
	return trust.explain(group.Wait())
}

// standBy is one more replica of the controller, since only a controller can release copies and lift the
// finalizers from tenants' objects. It leads if no other does, and by now finds every target being released.
func (o *uninstallOptions) standBy(ctx context.Context, hub *kube.Endpoint) error {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	// Nobody can hold a Lease in a namespace that was deleted along with the controller.
	var system corev1.Namespace
	err := hub.Client.Get(ctx, client.ObjectKey{Name: v1alpha1.SystemNamespace}, &system)
	o.controller.NoElection = kube.IsGone(err, "namespaces", v1alpha1.SystemNamespace) || system.DeletionTimestamp != nil
	err = controllers.Run(ctx, hub.Config, o.controller)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (o *uninstallOptions) sayWhatStays(c enroll.Contents) {
	o.say("SyncSet is uninstalled; sources and imported kinds stay, and a controller that serves only this hub can be stopped")
	if secrets := slices.Concat(c.Secrets, c.StoredValues); len(secrets) > 0 {
		o.say("namespace %[1]s stays, with the Secrets %[2]s; `kubectl delete namespace %[1]s` deletes them", v1alpha1.SystemNamespace, someOf(secrets, fewNames))
	}
	for _, account := range c.Accounts {
		o.say("ServiceAccount %s/%s stays on its target, and its token still works; to delete it, run there `%s`", enroll.Namespace, account, enroll.RevokeCommand(account))
	}
}
