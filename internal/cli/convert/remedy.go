package convert

import (
	"cmp"
	"fmt"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
)

// remedy is a change of the result, in words and as an edit of a trial.
type remedy struct {
	advice string
	edit   edit
}

var allowPrivileged = remedy{
	"if you trust every tenant with such rights on the service cluster, set spec.tenants.allowPrivileged to true",
	func(s *v1alpha1.SyncSetSpec) { s.Tenants.AllowPrivileged = true },
}

func (r remedy) and(other remedy) remedy {
	return remedy{r.advice + "; and " + other.advice, func(s *v1alpha1.SyncSetSpec) {
		r.edit(s)
		other.edit(s)
	}}
}

// setting words a change of a field to CEL so that it can be pasted into YAML.
func setting(field, cel string) string { return fmt.Sprintf("set %s to %q", field, cel) }

// own makes a name one tenant's alone. A translation has its conditionals in brackets, so it needs none here.
func own(cel string) string { return "workspace.name + '-' + " + cel }

func (r *trial) namespace(cel string) remedy {
	return remedy{setting(r.at+".naming.namespace", cel), func(s *v1alpha1.SyncSetSpec) { s.Resources[0].Naming.Namespace = cel }}
}

func (r *trial) name(cel string) remedy {
	return remedy{setting(r.at+".naming.name", cel), func(s *v1alpha1.SyncSetSpec) { s.Resources[0].Naming.Name = cel }}
}

func assigning(match *v1alpha1.Match, assignment v1alpha1.Assignment) edit {
	return func(s *v1alpha1.SyncSetSpec) {
		s.Transforms = append(s.Transforms, v1alpha1.Transform{Match: match, Set: []v1alpha1.Assignment{assignment}})
	}
}

// remediesFor lists what may bring the i-th related object into a tenant's part of the target. What an operator
// follows by itself comes first: a field of the copy, or the copy's namespace.
func (r *trial) remediesFor(i int, related relation) []remedy {
	var moves []remedy
	for _, field := range related.reads {
		if field[0] == "spec" {
			moves = append(moves, r.prefixing(field))
		}
	}
	moves = append(moves, r.namespace(defaultNamespace))

	at := fmt.Sprintf("%s.related[%d]", r.at, i)
	const follow = ", and have the operator look there"
	namespace := defaultNamespace
	if old := cmp.Or(related.TargetNamespace, related.Namespace); old != "" {
		namespace = own(old)
	}
	name := own(cmp.Or(related.TargetName, related.Name))
	moves = append(moves,
		remedy{setting(at+".targetNamespace", namespace) + follow, func(s *v1alpha1.SyncSetSpec) { s.Resources[0].Related[0].TargetNamespace = namespace }},
		remedy{setting(at+".targetName", name) + follow, func(s *v1alpha1.SyncSetSpec) { s.Resources[0].Related[0].TargetName = name }},
	)

	remedies := append([]remedy{allowPrivileged}, moves...)
	for _, move := range moves {
		remedies = append(remedies, move.and(allowPrivileged))
	}
	return remedies
}

// prefixing makes the name in a field of the copy the tenant's own, and tells its namespaces apart as they may share one there.
func (r *trial) prefixing(field path) remedy {
	match := matching(plan.GVK(r.spec.Resources[0].Kind).GroupKind())
	name := field.required("object")
	if !r.sample.clusterScoped {
		name = "hash(object.metadata.namespace) + '-' + " + name
	}
	assignment := v1alpha1.Assignment{Path: field.pointer(), Value: fmt.Sprintf("%s.hasValue() ? dyn(%s) : null", field.optional("object"), own(name))}
	transform := fmt.Sprintf("{match: {group: %q, kind: %s}, set: [{path: %q, value: %q}]}", match.Group, match.Kind, assignment.Path, assignment.Value)
	return remedy{"add to spec.transforms " + transform, assigning(match, assignment)}
}
