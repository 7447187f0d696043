package plan

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/expr"
	"syncset.dev/syncset/internal/core/health"
	"syncset.dev/syncset/internal/core/summary"
)

// Rule is one of a set's resources, or one kind in one of its Bundles, compiled.
type Rule struct {
	v1alpha1.Resource
	// Judge is nil for the built-in judgement.
	Judge   *health.Rule
	Summary []summary.FieldRule

	// Release is set for the objects of a Bundle.
	Release *bundle.Release
	// Passive is true for what only comes along with a source.
	Passive bool

	// Relations changes whenever what its copies need of the hub's related objects may.
	Relations string

	path            string
	tenants         bool
	namespace, name *expr.Program
	related         []*Related
	gvk             schema.GroupVersionKind
	selection       selection
	filter          *expr.Program
}

func compileRule(path string, resource v1alpha1.Resource, defaults selection) (*Rule, error) {
	rule := &Rule{Resource: resource, path: path, gvk: GVK(resource.Kind)}
	var err error
	if rule.selection, err = defaults.with(path, resource.Selection); err != nil {
		return nil, err
	}
	if resource.Filter != "" {
		if rule.filter, err = compileFilter(path+".filter", resource.Filter, expr.Object, expr.Workspace); err != nil {
			return nil, err
		}
	}
	if err := rule.checkNarrowed(); err != nil && ClusterScoped(rule.gvk.GroupKind()) {
		return nil, err
	}
	if rule.namespace, err = compileOptional(path+".naming.namespace", resource.Naming.Namespace, expr.String); err != nil {
		return nil, err
	}
	if rule.name, err = compileOptional(path+".naming.name", resource.Naming.Name, expr.String); err != nil {
		return nil, err
	}
	for i, spec := range resource.Related {
		related, err := compileRelated(fmt.Sprintf("%s.related[%d]", path, i), spec)
		if err != nil {
			return nil, err
		}
		if rule.related = append(rule.related, related); spec.Origin == v1alpha1.OriginHub {
			rule.Relations += fmt.Sprintf("%q", []string{related.Rule.TargetKind().String(), spec.Name, spec.TargetName, spec.Namespace, spec.TargetNamespace})
		}
	}
	if rule.Summary, err = summary.Compile(path+".summarize", resource.Summarize); err != nil {
		return nil, err
	}
	if rule.Judge, err = health.Compile(path+".health", resource.Health); rule.Judge != nil {
		rule.Judge.OfSecrets = rule.OfSecrets()
	}
	return rule, err
}

// OfSecrets reports whether the rule's copies are made from Secrets, whatever their kind.
func (r *Rule) OfSecrets() bool { return r.gvk.GroupKind() == schema.GroupKind{Kind: "Secret"} }

// TargetKind returns the kind of the rule's copies.
func (r *Rule) TargetKind() schema.GroupVersionKind {
	if r.As != nil {
		return GVK(*r.As)
	}
	return r.gvk
}
