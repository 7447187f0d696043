package controllers

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/target"
	"syncset.dev/syncset/internal/infra/watch"
)

// targetReconciler gives each SyncTarget a lane, and connects it while the right cluster answers.
// It has one worker, so that two targets cannot pin one cluster.
type targetReconciler struct {
	*hub
	lifetime context.Context //nolint:containedctx // bounds the lanes and probers, which outlive a reconcile
	probers  map[string]*prober
}

// prober probes with one kubeconfig.
type prober struct {
	kubeconfig []byte
	stop       context.CancelFunc
	last       *table.Table[struct{}, target.Probe]
}

func newTargetReconciler(ctx context.Context, h *hub) *targetReconciler {
	return &targetReconciler{hub: h, lifetime: ctx, probers: map[string]*prober{}}
}

func (r *targetReconciler) reconcile(ctx context.Context, name string) error {
	obj, err := r.admit(ctx, name)
	l, ok := r.lanes.Get(name)
	if ok && (obj == nil || obj.UID != l.uid) {
		r.remove(l)
		l = nil
	}
	if obj == nil || err != nil {
		return err
	}
	if l == nil {
		l = startLane(r.lifetime, r.hub, obj)
		r.lanes.Set(name, l)
	}
	r.watchSecrets(obj)
	l.configureGit(obj)
	link := r.link(obj)
	r.targets.Set(name, r.standing(obj, link)) // before the lane connects, lest it prune what is wanted again
	r.deletedTargets.Delete(name)
	if link == nil {
		return nil
	}
	if link.endpoint == nil || obj.Status.ClusterID != "" {
		l.connect(link) // otherwise once the cluster is pinned, which brings us here again
	}
	return r.report(ctx, obj, l, link)
}

// admit returns the SyncTarget as it is to be acted on, also with an error. One that goes in a teardown is
// absent at once, and leaves its copies, its Inventory and its Secrets' values as they are for its return.
func (r *targetReconciler) admit(ctx context.Context, name string) (*v1alpha1.SyncTarget, error) {
	obj := r.syncTargets.get(name)
	if obj == nil {
		r.syncTargets.deletions.Delete(name)
		return nil, nil //nolint:nilnil // absence is an answer here
	}
	why := r.explain(ctx, r.syncTargets.deletions, "synctargets", obj)
	switch {
	case obj.DeletionTimestamp == nil:
		return r.syncTargets.setFinalizer(ctx, obj, true)
	case why.teardown:
		_, err := r.syncTargets.setFinalizer(ctx, obj, false)
		return nil, err
	case why.doubt != nil:
		obj = obj.DeepCopy()
		obj.DeletionTimestamp = nil
	}
	r.loops.syncTarget.Remind(name, askAgainAfter)
	return obj, nil
}

// standing turns the passing of time into facts that plans can depend on. link is nil until it is known.
func (r *targetReconciler) standing(obj *v1alpha1.SyncTarget, link *link) *plan.Target {
	passed := func(at time.Time) bool {
		wait := time.Until(at)
		if wait > 0 {
			r.loops.syncTarget.Remind(obj.Name, wait)
		}
		return wait <= 0
	}
	t := plan.NewTarget(obj)
	if kube.Unreadable(obj) != nil {
		return t // it is suspended, and moves nothing elsewhere either
	}
	t.Draining = obj.Spec.EvictAfter != nil && passed(obj.Spec.EvictAfter.Time)
	ready := meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue || ready.Reason == reasonInvalidSpec || link != nil && link.endpoint != nil {
		return t
	}
	since := ready.LastTransitionTime.Add(time.Second) // it was rounded down
	for _, set := range r.rules.Values() {
		for _, p := range set.Placements {
			if p.FailoverAfter != nil && passed(since.Add(p.FailoverAfter.Duration)) {
				t.Down = max(t.Down, p.FailoverAfter.Duration)
			}
		}
	}
	return t
}

func (r *targetReconciler) remove(l *lane) {
	if l.targetLeaving() { // one that is merely absent keeps its place in the choices
		r.deletedTargets.Set(l.name, true)
	}
	r.stopProbing(l.name)
	r.secrets.Want(l.name)
	r.targets.Delete(l.name)
	r.lanes.Delete(l.name)
	r.git.Remove(l.ledger)
	l.stop()
}

// secretsOf lists the Secrets that a SyncTarget refers to, with its kubeconfig first.
func secretsOf(obj *v1alpha1.SyncTarget) []types.NamespacedName {
	names := []types.NamespacedName{types.NamespacedName(obj.Spec.Kubeconfig.SecretRef.SecretRef)}
	if git := obj.Spec.Git; git != nil && git.SecretRef != nil {
		names = append(names, types.NamespacedName(*git.SecretRef))
	}
	return names
}

func secretQuery(name types.NamespacedName) watch.Query {
	return watch.Query{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Secret"), Namespace: name.Namespace, Name: name.Name}
}

func (r *targetReconciler) watchSecrets(obj *v1alpha1.SyncTarget) {
	var queries []watch.Query
	for _, name := range secretsOf(obj) {
		queries = append(queries, secretQuery(name))
	}
	r.secrets.Want(obj.Name, queries...)
}

// secret returns a watched Secret, or why there is none. It returns neither until that is known.
func (h *hub) secret(name types.NamespacedName) (*corev1.Secret, error) {
	state, _ := h.secrets.States.Get(secretQuery(name))
	secret, ok := h.secrets.Objects.Get(name)
	switch {
	case ok, state.Starting():
		return secret, nil
	case state.Err != nil:
		return nil, fmt.Errorf("cannot read Secret %s: %w", name, state.Err)
	default:
		return nil, fmt.Errorf("there is no Secret %s; create it", name)
	}
}

// link says whether the target can be used, or returns nil while that is not known yet.
func (r *targetReconciler) link(obj *v1alpha1.SyncTarget) *link {
	probe, down := r.probe(obj)
	switch pinned := obj.Status.ClusterID; {
	case probe == nil:
		return down
	case probe.Endpoint == nil:
		return &link{reason: "Unreachable", message: "the target does not answer: " + probe.Failure}
	case pinned != "" && pinned != probe.ClusterID:
		return &link{reason: "ClusterChanged", message: fmt.Sprintf(
			"cluster %s answers instead of %s; restore spec.kubeconfig, or delete the SyncTarget and create it again", probe.ClusterID, pinned)}
	case probe.ClusterID == r.clusterID:
		return &link{reason: "DuplicateCluster", message: "spec.kubeconfig reaches the hub itself; point it at another cluster or workspace"}
	}
	for _, other := range r.syncTargets.Objects.Values() {
		older := cmp.Or(other.CreationTimestamp.Compare(obj.CreationTimestamp.Time), cmp.Compare(other.Name, obj.Name)) < 0
		if other.Name != obj.Name && other.Status.ClusterID == probe.ClusterID && (obj.Status.ClusterID == "" || older) {
			return &link{reason: "DuplicateCluster", message: fmt.Sprintf("this cluster is registered as SyncTarget %s already; delete one of the two", other.Name)}
		}
	}
	return &link{reason: "Connected", endpoint: probe.Endpoint, clusterID: probe.ClusterID, version: probe.Version}
}

// probe keeps a prober running with the target's kubeconfig. It returns the last probe, or why there is no prober.
func (r *targetReconciler) probe(obj *v1alpha1.SyncTarget) (*target.Probe, *link) {
	name, key := secretsOf(obj)[0], obj.Spec.Kubeconfig.SecretRef.Key
	secret, err := r.secret(name)
	if secret == nil && err == nil {
		return nil, nil
	}
	if err == nil && len(secret.Data[key]) == 0 {
		err = fmt.Errorf("there is no key %q in Secret %s; add it, or name the right key", key, name)
	}
	if err != nil {
		r.stopProbing(obj.Name)
		return nil, &link{reason: "SecretMissing", message: "spec.kubeconfig.secretRef: " + err.Error()}
	}
	if p := r.probers[obj.Name]; p == nil || !bytes.Equal(p.kubeconfig, secret.Data[key]) {
		if err := r.startProbing(obj.Name, secret.Data[key]); err != nil {
			return nil, &link{reason: "InvalidKubeconfig", message: fmt.Sprintf("spec.kubeconfig.secretRef: key %q of Secret %s: %v", key, name, err)}
		}
	}
	if probe, ok := r.probers[obj.Name].last.Get(struct{}{}); ok {
		return &probe, nil
	}
	return nil, nil
}

func (r *targetReconciler) startProbing(name string, kubeconfig []byte) error {
	r.stopProbing(name)
	probes, err := target.NewProber(kubeconfig, &r.Exec)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(r.lifetime)
	p := &prober{kubeconfig: kubeconfig, stop: stop, last: table.New[struct{}](table.Same[target.Probe])}
	p.last.Subscribe(ctx, func(table.Change[struct{}, target.Probe]) { r.loops.syncTarget.Add(name) })
	r.probers[name] = p
	r.running.Go(func() { probes.Run(ctx, func(probe target.Probe) { p.last.Set(struct{}{}, probe) }) })
	return nil
}

func (r *targetReconciler) stopProbing(name string) {
	if p, ok := r.probers[name]; ok {
		p.stop()
		delete(r.probers, name)
	}
}

func (r *targetReconciler) report(ctx context.Context, obj *v1alpha1.SyncTarget, l *lane, link *link) error {
	next := obj.DeepCopy()
	status := &next.Status
	status.ObservedGeneration = obj.Generation
	status.ClusterID = cmp.Or(status.ClusterID, link.clusterID)
	status.KubernetesVersion = cmp.Or(link.version, status.KubernetesVersion)
	ready := condition(v1alpha1.ConditionReady, link.endpoint != nil, link.reason, cmp.Or(link.message, "the target answers"), obj.Generation)
	if err := kube.Unreadable(obj); err != nil {
		ready = condition(ready.Type, false, reasonInvalidSpec, err.Error(), obj.Generation)
	} else if last := meta.FindStatusCondition(status.Conditions, ready.Type); last != nil && last.Reason == reasonInvalidSpec {
		last.LastTransitionTime = metav1.Now() // that time does not count for failoverAfter
	}
	if doubt := r.syncTargets.deletions.of(obj).doubt; doubt != nil {
		ready.Message += "; " + doubt.Error()
	}
	if obj.DeletionTimestamp != nil {
		ready.Message += "; its deletion waits for its copies, as its Inventory shows"
		if obj.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete {
			ready.Message += "; deletionPolicy: Orphan leaves them"
		}
	}
	meta.SetStatusCondition(&status.Conditions, ready)
	l.reportGit(&status.Conditions, obj.Generation)
	if equality.Semantic.DeepEqual(obj.Status, *status) {
		return nil
	}
	return r.syncTargets.saveStatus(ctx, next)
}
