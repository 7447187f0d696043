package convert

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/plan"
)

// fieldError blames a field below a related resource.
type fieldError struct {
	error
	field string
}

func at(field string, err error) error {
	if err == nil {
		return nil
	}
	return fieldError{err, field}
}

func (t *translator) related(naming v1alpha1.Naming, known map[schema.GroupResource]string) []v1alpha1.Related {
	var all []v1alpha1.Related
	for i, spec := range t.spec.Related {
		field := fmt.Sprintf("spec.related[%d]", i)
		related, err := t.oneRelated(field, spec, known)
		if err != nil {
			blamed, _ := errors.AsType[fieldError](err)
			t.note(field+blamed.field, "the related resource %q is left out: %v", spec.Identifier, err)
			continue
		}
		if mutated := len(spec.Mutation.Spec)+len(spec.Mutation.Status) > 0; mutated && related.Origin == v1alpha1.OriginTarget {
			t.note(field+".mutation", "the related resource %q is left out: it would come back unchanged, with what the mutation may hide from tenants; "+
				"remove the mutation if they may see all of it", spec.Identifier)
			continue
		} else if mutated {
			t.note(field+".mutation", "left out: the objects travel unchanged; change them with a transform")
		}
		if !confined(related, naming) {
			t.note(field+".object", "on the target this may lie outside the workspace's namespaces, where it is refused "+
				"unless its name starts with the workspace's or the copy's; check the names, or give each workspace a namespace")
		}
		related.Identifier = freeIdentifier(spec.Identifier, all)
		all = append(all, related)
	}
	return all
}

func (t *translator) oneRelated(field string, spec relatedSpec, known map[schema.GroupResource]string) (v1alpha1.Related, error) {
	related := v1alpha1.Related{IdentityHash: spec.IdentityHash, SyncStatus: spec.SyncStatus}
	switch spec.Origin {
	case sideKCP:
		related.Origin = v1alpha1.OriginHub
	case sideService:
		related.Origin = v1alpha1.OriginTarget
		if !spec.Cleanup {
			related.DeletionPolicy = v1alpha1.DeletionPolicyOrphan
		}
	default:
		return related, at(".origin", errors.New("the origin is neither kcp nor service"))
	}
	gvk, err := t.relatedKind(field, spec, known)
	if err != nil {
		return related, err
	}
	related.Kind = plan.KindOf(gvk)

	if namespace := spec.Object.Namespace; namespace != nil {
		related.Namespace, related.TargetNamespace, err = t.locate(field+".object.namespace", *namespace, (*reference).one)
		if err != nil {
			return related, at(".object.namespace", err)
		}
	}
	if object := spec.Object; object.Reference == nil && object.Selector != nil {
		related.Selector, related.Labels, err = t.selector(field+".object.selector", object.Selector, spec.Origin)
		return related, at(".object.selector", err)
	}
	related.Name, related.TargetName, err = t.locate(field+".object", spec.Object.locator, (*reference).all)
	return related, at(".object", err)
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// freeIdentifier returns a DNS label that the others do not have.
func freeIdentifier(wanted string, others []v1alpha1.Related) string {
	base := cmp.Or(strings.Trim(fmt.Sprintf("%.58s", notInLabel.ReplaceAllString(strings.ToLower(wanted), "-")), "-"), "related")
	name := base
	for n := 2; slices.ContainsFunc(others, func(r v1alpha1.Related) bool { return r.Identifier == name }); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}

// confined reports whether the expressions alone show that a related object is within a tenant's
// part of a target. If not, that depends on the objects.
func confined(r v1alpha1.Related, naming v1alpha1.Naming) bool {
	namespace, name := cmp.Or(r.TargetNamespace, r.Namespace), cmp.Or(r.TargetName, r.Name)
	startsWith := func(cel, prefix string) bool { return cel == prefix || strings.HasPrefix(cel, prefix+" + '-") }
	besideCopy := namespace == "" || namespace == "object.metadata.namespace"
	return besideCopy && perWorkspace(naming.Namespace) ||
		startsWith(namespace, "workspace.name") || startsWith(name, "workspace.name") ||
		startsWith(name, "object.metadata.name") && perWorkspace(naming.Name) ||
		r.Origin == v1alpha1.OriginTarget && name != "" && !strings.Contains(namespace+name, "object") && !readsPath(namespace+name)
}
