package render

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/inventory"
)

const (
	configMapKind = "ConfigMap"
	secretKind    = "Secret"
)

// reference is where a name of some core kind stands. Its path passes through lists.
type reference struct{ kind, path string }

var containerReferences = []reference{
	{configMapKind, "env.valueFrom.configMapKeyRef.name"},
	{secretKind, "env.valueFrom.secretKeyRef.name"},
	{configMapKind, "envFrom.configMapRef.name"},
	{secretKind, "envFrom.secretRef.name"},
}

// volumeReferences are those whose content a container sees.
var volumeReferences = []reference{
	{configMapKind, "volumes.configMap.name"},
	{secretKind, "volumes.secret.secretName"},
	{configMapKind, "volumes.projected.sources.configMap.name"},
	{secretKind, "volumes.projected.sources.secret.name"},
}

var podReferences = slices.Concat(volumeReferences, []reference{
	{"ServiceAccount", "serviceAccountName"},
	{"ServiceAccount", "serviceAccount"},
	{secretKind, "imagePullSecrets.name"},
	{"PersistentVolumeClaim", "volumes.persistentVolumeClaim.claimName"},
	{secretKind, "volumes.csi.nodePublishSecretRef.name"},
	{secretKind, "volumes.azureFile.secretName"},
	{secretKind, "volumes.cephfs.secretRef.name"},
	{secretKind, "volumes.cinder.secretRef.name"},
	{secretKind, "volumes.flexVolume.secretRef.name"},
	{secretKind, "volumes.iscsi.secretRef.name"},
	{secretKind, "volumes.rbd.secretRef.name"},
	{secretKind, "volumes.scaleIO.secretRef.name"},
	{secretKind, "volumes.storageos.secretRef.name"},
})

var kindReferences = map[string][]reference{
	"Ingress.networking.k8s.io": {{secretKind, "spec.tls.secretName"}},
	"ServiceAccount":            {{secretKind, "imagePullSecrets.name"}},
}

// Mountable reports whether a Pod can refer to objects of a kind.
func Mountable(kind schema.GroupKind) bool {
	return kind.Group == "" && slices.ContainsFunc(podReferences, func(r reference) bool { return r.kind == kind.Kind })
}

// References returns, in order, what an object needs in its own namespace. A pod template is known by
// its containers, so it is found in custom kinds too.
func References(obj *unstructured.Unstructured) []inventory.ID {
	namespace := obj.GetNamespace()
	if namespace == "" {
		return nil
	}
	var ids []inventory.ID
	collect := func(from any, references []reference) {
		for _, r := range references {
			visit(from, strings.Split(r.path, "."), func(name string) {
				ids = append(ids, inventory.ID{Kind: r.kind, Namespace: namespace, Name: name})
			})
		}
	}
	collect(obj.Object, kindReferences[kindOf(obj)])
	for _, pod := range Pods(map[string]any{"spec": obj.Object["spec"], "template": obj.Object["template"]}) {
		if _, whole := pod.Spec["containers"].([]any); !whole {
			continue
		}
		collect(pod.Spec, podReferences)
		for _, list := range containerLists {
			collect(pod.Spec[list], containerReferences)
		}
	}
	slices.SortFunc(ids, inventory.ID.Compare)
	return slices.DeleteFunc(slices.Compact(ids), needless)
}

// needless reports whether a reference names nothing, or what every namespace has.
func needless(id inventory.ID) bool {
	return id.Name == "" || slices.Contains(builtIns, builtIn{kind: id.Kind, name: id.Name})
}

func visit[T any](value any, path []string, found func(T)) {
	if leaf, ok := value.(T); ok && len(path) == 0 {
		found(leaf)
	}
	switch node := value.(type) {
	case map[string]any:
		if len(path) > 0 {
			visit(node[path[0]], path[1:], found)
		}
	case []any:
		for _, item := range node {
			visit(item, path, found)
		}
	}
}
