package render

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
)

// hubManagers are the field managers that do not speak for a user. What the API server allocates
// or an admission plugin injects has no manager at all.
var hubManagers = sets.New(
	"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "cloud-controller-manager",
	"kcp", "k3s", "csi-provisioner", "cainjector", "cert-manager-cainjector", "service-ca-operator",
	"openshift-controller-manager", "openshift.io/image-registry-pull-secrets_service-account-controller",
	// The API server's name for whoever wrote an object that had no managedFields.
	"before-first-apply",
)

// ownership is the part of the users' managedFields that lies at one place in an object.
// It needs no schema, which a hub does not have for every kind.
type ownership struct {
	// whole says that the user wrote this place and all below it.
	whole bool
	sets  []map[string]any
}

func writtenByUser(source *unstructured.Unstructured) ownership {
	entries, _ := metadataOf(source.Object)["managedFields"].([]any)
	if len(entries) == 0 {
		// Nothing is allocated in a file, which has no UID, or in a workspace.
		_, inWorkspace := source.GetAnnotations()[kcpDomain+"/cluster"]
		return ownership{whole: source.GetUID() == "" || inWorkspace}
	}
	var result ownership
	for _, entry := range entries {
		entry, _ := entry.(map[string]any)
		manager, _ := entry["manager"].(string)
		if set, ok := entry["fieldsV1"].(map[string]any); ok && !hubManagers.Has(manager) {
			result.sets = append(result.sets, set)
		}
	}
	return result
}

// some reports whether a user wrote this place or something below it.
func (o ownership) some() bool { return o.whole || len(o.sets) > 0 }

func (o ownership) field(name string) ownership {
	result := ownership{whole: o.whole}
	for _, set := range o.sets {
		if child, ok := set["f:"+name].(map[string]any); ok {
			result.sets = append(result.sets, child)
		}
	}
	return result
}

func (o ownership) item(item any) ownership {
	result := ownership{whole: o.whole}
	for _, set := range o.sets {
		// An atomic list is owned in one piece, without a record for each item.
		result.whole = result.whole || len(set) == 0
		for key, child := range set {
			if child, ok := child.(map[string]any); ok && identifies(key, item) {
				result.sets = append(result.sets, child)
			}
		}
	}
	return result
}

// identifies reports whether a key such as k:{"port":80,"protocol":"TCP"} stands for the item.
// A key includes the defaults of its schema, which the item may lack.
func identifies(key string, item any) bool {
	var want map[string]any
	if text, ok := strings.CutPrefix(key, "k:"); !ok || json.Unmarshal([]byte(text), &want) != nil {
		return false
	}
	fields, _ := item.(map[string]any)
	for name, value := range want {
		if got, found := fields[name]; found && !reflect.DeepEqual(got, value) {
			return false
		}
	}
	return true
}
