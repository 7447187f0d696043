package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/expr"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/redact"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/inventory"
)

// maxRelated bounds what one source can name.
const maxRelated = 1000

// Related is one of a rule's related objects, compiled.
type Related struct {
	v1alpha1.Related
	Rule *Rule

	path                                         string
	name, targetName, namespace, targetNamespace *expr.Program
	selector                                     labels.Selector
	labels                                       map[string]*expr.Program
}

func compileRelated(path string, spec v1alpha1.Related) (*Related, error) {
	// kcp would check such an object against the controller's rights in other workspaces, not the author's.
	if spec.Origin == v1alpha1.OriginTarget && strings.HasSuffix(GVK(spec.Kind).Group, ".kcp.io") {
		return nil, problem.New(reasonInvalid, "%s: %s is one of kcp's own kinds, which cannot come from a target", path, spec.Kind.Kind).
			WithHint("create it on the hub")
	}
	r := &Related{Related: spec, Rule: passiveRule(GVK(spec.Kind)), path: path, labels: map[string]*expr.Program{}}
	r.Rule.As, r.Rule.path = spec.As, path
	var errs [5]error
	r.name, errs[0] = compileOptional(path+".name", spec.Name, expr.Strings)
	r.targetName, errs[1] = compileOptional(path+".targetName", spec.TargetName, expr.Strings)
	r.namespace, errs[2] = compileOptional(path+".namespace", spec.Namespace, expr.String)
	r.targetNamespace, errs[3] = compileOptional(path+".targetNamespace", spec.TargetNamespace, expr.String)
	r.selector, errs[4] = compileSelector(path+".selector", cmp.Or(spec.Selector, &metav1.LabelSelector{}))
	r.targetName, r.targetNamespace = cmp.Or(r.targetName, r.name), cmp.Or(r.targetNamespace, r.namespace)
	for _, key := range slices.Sorted(maps.Keys(spec.Labels)) {
		var err error
		if r.labels[key], err = expr.Compile(path+".labels."+key, spec.Labels[key], expr.String, expr.Object, expr.Target, expr.Workspace); err != nil {
			return nil, err
		}
	}
	return r, cmp.Or(errs[:]...)
}

// passiveRule is for what comes along with a source. It is healthy once it is there.
func passiveRule(gvk schema.GroupVersionKind) *Rule { return &Rule{gvk: gvk, Passive: true} }

// dependencyRules are shared, so that equal outputs compare as equal.
var dependencyRules = func() map[string]*Rule {
	rules := map[string]*Rule{}
	for _, kind := range []string{"ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim", "Namespace"} {
		rules[kind] = passiveRule(schema.GroupVersionKind{Version: "v1", Kind: kind})
	}
	return rules
}()

// Pair is a related object by its names on both sides, which are empty where a selector finds the objects.
type Pair struct {
	Hub      Key
	Target   inventory.ID
	Selector string

	// own is where on the target the objects may be.
	own confines
}

// Allows reports whether an object that the selector has found on the target may be used.
func (p Pair) Allows(id inventory.ID) bool { return p.own.contain(id) }

// Return is a pair whose origin is a target.
type Return struct {
	Pair
	// On is the target, and Copy the source's copy there.
	On      string
	Copy    inventory.ID
	Set     *Set
	Related *Related
	// Fault says why the names are not known.
	Fault problem.Problem
}

// Covers reports whether an object on the hub is one that this would return.
func (r Return) Covers(obj *Object) bool {
	key := r.Hub
	if obj.Source.Namespace == "" {
		key.Source.Namespace = ""
	}
	key.Source.Name = cmp.Or(key.Source.Name, obj.Source.Name)
	selector, err := labels.Parse(r.Selector)
	return key == obj.Key && err == nil && selector.Matches(obj.Labels)
}

// OnHub returns an object that was found on the target as the hub is to have it, and its key there.
func (r Return) OnHub(found *unstructured.Unstructured) (Key, *unstructured.Unstructured) {
	key := r.Hub
	if key.Source.Name = cmp.Or(key.Source.Name, found.GetName()); found.GetNamespace() == "" {
		key.Source.Namespace = ""
	}
	obj := relocate(render.Clean(found), key.Source.ID, key.Version)
	if redact.Covers(key.Source.ID) && obj.Object["type"] == nil { // the hub fills it in, and the two would never be equal
		obj.Object["type"] = string(corev1.SecretTypeOpaque)
	}
	return key, obj
}

// Leaves reports whether a related object is to stay on the hub when its source goes.
func (s *Set) Leaves(source schema.GroupKind, identifier string) bool {
	return slices.ContainsFunc(s.Spec.Resources, func(r v1alpha1.Resource) bool {
		return GVK(r.Kind).GroupKind() == source && slices.ContainsFunc(r.Related, func(related v1alpha1.Related) bool {
			return related.Identifier == identifier && related.DeletionPolicy == v1alpha1.DeletionPolicyOrphan
		})
	})
}

// side is one side's view of the source, for expressions.
type side struct {
	vars      expr.Vars
	namespace string
}

func (s side) locate(namespace, name *expr.Program) (string, []string, error) {
	in, names := s.namespace, []string{""}
	var err error
	if namespace != nil {
		if in, err = evalName(namespace, s.vars, validation.IsDNS1123Label); err != nil {
			return "", nil, err
		}
	}
	if name != nil {
		if names, err = name.Strings(s.vars); len(names) > maxRelated {
			err = problem.New(reasonNotRendered, "%s: the expression yields more than %d names", name.Path(), maxRelated).WithHint("name fewer")
		}
		for _, n := range names {
			err = cmp.Or(err, checkName(name, s.vars, n, isName))
		}
	}
	return in, names, err
}

// pairs names the related objects of one source on both sides. key is the source's.
func (r *Related) pairs(key Key, hub, target side, own confines) ([]Pair, error) {
	hubNamespace, hubNames, hubErr := hub.locate(r.namespace, r.name)
	namespace, names, err := target.locate(r.targetNamespace, r.targetName)
	if err = cmp.Or(hubErr, err); err != nil {
		return nil, err
	}
	if len(names) != len(hubNames) {
		return nil, problem.New(reasonNotRendered, "%s: there are %d names on the hub and %d on the target", r.path, len(hubNames), len(names)).
			WithHint("make them match")
	}
	if key.Export == "" && hubNamespace != hub.namespace && slices.Contains(systemNamespaces, hubNamespace) {
		return nil, refusal{problem.New(reasonRefused, "%s: %s is one of the system's namespaces, so it is refused", r.path, hubNamespace).
			WithHint("use another")}
	}
	if r.targetNamespace != nil && !chosen(r.targetNamespace, target.vars) {
		own.shared = namespace
	}
	origin := hub
	if r.Origin == v1alpha1.OriginTarget {
		origin = target
		if !r.chosen(target.vars) { // the provider has named it for all tenants
			own = confines{}
		}
	}
	selector, err := r.selectorFor(origin.vars)
	if err != nil {
		return nil, err
	}
	onHub, onTarget := r.Rule.gvk, r.Rule.TargetKind()
	pairs := make([]Pair, len(names))
	for i := range names {
		p := Pair{Hub: key, Target: inventory.ID{Group: onTarget.Group, Kind: onTarget.Kind, Namespace: namespace, Name: names[i]}, Selector: selector, own: own}
		p.Hub.Version, p.Hub.Source.ID = onHub.Version, inventory.ID{Group: onHub.Group, Kind: onHub.Kind, Namespace: hubNamespace, Name: hubNames[i]}
		if err := own.check(r.path, p.Target); err != nil && r.name != nil {
			return nil, refusal{err}
		}
		pairs[i] = p
	}
	return pairs, nil
}

// refusal is a reference that must not reach a target at all.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// chosen reports whether a tenant has a say in what is read on the target.
func (r *Related) chosen(vars expr.Vars) bool {
	programs := append(slices.Collect(maps.Values(r.labels)), r.targetName, r.targetNamespace)
	return r.name == nil || slices.ContainsFunc(programs, func(p *expr.Program) bool { return chosen(p, vars) })
}

func (r *Related) selectorFor(vars expr.Vars) (string, error) {
	selector := r.selector
	for _, key := range slices.Sorted(maps.Keys(r.labels)) {
		value, err := evalName(r.labels[key], vars, validation.IsValidLabelValue)
		if err != nil {
			return "", err
		}
		requirement, err := labels.NewRequirement(key, "=", []string{value})
		if err != nil {
			return "", fmt.Errorf("%s.labels: %w", r.path, err)
		}
		selector = selector.Add(*requirement)
	}
	return selector.String(), nil
}

// Needs returns the related objects that a live copy refers to on its target. An ID without a name stands for any
// that a selector may find. Each is also given without its namespace, since its kind may have none.
func (s *Set) Needs(obj *unstructured.Unstructured, t *Target, workspace map[string]any) []inventory.ID {
	var ids []inventory.ID
	target := side{expr.Vars{expr.Object: obj.Object, expr.Target: t.variable, expr.Workspace: workspace}, obj.GetNamespace()}
	for _, rule := range s.rules {
		for _, related := range rule.related {
			if related.Origin != v1alpha1.OriginHub || rule.TargetKind().GroupKind() != obj.GroupVersionKind().GroupKind() {
				continue
			}
			namespace, names, err := target.locate(related.targetNamespace, related.targetName)
			if err != nil {
				namespace, names = cmp.Or(namespace, target.namespace), []string{""}
			}
			for _, name := range names {
				kind := related.Rule.TargetKind()
				ids = append(ids, inventory.ID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}, inventory.ID{Group: kind.Group, Kind: kind.Kind, Name: name})
			}
		}
	}
	return ids
}
