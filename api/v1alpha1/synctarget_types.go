package v1alpha1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SyncTarget registers a cluster, or a kcp workspace, that SyncSets can place objects on.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=stgt,categories=syncset-all
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name of a SyncTarget may have at most 63 characters"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.kubernetesVersion`
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.status.clusterID`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type SyncTarget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says how to reach the target and how to treat it.
	Spec SyncTargetSpec `json:"spec"`
	// Status says whether the target answers, and who it is.
	// +optional
	Status SyncTargetStatus `json:"status,omitzero"`
}

// SyncTargetSpec says how to reach a target and how to treat it.
//
// +kubebuilder:validation:XValidation:rule="has(self.kubeconfig) != has(self.agent)",message="give either kubeconfig or agent: {}"
type SyncTargetSpec struct {
	// Kubeconfig holds the target's address and credentials.
	// +optional
	Kubeconfig Kubeconfig `json:"kubeconfig,omitzero"`
	// Agent says that the target is reached through an agent that dials the controller, in place of a kubeconfig.
	// +optional
	Agent *Agent `json:"agent,omitempty"`
	// Namespaces are the only ones that are read and written on the target, so that a RoleBinding in each is enough.
	// Any other entry is held. The default is the whole cluster.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +listType=set
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`
	// Unschedulable cordons the target: it takes nothing new, and keeps updating what it has.
	// +optional
	Unschedulable bool `json:"unschedulable,omitempty"`
	// EvictAfter drains the target from then on. Each group leaves once it is healthy elsewhere.
	// +optional
	EvictAfter *metav1.Time `json:"evictAfter,omitempty"`
	// Windows are the times in which the target takes changes and prunes. The default is always. Drift is repaired at any time.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Windows []Window `json:"windows,omitempty"`
	// Suspend stops all writes to the target. Health is still reported.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
	// DeletionPolicy says what becomes of the copies when this SyncTarget is deleted.
	// +kubebuilder:default=Orphan
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// Git mirrors the target's inventory, or applies only what was merged. No SyncSet can go around it.
	// +optional
	Git *Git `json:"git,omitempty"`
	// Mounts lists who may mount this cluster as a workspace.
	// +kubebuilder:validation:MaxItems=1024
	// +listType=map
	// +listMapKey=workspace
	// +optional
	Mounts []MountGrant `json:"mounts,omitempty"`
}

// Agent has no settings. What verifies a target's agent is in the Secret that AgentSecret names.
type Agent struct{}

// LabelAgentKey is on each AgentSecret, so that one watch finds them all.
const LabelAgentKey = "syncset.dev/agent-key"

// AgentSecret names the Secret, in SystemNamespace, that verifies a target's agent.
func AgentSecret(target string) SecretRef {
	return SecretRef{Namespace: SystemNamespace, Name: "syncset-agent-key-" + target}
}

// AgentStatus is what is known of a target's agent.
type AgentStatus struct {
	// Awaited is true until the target has first answered through an agent. That time does not count for failoverAfter.
	// +optional
	Awaited bool `json:"awaited,omitempty"`
	// Version is that of the agent which last connected.
	// +optional
	Version string `json:"version,omitempty"`
	// LastSeen is set while the agent is away, if a controller saw it go.
	// +optional
	LastSeen *metav1.Time `json:"lastSeen,omitempty"`
}

// MountGrant lets one workspace mount a cluster.
type MountGrant struct {
	// Workspace is the consumer's path, such as root:consumers:alice, or its logical cluster name.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(:[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Workspace string `json:"workspace"`
}

// Kubeconfig says where a kubeconfig is kept.
type Kubeconfig struct {
	// SecretRef names a Secret on the hub. Changes to it take effect at once.
	SecretRef KubeconfigSecretRef `json:"secretRef"`
}

// KubeconfigSecretRef names one key of a Secret on the hub.
type KubeconfigSecretRef struct {
	SecretRef `json:",inline"`
	// Key is the Secret's key that holds the kubeconfig.
	// +kubebuilder:default=kubeconfig
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Key string `json:"key,omitempty"`
}

// SecretRef names a Secret on the hub.
type SecretRef struct {
	// Namespace of the Secret.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
	// Name of the Secret.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
}

// SyncTargetStatus says whether a target answers, and who it is.
type SyncTargetStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds Ready, which is true while the target answers its probe.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Hints says what to do about a condition, by its type. The condition's message ends in the same words.
	// +optional
	Hints map[string]string `json:"hints,omitempty"`
	// ClusterID is the UID of the cluster's kube-system namespace, or a workspace's logical
	// cluster name. It is pinned on first contact: nothing is written while another cluster answers.
	// If kube-system could not be read then, it is the UID of the first of spec.namespaces that could.
	// +optional
	ClusterID string `json:"clusterID,omitempty"`
	// NamespaceUIDs has the UIDs of spec.namespaces, and that of kube-system if it is known. The cluster is the same while one of them matches.
	// +optional
	NamespaceUIDs map[string]string `json:"namespaceUIDs,omitempty"`
	// HubID is the id with which the controller marks its copies. A hub that is restored elsewhere takes them back with it as --hub-id.
	// +optional
	HubID string `json:"hubID,omitempty"`
	// KubernetesVersion is the version that the target reports.
	// +optional
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// Agent is set for a target that has one.
	// +optional
	Agent *AgentStatus `json:"agent,omitempty"`
}

// ExactClusterID returns the ID that an administrator would find, if it is known. Any other depends on the rights with which it was pinned.
func (s *SyncTargetStatus) ExactClusterID() string {
	if isWorkspace := !strings.Contains(s.ClusterID, "-"); isWorkspace || len(s.NamespaceUIDs) == 0 { // a UID has dashes
		return s.ClusterID
	}
	return s.NamespaceUIDs[metav1.NamespaceSystem]
}

// SyncTargetList is a list of SyncTargets.
//
// +kubebuilder:object:root=true
type SyncTargetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SyncTarget `json:"items"`
}
