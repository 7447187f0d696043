package mount

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	mountsv1alpha1 "syncset.dev/syncset/api/mounts/v1alpha1"
	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/unreadable"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/tunnel"
	"syncset.dev/syncset/internal/infra/watch"
)

// state is what a Mount's status and its refusals say. It never quotes the hub, which is not the consumer's.
type state struct {
	phase  mountsv1alpha1.Phase
	reason string
	code   int32
}

var (
	connected   = state{mountsv1alpha1.PhaseReady, "Connected", http.StatusOK}
	unclaimed   = state{mountsv1alpha1.PhaseInitializing, "ClaimNotAccepted", http.StatusServiceUnavailable}
	notGranted  = state{mountsv1alpha1.PhaseInitializing, "NotGranted", http.StatusForbidden}
	deleting    = state{mountsv1alpha1.PhaseInitializing, "Deleting", http.StatusNotFound}
	unreachable = state{mountsv1alpha1.PhaseConnecting, "Unreachable", http.StatusServiceUnavailable}
	unseen      = state{mountsv1alpha1.PhaseUnknown, "GrantUnknown", http.StatusServiceUnavailable}
)

// route is where a Mount leads.
type route struct {
	state
	message string
	// consumer reaches the Mount's workspace through the export.
	consumer *kube.Endpoint
	// grantee is that workspace as the SyncTarget names it.
	grantee string
	// secret and secretKey say where the kubeconfig is, once the Mount is granted.
	secret    watch.Query
	secretKey string
	// agent is set instead if the cluster is reached through one.
	agent tunnel.Address
	// cluster is set while the state is connected.
	cluster *cluster
}

func (r route) tunnelled() bool { return r.agent != tunnel.Address{} }

func (r route) in(s state, format string, args ...any) route {
	r.state, r.message = s, fmt.Sprintf(format, args...)
	return r
}

func (r *Router) reconcile(_ context.Context, k key) error {
	old, _ := r.routes.Get(k)
	var next route
	mount, exists := r.mounts.Objects.Get(k)
	if exists && mount.DeletionTimestamp != nil {
		next = next.in(deleting, "it is being deleted")
	} else if exists {
		next = r.grant(k, mount.Spec.Target)
	}
	switch {
	case next.state != connected:
		r.secrets.Want(k.path())
	case next.tunnelled():
		r.secrets.Want(k.path())
		next = r.connectAgent(next, old)
	default:
		r.secrets.Want(k.path(), next.secret)
		next = r.connect(next, old)
	}
	if exists {
		r.routes.Set(k, next)
	} else {
		r.routes.Delete(k)
	}
	if old.cluster != next.cluster {
		old.cluster.close()
	}
	return nil
}

// grant decides whether a Mount may reach its cluster now, and says where the kubeconfig is.
func (r *Router) grant(k key, ref mountsv1alpha1.TargetRef) (next route) {
	binding := r.bindings.Get(consumers, k.workspace)
	consumer, known := r.workspaces.rows.Get(tenant.Key{Export: consumers, Workspace: k.workspace})
	if binding == nil || !known || binding.Shows(accessReviews) != nil {
		return next.in(unclaimed, "the export's permission claims are not accepted; run `syncset bind --mounts` here again")
	}
	next.consumer = consumer.endpoint

	id, _ := r.workspaces.resolve(hubs, ref.Workspace)
	hubBinding := r.bindings.Get(hubs, id)
	if blind(r.mounts.States, watch.Query{GroupVersionKind: mountKind, At: binding.Shard}) ||
		hubBinding != nil && blind(r.targets.States, watch.Query{GroupVersionKind: targetKind, At: hubBinding.Shard}) {
		return next.in(unseen, "a shard of kcp does not answer, so the grant cannot be checked")
	}
	hub, known := r.workspaces.rows.Get(tenant.Key{Export: hubs, Workspace: id})
	target, exists := r.targets.Objects.Get(key{id, ref.Name})
	if known && exists && target.DeletionTimestamp == nil {
		next.grantee = r.grantee(target.Spec.Mounts, k.workspace)
	}
	if next.grantee == "" {
		// A target that is missing looks the same, so that nobody can probe for names.
		return next.in(notGranted, "%s has no SyncTarget %s that lists this workspace; ask its operator to add %s or %s to spec.mounts",
			ref.Workspace, ref.Name, consumer.path, k.workspace)
	}
	if !answers(target) {
		return next.in(unreachable, "the cluster does not answer; its operator sees why on SyncTarget %s", ref.Name)
	}
	if at := target.Spec.Kubeconfig.SecretRef; target.Spec.Agent == nil {
		next.secretKey = at.Key
		next.secret = watch.Query{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Secret"), Namespace: at.Namespace, Name: at.Name, At: hub.endpoint}
	} else {
		next.agent = tunnel.Address{Hub: id, Target: target.Name}
	}
	return next.in(connected, "the cluster sees each user and group with the prefix %s", prefix(next.grantee))
}

// answers reports whether the hub's controller reaches the right cluster. It tells of invalid windows, which concern no mount, only while it does.
func answers(target *v1alpha1.SyncTarget) bool {
	ready := meta.FindStatusCondition(target.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && (ready.Status == metav1.ConditionTrue || ready.Reason == "InvalidSpec" && ready.ObservedGeneration == target.Generation && unreadable.Err(target) == nil)
}

// grantee returns the first name among the grants that stands for a consumer, or nothing.
func (r *Router) grantee(grants []v1alpha1.MountGrant, consumer string) string {
	i := slices.IndexFunc(grants, func(grant v1alpha1.MountGrant) bool {
		id, ok := r.workspaces.resolve(consumers, grant.Workspace)
		return ok && id == consumer
	})
	if i < 0 {
		return ""
	}
	return grants[i].Workspace
}

// connect keeps the old route's connections, and with them its watches, unless they would lead elsewhere.
func (r *Router) connect(next, old route) route {
	if secret, ok := r.secrets.Objects.Get(next.secret); ok && !blind(r.secrets.States, next.secret) {
		kubeconfig := secret.Data[next.secretKey]
		if old.cluster != nil && old.grantee == next.grantee && !old.tunnelled() && bytes.Equal(old.cluster.kubeconfig, kubeconfig) {
			next.cluster = old.cluster
			return next
		}
		if c, err := newCluster(kubeconfig); err == nil {
			next.cluster = c
			return next
		}
	}
	return next.in(unreachable, "there is no kubeconfig for the cluster; its operator sees why on the SyncTarget")
}

// connectAgent is connect for a cluster behind a tunnel.
func (r *Router) connectAgent(next, old route) route {
	if old.cluster != nil && old.grantee == next.grantee && old.agent == next.agent {
		next.cluster = old.cluster
		return next
	}
	if r.agents != nil {
		if c, err := clusterAt(r.agents.Config(next.agent)); err == nil {
			next.cluster = c
			return next
		}
	}
	return next.in(unreachable, "the cluster has an agent, and the mount proxy takes none")
}
