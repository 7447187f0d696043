package enroll

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
)

// AddOptions describe a target. What they leave out stays as an earlier Add made it.
type AddOptions struct {
	Labels       map[string]string
	ClusterRoles []string
	Route        Route
}

// Add gives the hub an account on a cluster, and registers the cluster with it.
func (h *Hub) Add(ctx context.Context, name string, cluster *Cluster, o AddOptions) error {
	target, err := h.target(ctx, name)
	if err != nil {
		return err
	}
	stored, a, err := h.enrolment(ctx, name, target, cluster)
	if err != nil {
		return err
	}
	if err := h.vacant(ctx, name, stored, a); err != nil {
		return err
	}
	address, err := o.address(stored, cluster)
	if err != nil {
		return err
	}
	if err := h.rehearse(ctx, name, target, stored, o); err != nil {
		return err
	}

	roles, err := a.create(ctx, o.ClusterRoles)
	if err != nil {
		return err
	}
	h.say("%s on the target is bound to %s", a, strings.Join(roles, ", "))
	if earlier := stored.account(); earlier != "" && earlier != a.name {
		h.say("ServiceAccount %s/%s, of the hub that this one was restored from, stays", Namespace, earlier)
	}
	if err := h.equip(ctx, stored, a, address); err != nil {
		return err
	}
	if err := register(ctx, h.client, name, target, o, stored.use); err != nil {
		return err
	}
	if target != nil && target.DeletionTimestamp != nil {
		return fmt.Errorf("SyncTarget %s is being deleted; let `syncset target remove` finish with these credentials, and then add it again", name)
	}
	h.say("SyncTarget %s is registered", name)
	return nil
}

// vacant refuses what the controller would, and a Secret that is somebody else's.
func (h *Hub) vacant(ctx context.Context, name string, stored *credentials, a account) error {
	if a.who.ID == a.hubID {
		return errors.New("the context leads to the hub itself; pass that of another cluster or workspace as --target-context")
	}
	if stored.exist() && stored.account() == "" {
		return fmt.Errorf("%s exists, and `syncset target add` did not write it; delete it, or give the target another name", stored)
	}
	var list v1alpha1.SyncTargetList
	if err := h.client.List(ctx, &list); err != nil {
		return err
	}
	for _, other := range list.Items {
		if other.Name != name && other.Status.ClusterID == a.who.ID {
			return fmt.Errorf("this cluster is registered as target %s already; use that name, or remove it first", other.Name)
		}
	}
	return nil
}

func (o AddOptions) address(stored *credentials, cluster *Cluster) (*clientcmdapi.Cluster, error) {
	base := cluster.address
	if earlier, _ := stored.content(); earlier != nil && o.Route.Server == "" && metav1.HasAnnotation(stored.ObjectMeta, annotationRouted) {
		base = earlier
	}
	if o.Route.given() {
		metav1.SetMetaDataAnnotation(&stored.ObjectMeta, annotationRouted, "true")
	}
	return o.Route.applyTo(base)
}

// rehearse learns what the hub would refuse before anything is created on the target.
func (h *Hub) rehearse(ctx context.Context, name string, target *v1alpha1.SyncTarget, stored *credentials, o AddOptions) error {
	dry := client.NewDryRunClient(h.client)
	if !stored.exist() {
		if err := dry.Create(ctx, stored.DeepCopy()); err != nil {
			return fmt.Errorf("writing %s on the hub: %w", stored, err)
		}
	}
	return register(ctx, dry, name, target, o, stored.use)
}

// equip keeps the stored token if the cluster still has it.
func (h *Hub) equip(ctx context.Context, stored *credentials, a account, address *clientcmdapi.Cluster) error {
	tokens, err := a.tokens(ctx)
	if err != nil {
		return err
	}
	_, token := stored.content()
	if token == "" || !slices.ContainsFunc(tokens, func(s corev1.Secret) bool { return tokenIn(s) == token }) {
		return h.renew(ctx, stored, a, address, tokens)
	}
	if err := a.verify(ctx, token, address); err != nil {
		return err
	}
	return h.store(ctx, stored, a, address, token)
}

// register creates the SyncTarget, or changes only the labels, the namespaces and the way of the one that exists.
func register(ctx context.Context, c client.Client, name string, existing *v1alpha1.SyncTarget, o AddOptions, way func(*v1alpha1.SyncTargetSpec)) (err error) {
	target := &v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if existing != nil {
		target = existing.DeepCopy()
	}
	target.Labels = labels.Merge(target.Labels, o.Labels)
	way(&target.Spec)
	if existing != nil {
		err = c.Patch(ctx, target, client.MergeFrom(existing))
	} else {
		err = c.Create(ctx, target)
	}
	if err != nil {
		return fmt.Errorf("writing SyncTarget %s on the hub: %w", name, err)
	}
	return nil
}
