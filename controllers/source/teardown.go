package source

import (
	"context"
	"fmt"
	"slices"
	"time"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
)

// answerServes is how long one answer serves all deletions whose cause is asked again, of which there may be thousands.
const answerServes = time.Second

// +kubebuilder:rbac:groups=apis.kcp.io,resources=apibindings,verbs=list

// Explain implements state.Teardown. The object itself looks the same whatever the cause of its deletion.
func (l *Live) Explain(ctx context.Context, known table.Table[string, state.Deletion], plural string, obj metav1.Object) state.Deletion {
	if obj.GetDeletionTimestamp() == nil {
		known.Delete(obj.GetName())
		return state.Deletion{}
	}
	last, _ := known.Get(obj.GetName())
	if last.UID != obj.GetUID() {
		last = state.Deletion{}
	}
	if last.Teardown || last.Doubt == nil && time.Since(last.Asked) < state.AskAgainAfter {
		return last
	}
	next := state.Deletion{UID: obj.GetUID(), Asked: time.Now()}
	unknown, earliest := last.UID == "" || last.Doubt != nil, next.Asked
	if !unknown {
		earliest = earliest.Add(-answerServes)
	}
	stored, _ := l.teardowns.LoadOrStore(plural, &kube.Fresh[bool]{})
	var err error
	if next.Teardown, err = stored.(*kube.Fresh[bool]).Since(earliest, func() (bool, error) { return l.tornDown(ctx, plural) }); err != nil && unknown {
		next.Doubt = fmt.Errorf("its deletion is held, since it may be going with its CRD, binding or workspace: %w", err)
	}
	known.Set(obj.GetName(), next)
	return next
}

// tornDown reads live whether all objects of one of our resources are being deleted. Whatever deletes them
// is marked for deletion before they are, and is kept by their finalizers.
func (l *Live) tornDown(ctx context.Context, plural string) (bool, error) {
	if closing, err := l.closing(ctx); closing || err != nil {
		return closing, err
	}
	name := plural + "." + v1alpha1.GroupVersion.Group
	switch crd, err := l.crd(ctx, name); {
	case err == nil:
		return crd.DeletionTimestamp != nil, nil
	case !l.Hub.IsWorkspace || !apierrors.IsNotFound(err):
		return false, fmt.Errorf("CRD %s cannot be read: %s", name, kube.Describe(err))
	}
	var bindings apisv1alpha1.APIBindingList
	if err := l.Hub.Endpoint.Client.List(ctx, &bindings); err != nil {
		return false, fmt.Errorf("the hub's APIBindings cannot be listed: %s", kube.Describe(err))
	}
	for _, binding := range bindings.Items {
		if slices.ContainsFunc(binding.Status.BoundResources, func(r apisv1alpha1.BoundAPIResource) bool { return r.Resource+"."+r.Group == name }) {
			return binding.DeletionTimestamp != nil, nil
		}
	}
	return false, fmt.Errorf("neither a CRD nor an APIBinding provides %s", name)
}
