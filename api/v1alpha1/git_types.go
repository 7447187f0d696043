package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AnnotationFetch, on a SyncTarget, asks for a fetch now. Any new value does.
const AnnotationFetch = "syncset.dev/fetch"

// ConditionGitReady is on a SyncTarget that has git, and on its Inventory.
const ConditionGitReady = "GitReady"

// ConditionForgeReady is on a SyncTarget that has a forge, and on its Inventory.
const ConditionForgeReady = "ForgeReady"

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
	// Author is named as the author and committer of the controller's commits.
	// +optional
	Author *GitAuthor `json:"author,omitempty"`
	// Forge gets a pull request for each proposal, and commit statuses. It counts only under Review.
	// +optional
	Forge *Forge `json:"forge,omitempty"`
	// Verify lists public keys, each a line of authorized_keys or an armored OpenPGP block. Under Review,
	// nothing is applied while the approved branch's tip is signed by none of them.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=16384
	// +listType=atomic
	// +optional
	Verify []string `json:"verify,omitempty"`
}

// GitAuthor is an identity in git.
type GitAuthor struct {
	// Name is the author's name.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[^<>\x00-\x20]([^<>\x00-\x1f]*[^<>\x00-\x20])?$`
	Name string `json:"name"`
	// Email is the author's address.
	// +kubebuilder:validation:MaxLength=254
	// +kubebuilder:validation:Pattern=`^[^<>@\x00-\x20]+@[^<>@\x00-\x20]+$`
	Email string `json:"email"`
}

// Forge is the service that hosts a repository.
type Forge struct {
	// Provider is GitHub, GitLab, or Gitea, which stands for Forgejo too.
	Provider ForgeProvider `json:"provider"`
	// APIURL is the root of the forge's API, where that cannot be derived from the repository's URL.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https://[^/@?# ]+(/[^?# ]*)?$')",message="write it as https://host/path, and put credentials in the Secret of secretRef"
	// +optional
	APIURL string `json:"apiURL,omitempty"`
	// Labels are put on each pull request.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=50
	// +listType=set
	// +optional
	Labels []string `json:"labels,omitempty"`
	// Reviewers are asked to review each pull request: users or, on GitHub and Gitea, teams as org/team.
	// +kubebuilder:validation:MaxItems=15
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=set
	// +optional
	Reviewers []string `json:"reviewers,omitempty"`
}

// ForgeProvider names a forge's API.
// +kubebuilder:validation:Enum=GitHub;GitLab;Gitea
type ForgeProvider string

// The values of ForgeProvider.
const (
	ForgeGitHub ForgeProvider = "GitHub"
	ForgeGitLab ForgeProvider = "GitLab"
	ForgeGitea  ForgeProvider = "Gitea"
)

// GitMode says whether git gates what is applied.
// +kubebuilder:validation:Enum=Review;Mirror
type GitMode string

// The values of GitMode.
const (
	GitReview GitMode = "Review"
	GitMirror GitMode = "Mirror"
)
