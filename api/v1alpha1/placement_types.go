package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Placement selects targets for a SyncSet's sources.
type Placement struct {
	// Name tells this placement from the SyncSet's others.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// TargetSelector selects SyncTargets by their labels. {} is every target.
	TargetSelector metav1.LabelSelector `json:"targetSelector"`
}
