package plan

import (
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/inventory"
)

// Credentials returns the Secrets that a SyncTarget names.
func Credentials(t *v1alpha1.SyncTarget) []inventory.ID {
	refs := []v1alpha1.SecretRef{t.Spec.Kubeconfig.SecretRef.SecretRef}
	if git := t.Spec.Git; git != nil && git.SecretRef != nil {
		refs = append(refs, *git.SecretRef)
	}
	ids := make([]inventory.ID, len(refs))
	for i, ref := range refs {
		ids[i] = inventory.ID{Kind: "Secret", Namespace: ref.Namespace, Name: ref.Name}
	}
	return ids
}

// stays reports whether an object never leaves the hub, as a source or with one.
func (m *maker) stays(obj *Object) bool {
	return obj.generated || obj.ReturnedFor != (inventory.Source{}) || m.isCredential(obj.Source)
}

func (m *maker) isCredential(source inventory.Source) bool {
	onHub := source.Workspace == "" || source.Workspace == m.Workspace["name"] // a hub can bind its own export
	if !onHub || source.Group != "" || source.Kind != "Secret" {
		return false
	}
	names := func(t *v1alpha1.SyncTarget) bool { return slices.Contains(Credentials(t), source.ID) }
	return slices.ContainsFunc(m.Targets, func(t *Target) bool { return names(t.SyncTarget) }) ||
		m.Registered != nil && slices.ContainsFunc(m.Registered(), names)
}
