// Package v1alpha1 holds the kinds of the syncset.dev API group.
//
// +kubebuilder:object:generate=true
// +groupName=syncset.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: "syncset.dev", Version: "v1alpha1"}

// AddToScheme registers these kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&SyncSet{}, &SyncSetList{},
		&SyncTarget{}, &SyncTargetList{},
		&Bundle{}, &BundleList{},
		&Inventory{}, &InventoryList{},
		&SyncView{}, &SyncViewList{},
		&SyncChoice{}, &SyncChoiceList{},
		&SyncRollout{}, &SyncRolloutList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
