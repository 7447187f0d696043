package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/parts"
	"syncset.dev/syncset/inventory"
)

var bundleKind = v1alpha1.GroupVersion.WithKind("Bundle")

// shelf reads the content of Bundles: from the parts among the files, and the rest from below.
type shelf struct {
	given map[client.ObjectKey]*corev1.Secret
	below func(name string, content v1alpha1.BundleContent) (bundle.Packed, error)
	// stored has the releases that came from below alone, which the hub's states before and after share.
	stored *memo[string, *bundle.Release]
}

func (h *hub) shelf(ctx context.Context) shelf {
	read := func(name string, content v1alpha1.BundleContent) (bundle.Packed, error) {
		return parts.Store{Client: h.Client}.Read(ctx, name, content)
	}
	return shelf{below: read, stored: &memo[string, *bundle.Release]{}}
}

// emptyShelf is that of files alone.
func emptyShelf() shelf {
	read := func(name string, content v1alpha1.BundleContent) (bundle.Packed, error) {
		key := client.ObjectKeyFromObject(parts.Secret(name, content.Parts[0], nil))
		return bundle.Packed{}, problem.New(bundle.ReasonCorrupt, "the files lack Secret %s, a part of Bundle %s", key, name).
			WithHint("give all that `syncset apply -o yaml` prints")
	}
	return shelf{below: read, stored: &memo[string, *bundle.Release]{}}
}

// take moves the parts from the files to the shelf. They are no sources, and too many to send to the hub as dry runs.
func (s shelf) take(files Files) (shelf, Files) {
	s.given = map[client.ObjectKey]*corev1.Secret{}
	part, all := parts.Secret("", "", nil), files.Objects
	files.Objects = nil
	for _, obj := range all {
		secret := &corev1.Secret{}
		if obj.GroupVersionKind() == part.GroupVersionKind() && obj.Object["type"] == string(part.Type) {
			_ = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, secret) // a malformed one does not match its digest
			s.given[client.ObjectKey{Namespace: cmp.Or(obj.GetNamespace(), files.Namespace), Name: obj.GetName()}] = secret
		} else {
			files.Objects = append(files.Objects, obj)
		}
	}
	return s, files
}

func (s shelf) release(obj *v1alpha1.Bundle) (*bundle.Release, error) {
	packed, lacking := bundle.Packed{BundleContent: obj.Spec.BundleContent, Data: map[string][]byte{}}, v1alpha1.BundleContent{}
	for _, digest := range packed.Parts {
		key := client.ObjectKeyFromObject(parts.Secret(obj.Name, digest, nil))
		secret, given := s.given[key]
		if !given {
			lacking.Parts = append(lacking.Parts, digest)
			continue
		}
		for _, data := range secret.Data {
			if bundle.Digest(data) == digest {
				packed.Data[digest] = data
			}
		}
		if packed.Data[digest] == nil {
			return nil, bundle.Corrupt(obj.Name, "its part, Secret %s, does not match its digest", key).WithHint("print it again with `syncset apply -o yaml`")
		}
	}
	unpack := func() (*bundle.Release, error) {
		if len(lacking.Parts) > 0 {
			rest, err := s.below(obj.Name, lacking)
			if err != nil {
				return nil, err
			}
			maps.Copy(packed.Data, rest.Data)
		}
		return bundle.Unpack(obj.Name, packed)
	}
	if len(packed.Data) > 0 {
		return unpack()
	}
	return s.stored.get(fmt.Sprint(obj.Name, packed.Digest, packed.Parts), unpack)
}

// release returns the content of one of the snapshot's Bundles. Those that nothing names are never read.
func (s *snapshot) release(name string) (*bundle.Release, error) {
	return s.releases.get(name, func() (*bundle.Release, error) {
		all, err := listOurs[v1alpha1.Bundle](s.list, bundleKind.Kind)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(all, func(obj *v1alpha1.Bundle) bool { return obj.Name == name && obj.DeletionTimestamp == nil })
		if i < 0 {
			return nil, bundle.Missing(name)
		}
		return s.shelf.release(all[i])
	})
}

// unusedBundles warns of those among the documents that no SyncSet names.
func (s *snapshot) unusedBundles(documents []*document) (warnings []string) {
	for _, d := range documents {
		names := func(set *plan.Set) bool { return plan.NamesBundle(set.SyncSet, d.GetName()) }
		if d.GroupVersionKind() == bundleKind && !slices.ContainsFunc(s.Sets, names) {
			warnings = append(warnings, fmt.Sprintf("no SyncSet names Bundle %s, so none of it goes anywhere", d.GetName()))
		}
	}
	return warnings
}

// holderOf returns the object on the hub that is a source, or has it as data.
func holderOf(source inventory.Source) inventory.ID {
	if source.Bundle != "" {
		return ours(bundleKind.Kind, source.Bundle)
	}
	return source.ID
}
