package render

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// clusterManagers are the field managers that are known not to speak for an author. A manager is named after
// its program, so this list cannot be complete. What the API server allocates or admits has no manager at all.
var clusterManagers = sets.New(
	"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "cloud-controller-manager",
	"kcp", "k3s", "k0s", "kubelite", "microshift", "csi-provisioner", "cainjector", "cert-manager-cainjector",
	"service-ca-operator", "openshift-controller-manager",
	"openshift.io/image-registry-pull-secrets_service-account-controller",
)

// unrecorded is the API server's name for whoever wrote an object that had no managedFields.
const unrecorded = "before-first-apply"

// tools matches the managers that write only what a person asks for. Mozilla is any console in a browser.
var tools = regexp.MustCompile(`^(kubectl.*|oc|helm.*|argocd.*|Terraform|HashiCorp|Mozilla)$`)

// creatorFields names, for each kind that controllers complete, a field that its creator owns and they do not.
var creatorFields = map[string]path{
	claimKind:      {"spec", "accessModes"},
	volumeKind:     {"spec", "accessModes"},
	mutatingKind:   {"webhooks", eachItem, "sideEffects"},
	validatingKind: {"webhooks", eachItem, "sideEffects"},
	crdKind:        {"spec", "group"},
	apiServiceKind: {"spec", "groupPriorityMinimum"},
}

// writer is an entry of managedFields.
type writer struct {
	name, subresource string
	// apiVersion is the one whose names fields has.
	apiVersion string
	// applied says that fields has exactly what was sent. An update also owns the defaults that it brought about.
	applied bool
	fields  fieldSet
}

type writers []writer

func writersOf(object map[string]any) (all writers) {
	entries, _ := metadataOf(object)["managedFields"].([]any)
	for _, entry := range entries {
		entry, _ := entry.(map[string]any)
		w := writer{applied: entry["operation"] == "Apply"}
		w.name, _ = entry["manager"].(string)
		w.apiVersion, _ = entry["apiVersion"].(string)
		w.subresource, _ = entry["subresource"].(string)
		if w.fields, _ = entry["fieldsV1"].(map[string]any); w.fields != nil {
			all = append(all, w)
		}
	}
	return all
}

// SpeaksForAuthor reports whether a field manager is neither the cluster's nor ours.
func SpeaksForAuthor(manager string) bool {
	return !clusterManagers.Has(manager) && manager != "syncset"
}

func (w writer) ofCluster() bool { return clusterManagers.Has(w.name) }

// deliberate reports whether the writer surely did what a person asked for.
func (w writer) deliberate() bool { return !w.ofCluster() && (w.applied || tools.MatchString(w.name)) }

func (w writer) owns(at path) bool { return w.fields.has(placeOf(at)) }

// spec is empty also for the owner of a spec that its schema makes atomic.
func (w writer) spec() fieldSet {
	spec, _ := w.fields["f:spec"].(map[string]any)
	return spec
}

func (ws writers) of(at place) writers {
	return slices.DeleteFunc(slices.Clone(ws), func(w writer) bool { return !w.fields.has(at) })
}

func (ws writers) some(is func(writer) bool) bool { return slices.ContainsFunc(ws, is) }

// only is false if there is no writer.
func (ws writers) only(is func(writer) bool) bool {
	return len(ws) > 0 && !ws.some(func(w writer) bool { return !is(w) })
}

// created reports whether the manager of that name made the object, or has written all of it since.
func (ws writers) created(name, kind string) bool {
	field, known := creatorFields[kind]
	return known && ws.some(func(w writer) bool { return w.name == name && w.owns(field) })
}
