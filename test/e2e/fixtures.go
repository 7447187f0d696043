package e2e

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a kind of object.
type Kind struct {
	APIVersion    string `json:"apiVersion"`
	Kind          string `json:"kind"`
	ClusterScoped bool   `json:"-"`
}

// The kinds that specs often need.
var (
	Claims          = Kind{APIVersion: "v1", Kind: "PersistentVolumeClaim"}
	ClusterRoles    = Kind{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", ClusterScoped: true}
	ConfigMaps      = Kind{APIVersion: "v1", Kind: "ConfigMap"}
	CRDs            = Kind{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", ClusterScoped: true}
	Deployments     = Kind{APIVersion: "apps/v1", Kind: "Deployment"}
	Events          = Kind{APIVersion: "v1", Kind: "Event"}
	Jobs            = Kind{APIVersion: "batch/v1", Kind: "Job"}
	Leases          = Kind{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"}
	Namespaces      = Kind{APIVersion: "v1", Kind: "Namespace", ClusterScoped: true}
	RoleBindings    = Kind{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "RoleBinding"}
	Secrets         = Kind{APIVersion: "v1", Kind: "Secret"}
	ServiceAccounts = Kind{APIVersion: "v1", Kind: "ServiceAccount"}
	Services        = Kind{APIVersion: "v1", Kind: "Service"}

	Bundles      = Kind{APIVersion: "syncset.dev/v1alpha1", Kind: "Bundle", ClusterScoped: true}
	Inventories  = Kind{APIVersion: "syncset.dev/v1alpha1", Kind: "Inventory", ClusterScoped: true}
	SyncChoices  = Kind{APIVersion: "syncset.dev/v1alpha1", Kind: "SyncChoice", ClusterScoped: true}
	SyncRollouts = Kind{APIVersion: "syncset.dev/v1alpha1", Kind: "SyncRollout", ClusterScoped: true}
	SyncSets     = Kind{APIVersion: "syncset.dev/v1alpha1", Kind: "SyncSet", ClusterScoped: true}
	SyncTargets  = Kind{APIVersion: "syncset.dev/v1alpha1", Kind: "SyncTarget", ClusterScoped: true}
	SyncViews    = Kind{APIVersion: "syncset.dev/v1alpha1", Kind: "SyncView", ClusterScoped: true}
)

const systemNamespace = "syncset-system"

// CustomKind returns a namespaced kind in a group of the spec's own. No API serves it until its
// CRD is applied there.
func CustomKind(name string) Kind {
	kind := Kind{APIVersion: ns + ".example.com/v1", Kind: name}
	customKinds = append(customKinds, kind)
	return kind
}

func (k Kind) gvk() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(k.APIVersion, k.Kind)
}

// New returns an empty object of the kind, in the spec's namespace if it needs one.
func (k Kind) New(name string) *Object {
	obj := &Object{}
	obj.SetGroupVersionKind(k.gvk())
	obj.SetName(name)
	if !k.ClusterScoped {
		obj.SetNamespace(ns)
	}
	return obj
}

// CRD defines a custom kind that takes any spec and status, and has a status subresource.
func (k Kind) CRD() *Object {
	gvk, plural, scope := k.gvk(), strings.ToLower(k.Kind)+"s", "Namespaced"
	if k.ClusterScoped {
		scope = "Cluster"
	}
	return CRDs.New(plural+"."+gvk.Group).With("spec", YAML(fmt.Sprintf(`
		group: %s
		scope: %s
		names: {kind: %s, plural: %s}
		versions:
		- name: %s
		  served: true
		  storage: true
		  subresources: {status: {}}
		  schema:
		    openAPIV3Schema:
		      type: object
		      properties:
		        spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
		        status: {type: object, x-kubernetes-preserve-unknown-fields: true}`,
		gvk.Group, scope, gvk.Kind, plural, gvk.Version)))
}

// ConfigMap takes its data as keys and values in turn.
func ConfigMap(name string, data ...string) *Object {
	obj := ConfigMaps.New(name)
	for pair := range slices.Chunk(data, 2) {
		obj = obj.With("data["+pair[0]+"]", pair[1])
	}
	return obj
}

// Secret takes its data as keys and plain values in turn.
func Secret(name string, data ...string) *Object {
	obj := Secrets.New(name)
	for pair := range slices.Chunk(data, 2) {
		obj = obj.With("data["+pair[0]+"]", []byte(pair[1]))
	}
	return obj
}

// Image is the path of the first container's image in a Deployment or a Job.
const Image = "spec.template.spec.containers[0].image"

// Deployment runs the image app:1 in a container named app.
func Deployment(name string, replicas int) *Object {
	return Deployments.New(name).With("spec", YAML(fmt.Sprintf(`
		replicas: %d
		selector: {matchLabels: {app: %[2]s}}
		template:
		  metadata: {labels: {app: %[2]s}}
		  spec: {containers: [{name: app, image: "app:1"}]}`, replicas, name)))
}

// Job runs an image once, and does not try again.
func Job(name, image string) *Object {
	return Jobs.New(name).With("spec", YAML(`
		backoffLimit: 0
		template: {spec: {restartPolicy: Never, containers: [{name: app}]}}`)).With(Image, image)
}

// SyncSet selects the kinds in the spec's namespace, and places them on every target.
func SyncSet(name string, kinds ...Kind) *Object {
	return SyncSets.New(name).With("spec", YAML(`
		source: {namespaces: [$ns]}
		placements: [{name: all, targetSelector: {}}]`)).With("spec.resources", kinds)
}

// Placement selects the targets that [Hub.Register] gave these names.
func Placement(name string, targets ...string) any {
	return YAML(fmt.Sprintf(`{name: %s, targetSelector: {matchExpressions: [{key: region, operator: In, values: [%s]}]}}`,
		name, strings.Join(targets, ", ")))
}

// SyncTarget has the label region=<name>, and reads the [KubeconfigSecret] of the same name.
func SyncTarget(name string) *Object {
	return SyncTargets.New(name).Labelled("region", name).
		With("spec.kubeconfig.secretRef", map[string]string{"namespace": systemNamespace, "name": name})
}

// KubeconfigSecret holds the kubeconfig of the [SyncTarget] of the same name.
func KubeconfigSecret(name, kubeconfig string) *Object {
	return Secret(name, "kubeconfig", kubeconfig).In(systemNamespace)
}

// Inventory names a target's Inventory.
func Inventory(target string) *Object { return Inventories.New(target) }

// Claim asks for a volume, and stays Pending.
func Claim(name string) *Object {
	return Claims.New(name).With("spec", YAML(`{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`))
}
