package apply

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/inventory"
)

func TestStage(t *testing.T) {
	for want, kinds := range [][]string{
		StageDefinitions: {"Namespace", "CustomResourceDefinition.apiextensions.k8s.io", "StorageClass.storage.k8s.io", "GatewayClass.gateway.networking.k8s.io"},
		StageObjects:     {"ConfigMap", "Deployment.apps", "Namespace.example.com"},
		StageAdmission: {
			"MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io",
			"APIService.apiregistration.k8s.io",
		},
	} {
		for _, name := range kinds {
			kind := schema.ParseGroupKind(name)
			expect(t, name, Stage(inventory.ID{Group: kind.Group, Kind: kind.Kind}), want)
		}
	}
}
