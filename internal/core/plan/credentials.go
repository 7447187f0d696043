package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/inventory"
)

// Credentials returns the Secrets that a SyncTarget names, with its kubeconfig or its agent's first. It may be nil.
func Credentials(t *v1alpha1.SyncTarget) (ids []inventory.ID) {
	if t == nil {
		return nil
	}
	access := t.Spec.Kubeconfig.SecretRef.SecretRef
	if t.Spec.Agent != nil {
		access = v1alpha1.AgentSecret(t.Name)
	}
	for _, ref := range []*v1alpha1.SecretRef{&access, cmp.Or(t.Spec.Git, &v1alpha1.Git{}).SecretRef} {
		if ref != nil {
			ids = append(ids, inventory.ID{Kind: "Secret", Namespace: ref.Namespace, Name: ref.Name})
		}
	}
	return ids
}

// Exposed reports whether credentials in a namespace need v1alpha1.LabelCredential. Those in our own are
// left unwritten until a SyncSet could read there.
func Exposed(namespace string, syncSets []*v1alpha1.SyncSet) bool {
	computed := func(r v1alpha1.Related) bool {
		return r.Origin == v1alpha1.OriginHub && r.Kind.Kind == "Secret" && r.Namespace != ""
	}
	reaches := func(r v1alpha1.Resource) bool {
		return slices.Contains(r.Namespaces, namespace) || slices.ContainsFunc(r.Related, computed)
	}
	return namespace != v1alpha1.SystemNamespace || slices.ContainsFunc(syncSets, func(set *v1alpha1.SyncSet) bool {
		return slices.Contains(set.Spec.Source.Namespaces, namespace) || slices.ContainsFunc(set.Spec.Resources, reaches)
	})
}

// stays reports whether an object never leaves the hub, as a source or with one.
func (m *maker) stays(obj *Object) bool {
	return obj.generated || obj.ReturnedFor() != (inventory.Source{}) || m.isCredential(obj)
}

func (m *maker) isCredential(obj *Object) bool {
	source := obj.Source
	if source.Group != "" || source.Kind != "Secret" {
		return false
	}
	onHub := source.Workspace == "" || source.Workspace == m.Workspace["name"] // a hub can bind its own export
	return obj.Labels.Has(v1alpha1.LabelCredential) || onHub && m.namedSecrets().Has(source.ID)
}

// namedSecrets gathers the SyncTargets' Secrets when a plan first meets a Secret.
func (m *maker) namedSecrets() sets.Set[inventory.ID] {
	if m.credentials != nil {
		return m.credentials
	}
	m.credentials = sets.New[inventory.ID]()
	for _, t := range m.Targets {
		m.credentials.Insert(Credentials(t.SyncTarget)...)
	}
	if m.Registered != nil {
		for _, t := range m.Registered() {
			m.credentials.Insert(Credentials(t)...)
		}
	}
	return m.credentials
}
