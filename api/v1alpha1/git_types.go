package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AnnotationFetch, on a SyncTarget, asks for a fetch now. Any new value does.
const AnnotationFetch = "syncset.dev/fetch"

// ConditionGitReady is on a SyncTarget that has git, and on its Inventory.
const ConditionGitReady = "GitReady"

// Git says where a target's inventory is kept in git.
type Git struct {
	// URL of the repository: https://, ssh://, or file:// for trying it out. Credentials go in the Secret.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(https?|ssh|file)://\S+$`
	// +kubebuilder:validation:XValidation:rule="!self.matches('^https?://[^/]*@') && !self.matches('^ssh://[^/@]*:[^/]*@')",message="the URL holds credentials; put them in the Secret of secretRef"
	URL string `json:"url"`
	// Branch is the one that is mirrored to, or that holds what is approved.
	// +kubebuilder:default=main
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Branch string `json:"branch,omitempty"`
	// Path is the target's directory in the repository. The default is the target's name.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('/') && !self.matches('(^|/)[.][.](/|$)')",message="the path leaves the repository; make it relative, without .."
	// +optional
	Path string `json:"path,omitempty"`
	// Mode is Review, which applies only what is on the branch, or Mirror, which gates nothing.
	// +kubebuilder:default=Review
	// +optional
	Mode GitMode `json:"mode,omitempty"`
	// ProposalBranch names the branch that changes are proposed on. {target} and {syncset} stand for
	// their names, so the latter splits a review by SyncSet, and a fixed name joins those of several targets.
	// +kubebuilder:default="syncset/{target}"
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	// +optional
	ProposalBranch string `json:"proposalBranch,omitempty"`
	// Interval is the time between fetches.
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('100ms')",message="the interval must be at least 100ms"
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`
	// SecretRef names a Secret with username and password, or bearerToken, and perhaps ca.crt, for
	// HTTPS; or with identity and known_hosts for SSH.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

// GitMode says whether git gates what is applied.
// +kubebuilder:validation:Enum=Review;Mirror
type GitMode string

// The values of GitMode.
const (
	GitReview GitMode = "Review"
	GitMirror GitMode = "Mirror"
)

// GitStatus says where a target's inventory stands in git.
type GitStatus struct {
	// Location is the mode, repository, branch and path that the rest is about.
	// +optional
	Location string `json:"location,omitempty"`
	// Approved is the branch's commit that was last read.
	// +optional
	Approved string `json:"approved,omitempty"`
	// Since is the commit after which a removed file deletes its copy. It starts where Review first finds the
	// directory, or at a force-push, and follows the branch while no removal is outstanding.
	// +optional
	Since string `json:"since,omitempty"`
	// Rewritten is true from a force-push until the next commit, which accepts it.
	// +optional
	Rewritten bool `json:"rewritten,omitempty"`
	// Proposals await their review.
	// +listType=map
	// +listMapKey=branch
	// +optional
	Proposals []Proposal `json:"proposals,omitempty"`
}

// Proposal is a branch that awaits its review.
type Proposal struct {
	// Branch is its name.
	Branch string `json:"branch"`
	// Commit is its tip.
	Commit string `json:"commit"`
	// Changes is the number of this target's files that it adds, changes or removes.
	Changes int32 `json:"changes"`
}
