package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"syncset.dev/syncset/internal/core/expr"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/redact"
	"syncset.dev/syncset/inventory"
)

const (
	maxNamespace = validation.DNS1123LabelMaxLength
	maxName      = validation.DNS1123SubdomainMaxLength
)

// compileOptional returns nil for a field that is not set.
func compileOptional(path, source string, result expr.Type) (*expr.Program, error) {
	if source == "" {
		return nil, nil //nolint:nilnil // no expression is not an error
	}
	return expr.Compile(path, source, result, expr.Object, expr.Target, expr.Workspace)
}

// prefixed puts a tenant's workspace in front of a name. One that gets too long ends in a hash instead.
func prefixed(workspace, name string, limit int) string {
	if workspace == "" {
		return name
	}
	if name = workspace + "-" + name; len(name) <= limit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return strings.TrimRight(name[:limit-13], "-.") + "-" + hex.EncodeToString(sum[:6])
}

// defaultID returns where an object goes that is called id after the transforms.
func defaultID(workspace string, id inventory.ID) inventory.ID {
	switch {
	case id.Namespace != "":
		id.Namespace = prefixed(workspace, id.Namespace, maxNamespace)
	case id.GroupKind() == NamespaceKind.GroupKind():
		id.Name = prefixed(workspace, id.Name, maxNamespace)
	default:
		id.Name = prefixed(workspace, id.Name, maxName)
	}
	return id
}

// name returns the ID of the source's copy on a target, and what is the tenant's own there.
func (r *renderer) name(transformed inventory.ID, t *Target) (inventory.ID, confines, error) {
	rule, workspace := r.member.Rule, r.source.Source.Workspace
	kind := rule.TargetKind()
	transformed.Group, transformed.Kind = kind.Group, kind.Kind
	id, own := defaultID(workspace, transformed), confines{workspace: workspace}
	if rule.namespace == nil && rule.name == nil {
		return r.keptName(id, t), own, nil
	}
	vars := r.source.steadily(r.vars(r.source, t))
	err := screenNames(t, vars, rule.namespace, rule.name)
	if err != nil {
		return id, own, err
	}
	if rule.namespace != nil && id.Namespace != "" {
		if id.Namespace, err = evalName(rule.namespace, vars, validation.IsDNS1123Label); err != nil {
			return id, own, err
		}
		if private(rule.namespace, vars, id.Namespace) {
			own.namespace = id.Namespace
		}
		if chosen(rule.namespace, vars) && !own.contain(inventory.ID{Namespace: id.Namespace}) && !r.member.Set.Spec.Tenants.AllowPrivileged {
			return id, own, problem.New(reasonRefused, "%s: %s is outside this workspace's part of the target, so it is refused", rule.namespace.Path(), id.Namespace).
				WithHint("the provider can use workspace.name in the expression")
		}
	}
	if rule.name != nil {
		if id.Name, err = evalName(rule.name, vars, isName); err != nil {
			return id, own, err
		}
		if private(rule.name, vars, id.Name) {
			own.name = id.Name
		}
	}
	return r.keptName(id, t), own, nil
}

// keptName returns the ID of an existing copy, as far as naming and not a transform decides it.
func (r *renderer) keptName(id inventory.ID, t *Target) inventory.ID {
	switch {
	case r.source.Source.Bundle != "": // it has the name that was written, but its author may not have known its kind's scope
		if r.ClusterScoped != nil && r.ClusterScoped(t.Name, id.GroupKind()) {
			id.Namespace = ""
		}
	case r.Existing != nil:
		return r.Existing(t.Name, r.member.Set.Name, r.source.Source, id, r.member.Rule.KeepsNamespace())
	}
	return id
}

// KeepsNamespace reports whether an existing copy keeps its namespace as well as its name.
func (r *Rule) KeepsNamespace() bool { return r.namespace != nil || r.tenants }

func evalName(program *expr.Program, vars expr.Vars, check func(string) []string) (string, error) {
	name, err := program.String(vars)
	if err != nil {
		return "", err
	}
	return name, checkName(program, vars, name, check)
}

func checkName(program *expr.Program, vars expr.Vars, name string, check func(string) []string) error {
	if name == "" {
		return problem.New(reasonNotRendered, "%s: the expression yields nothing", program.Path()).WithHint("fill in the field that it reads")
	}
	problems := check(name)
	if len(problems) == 0 {
		return nil
	}
	if vars.Secret() {
		return fmt.Errorf("%s: what it yields for this Secret cannot be a name: %s", program.Path(), problems[0])
	}
	return fmt.Errorf("%s: %.100q cannot be a name: %s", program.Path(), name, problems[0])
}

// isName checks what holds for every kind. The server checks the rest.
func isName(name string) []string {
	if len(name) > maxName {
		return []string{validation.MaxLenError(maxName)}
	}
	return content.IsPathSegmentName(name)
}

// private reports whether the same object would get another name in another workspace, even one that gives
// itself the same path: that is an annotation, which a workspace's administrator can edit.
func private(program *expr.Program, vars expr.Vars, name string) bool {
	other, workspace := forkWorkspace(vars)
	workspace["name"] = "another0tenant00"
	theirs, err := program.String(other)
	return err == nil && theirs != name
}

// chosen reports whether a tenant has a say in what an expression yields, through its object or its workspace's path.
func chosen(program *expr.Program, vars expr.Vars) bool {
	if program == nil {
		return false
	}
	if uses := program.Uses(expr.Object); uses || !program.Uses(expr.Workspace) {
		return uses
	}
	pathless, workspace := forkWorkspace(vars)
	delete(workspace, "path")
	without, err := program.Value(pathless)
	with, _ := program.Value(vars) // the caller has evaluated it
	return err != nil || !reflect.DeepEqual(with, without)
}

// forkWorkspace returns a copy of vars, and its workspace for the caller to change.
func forkWorkspace(vars expr.Vars) (expr.Vars, map[string]any) {
	fork, workspace := maps.Clone(vars), map[string]any{}
	original, _ := vars[expr.Workspace].(map[string]any)
	maps.Copy(workspace, original)
	fork[expr.Workspace] = workspace
	return fork, workspace
}

// relocate returns obj under another ID and version. It does not change obj.
func relocate(obj *unstructured.Unstructured, id inventory.ID, version string) *unstructured.Unstructured {
	if inventory.IDOf(obj) == id && obj.GroupVersionKind().Version == version {
		return obj
	}
	obj = obj.DeepCopy()
	if redact.Covers(inventory.IDOf(obj)) && id.GroupKind() == dependencyRules["ConfigMap"].gvk.GroupKind() {
		delete(obj.Object, "type") // every Secret has one, and no ConfigMap can
	}
	obj.SetGroupVersionKind(id.GroupKind().WithVersion(version))
	obj.SetNamespace(id.Namespace)
	obj.SetName(id.Name)
	return obj
}
