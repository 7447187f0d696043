// Package ship turns manifests into the revisions of a Bundle, and gives the Bundle a SyncSet.
package ship

import (
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"syncset.dev/syncset/internal/cli/manifest"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

var (
	limit = manifest.Limit{Objects: bundle.MaxObjects, Bytes: bundle.MaxSize, Hint: "a Bundle holds no more, so split it, and order the pieces with dependsOn"}

	serverMetadata = []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
		"managedFields", "selfLink", "ownerReferences",
	}
	serverAnnotations = []string{corev1.LastAppliedConfigAnnotation, "kcp.io/cluster"}
)

// Input is the manifests of a release.
type Input struct {
	// LeftOut names the hooks that never travel.
	LeftOut []string
	// HasSecrets is true if one of the others is a Secret.
	HasSecrets bool

	objects []manifest.Object
	// clusterScoped has the kinds without namespaces that its own CRDs define.
	clusterScoped sets.Set[schema.GroupKind]
}

// Read refuses each path that has no objects. What wrote it has probably failed, and the rest would pass for the whole release.
func Read(paths []string, stdin io.Reader) (*Input, error) {
	in := &Input{clusterScoped: sets.New[schema.GroupKind]()}
	reader := manifest.Reader{Stdin: stdin, Limit: &limit}
	for _, path := range paths {
		before := len(in.objects) + len(in.LeftOut)
		if err := reader.Each(path, in.add); err != nil {
			return nil, err
		}
		if len(in.objects)+len(in.LeftOut) == before {
			return nil, fmt.Errorf("%s:1: there are no objects; check what wrote it, or delete the SyncSet to remove a release", manifest.NameOf(path))
		}
	}
	if len(in.objects) == 0 {
		return nil, fmt.Errorf("%s:1: there are only test, delete and rollback hooks, which are left out; check what wrote it", manifest.NameOf(paths[0]))
	}
	return in, nil
}

func (in *Input) add(obj manifest.Object) error {
	if err := obj.Check(&manifest.Schema{}, false); err != nil { // a hook would be overlooked among annotations that are no text
		return err
	}
	hook, err := bundle.HookOf(obj.Unstructured)
	if err != nil {
		return fmt.Errorf("%s: %w", obj.At("metadata.annotations.helm.sh/hook"), err)
	}
	if hook.LeftOut() {
		in.LeftOut = append(in.LeftOut, obj.GetKind()+" "+obj.GetName()+obj.GetGenerateName())
		return nil
	}
	if err := checkIdentity(obj); err != nil {
		return err
	}
	switch obj.GroupVersionKind().GroupKind() {
	case schema.GroupKind{Kind: "Secret"}:
		in.HasSecrets = true
	case kube.CRDKind.GroupKind():
		switch scope, _, _ := unstructured.NestedString(obj.Object, "spec", "scope"); apiextensionsv1.ResourceScope(scope) {
		case apiextensionsv1.ClusterScoped:
			in.clusterScoped.Insert(bundle.DefinedBy(obj.Unstructured))
		case apiextensionsv1.NamespaceScoped:
		default:
			return fmt.Errorf("%s: the CRD has no valid spec.scope; write Namespaced or Cluster", obj.At("spec.scope"))
		}
	}
	dropServerFields(obj.Unstructured)
	in.objects = append(in.objects, manifest.Object{Unstructured: obj.Unstructured, File: obj.File, Line: obj.Line}) // without its syntax tree
	return nil
}

// checkIdentity refuses what no server could have. Only a target knows whether the rest is valid.
func checkIdentity(obj manifest.Object) error {
	gvk := obj.GroupVersionKind()
	switch {
	case len(validation.IsDNS1035Label(gvk.Version)) > 0, gvk.Group != "" && len(validation.IsDNS1123Subdomain(gvk.Group)) > 0:
		return fmt.Errorf("%s: apiVersion is malformed; write it as in v1 or apps/v1, in plain lower-case letters", obj.At("apiVersion"))
	case len(validation.IsDNS1035Label(strings.ToLower(gvk.Kind))) > 0:
		return fmt.Errorf("%s: kind is malformed; retype it in plain letters, as `kubectl api-resources` has it", obj.At("kind"))
	case obj.GetName() == "" && obj.GetGenerateName() != "":
		return fmt.Errorf("%s: the %s has only a generateName, and a copy is found by its name; give it a name", obj.At("metadata.generateName"), gvk.Kind)
	case obj.GetName() == "":
		return fmt.Errorf("%s: the %s has no metadata.name; add one, and check the indentation", obj.At("metadata"), gvk.Kind)
	case len(content.IsPathSegmentName(obj.GetName())) > 0:
		return fmt.Errorf("%s: this cannot be a name; leave out / and %%", obj.At("metadata.name"))
	case slices.Contains([]string{"", "apps", "batch"}, gvk.Group) && len(validation.IsDNS1123Subdomain(obj.GetName())) > 0:
		return fmt.Errorf("%s: this cannot name a %s; use at most 253 lower-case letters, digits, hyphens and dots", obj.At("metadata.name"), gvk.Kind)
	case obj.GetNamespace() != "" && len(validation.IsDNS1123Label(obj.GetNamespace())) > 0:
		return fmt.Errorf("%s: this cannot be a namespace; use at most 63 lower-case letters, digits and hyphens", obj.At("metadata.namespace"))
	}
	return nil
}

// dropServerFields lets an export have the digest of the manifest that it came from.
func dropServerFields(obj *unstructured.Unstructured) {
	delete(obj.Object, "status")
	metadata, _ := obj.Object["metadata"].(map[string]any)
	for _, field := range serverMetadata {
		delete(metadata, field)
	}
	for _, key := range serverAnnotations {
		unstructured.RemoveNestedField(metadata, "annotations", key)
	}
	for _, field := range []string{"labels", "annotations"} {
		if entries, _ := metadata[field].(map[string]any); len(entries) == 0 {
			delete(metadata, field)
		}
	}
}

// Content is what a revision is made of.
type Content struct {
	bundle.Packed
	// Namespace is the one for objects that name none.
	Namespace string
}

// Pack gives a namespace to the objects that lack one, and says how many did. A kind that is not known is taken
// to have namespaces, which each target corrects.
func (in *Input) Pack(namespace string) (_ Content, filled int, err error) {
	objects, seen := make([]*unstructured.Unstructured, len(in.objects)), map[inventory.ID]manifest.Object{}
	for i, obj := range in.objects {
		if kind := obj.GroupVersionKind().GroupKind(); plan.ClusterScoped(kind) || in.clusterScoped.Has(kind) {
			obj.SetNamespace("")
		} else if obj.GetNamespace() == "" {
			obj.SetNamespace(namespace)
			filled++
		}
		id := inventory.IDOf(obj.Unstructured)
		if first, ok := seen[id]; ok {
			return Content{}, 0, fmt.Errorf("%s: %s is also at %s; remove one", obj.Position(), id, first.Position())
		}
		objects[i], seen[id] = obj.Unstructured, obj
	}
	packed, err := bundle.Pack(objects)
	return Content{packed, namespace}, filled, err
}
