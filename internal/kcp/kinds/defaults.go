package kinds

import (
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
