package kinds

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// addRolloutDefaults gives StatefulSets and DaemonSets the strategy that a cluster would give them.
// `kubectl rollout status` refuses one that states none.
func addRolloutDefaults(gvk schema.GroupVersionKind, root *props) {
	spec := root.Properties["spec"]
	strategy := spec.Properties["updateStrategy"]
	name, ok := strategy.Properties["type"]
	if !ok || gvk.GroupVersion() != appsv1.SchemeGroupVersion {
		return
	}
	name.Default = &apiextensionsv1.JSON{Raw: []byte(`"RollingUpdate"`)}
	strategy.Default = &apiextensionsv1.JSON{Raw: []byte(`{"type":"RollingUpdate"}`)}
	strategy.Properties["type"] = name
	spec.Properties["updateStrategy"] = strategy
}

// scalable lists the built-in kinds whose replicas a cluster gives a default of 1.
var scalable = []string{"Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps", "ReplicationController"}

var oneReplica = &apiextensionsv1.JSON{Raw: []byte("1")}

// setReplicasDefault may take nil. kcp prints a built-in kind as a cluster does, whatever columns its CRD has, and
// shows replicas that are left out as 0, as in 4/0. A default is the one way to change that.
func setReplicasDefault(kind schema.GroupKind, root *props, value *apiextensionsv1.JSON) {
	if replicas, ok := root.Properties["spec"].Properties["replicas"]; ok && slices.Contains(scalable, kind.String()) {
		replicas.Default = value
		root.Properties["spec"].Properties["replicas"] = replicas
	}
}
