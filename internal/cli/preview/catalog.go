package preview

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/utils/ptr"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/manifest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/kcp/provider"
)

var (
	apiVersionForm = regexp.MustCompile(`^([-.a-z0-9]+/)?[-a-z0-9]+$`)
	kindForm       = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9]*$`)
)

// definition is what a hub would know about a kind.
type definition struct {
	// schema is nil for a kind that nothing defines.
	schema     *manifest.Schema
	namespaced bool
	// validate is nil unless a CRD defines the kind.
	validate func(map[string]any) field.ErrorList
}

// catalog has the built-in kinds, ours, and those of the CRDs among the files.
type catalog map[schema.GroupVersionKind]definition

func newCatalog(files []manifest.Object) (catalog, error) {
	c := catalog{}
	crds, err := provider.Hubs.CRDs()
	if err != nil {
		return nil, err
	}
	for _, crd := range crds {
		if err := c.define(crd); err != nil {
			return nil, err
		}
	}
	for _, obj := range files {
		if obj.GroupVersionKind() != kube.CRDKind {
			continue
		}
		if err := obj.Check(c.lookup(kube.CRDKind).schema, false); err != nil {
			return nil, err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &crd)
		if err == nil {
			err = c.define(&crd)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: the CRD is not valid: %w", obj.Position(), err)
		}
	}
	return c, nil
}

func (c catalog) define(crd *apiextensionsv1.CustomResourceDefinition) error {
	for _, version := range crd.Spec.Versions {
		if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			return fmt.Errorf("version %s has no schema.openAPIV3Schema; add one", version.Name)
		}
		var props apiextensions.JSONSchemaProps
		if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil); err != nil {
			return err
		}
		s, err := structural.NewStructural(&props)
		if err != nil {
			return err
		}
		validator, _, err := validation.NewSchemaValidator(&props)
		if err != nil {
			return err
		}
		rules := sync.OnceValue(func() *cel.Validator { return cel.NewValidator(s, true, celconfig.PerCallLimit) })
		gvk := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
		c[gvk] = definition{schema: s, namespaced: crd.Spec.Scope != apiextensionsv1.ClusterScoped, validate: func(obj map[string]any) field.ErrorList {
			errs := append(validation.ValidateCustomResource(nil, obj, validator), listtype.ValidateListSetsAndMaps(nil, s, obj)...)
			if len(errs) == 0 {
				errs, _ = rules().Validate(context.Background(), nil, s, obj, nil, celconfig.RuntimeCELCostBudget)
			}
			return errs
		}}
	}
	return nil
}

func (c catalog) lookup(gvk schema.GroupVersionKind) definition {
	if d, ok := c[gvk]; ok {
		return d
	}
	d := definition{namespaced: !plan.ClusterScoped(gvk.GroupKind()) && !strings.HasSuffix(gvk.Group, ".kcp.io")}
	if t, ok := kube.Scheme.AllKnownTypes()[gvk]; ok {
		d.schema = manifest.SchemaOf(t)
		addImportDefaults(gvk, d.schema)
	}
	c[gvk] = d
	return d
}

// misspelt fails for a kind that nothing defines, where it looks like one that something does.
func misspelt(obj manifest.Object) error {
	gvk := obj.GroupVersionKind()
	if !apiVersionForm.MatchString(obj.GetAPIVersion()) {
		return fmt.Errorf("%s: apiVersion is malformed; write it as in v1 or apps/v1, in plain lower-case letters", obj.At("apiVersion"))
	}
	kinds := slices.Sorted(maps.Keys(kube.Scheme.KnownTypes(gvk.GroupVersion())))
	if near := manifest.Nearest(gvk.Kind, kinds); near != "" {
		return fmt.Errorf("%s: %s has no kind %s; did you mean %s?", obj.At("kind"), gvk.GroupVersion(), gvk.Kind, near)
	}
	var versions []string
	for known := range kube.Scheme.AllKnownTypes() {
		ours := known.Group == v1alpha1.GroupVersion.Group && manifest.Nearest(gvk.Group, []string{known.Group}) != ""
		if known.Kind == gvk.Kind && (ours || known.Version == "v1" && !strings.Contains(gvk.Group, ".") && gvk.Group != known.Group) {
			versions = append(versions, known.GroupVersion().String())
		}
	}
	if len(versions) > 0 {
		return fmt.Errorf("%s: %s has no kind %s; did you mean apiVersion %s?", obj.At("apiVersion"), gvk.GroupVersion(), gvk.Kind, slices.Min(versions))
	}
	if !kindForm.MatchString(gvk.Kind) || gvk.Group == v1alpha1.GroupVersion.Group {
		return fmt.Errorf("%s: %s has no kind %+.80q; retype it in plain letters, as `kubectl api-resources` has it", obj.At("kind"), gvk.GroupVersion(), gvk.Kind)
	}
	return nil
}

// addImportDefaults adds the few defaults that a built-in kind has once a workspace has imported it.
func addImportDefaults(gvk schema.GroupVersionKind, root *manifest.Schema) {
	setDefault := func(parent *manifest.Schema, name string, value any) {
		if child, ok := parent.Properties[name]; ok {
			child.Default.Object = value
			parent.Properties[name] = child
		}
	}
	(&structural.Visitor{Structural: func(s *manifest.Schema) bool {
		if _, ok := s.Properties["containerPort"]; ok {
			setDefault(s, "protocol", "TCP")
		}
		return false
	}}).Visit(root)
	switch spec := root.Properties["spec"]; gvk.GroupKind().String() {
	case "Service":
		setDefault(spec.Properties["ports"].Items, "protocol", "TCP")
	case "StatefulSet.apps", "DaemonSet.apps":
		setDefault(ptr.To(spec.Properties["updateStrategy"]), "type", "RollingUpdate")
		setDefault(&spec, "updateStrategy", map[string]any{})
	}
}
