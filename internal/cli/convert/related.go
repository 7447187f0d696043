package convert

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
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

// relation is a related resource, translated.
type relation struct {
	v1alpha1.Related
	// field is where the input has it, and reads are the source's fields that locate it.
	field string
	reads []path
}

func (t *translator) related(known catalog) []relation {
	var all []relation
	for i, spec := range t.spec.Related {
		field := fmt.Sprintf("spec.related[%d]", i)
		readBefore := len(t.reads)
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
		if related.Origin == v1alpha1.OriginTarget && related.Namespace != "" && related.Namespace != "object.metadata.namespace" {
			t.note(field+".object.namespace", "the agent created this namespace in a tenant's workspace, and the controller does not; have new tenants create it")
		}
		related.Identifier = freeIdentifier(spec.Identifier, all)
		all = append(all, relation{related, field, t.reads[readBefore:]})
	}
	return all
}

func (t *translator) oneRelated(field string, spec relatedSpec, known catalog) (v1alpha1.Related, error) {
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
		return related, at(".origin", errors.New("the origin is neither kcp nor service; correct it"))
	}
	onHub, onTarget, err := t.relatedKinds(field, spec, known)
	if err != nil {
		return related, err
	}
	if related.Kind = plan.KindOf(onHub); onTarget != onHub {
		related.As = new(plan.KindOf(onTarget))
	}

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
func freeIdentifier(wanted string, others []relation) string {
	base := cmp.Or(strings.Trim(fmt.Sprintf("%.58s", notInLabel.ReplaceAllString(strings.ToLower(wanted), "-")), "-"), "related")
	name := base
	for n := 2; slices.ContainsFunc(others, func(r relation) bool { return r.Identifier == name }); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
