package cluster

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/inventory"
)

// configureGit keeps a target's files in its repository while it has one whose credentials are known.
func (r *Targets) configureGit(c *state.Cluster, obj *v1alpha1.SyncTarget) {
	config := review.Config{
		Target:   obj,
		Recorded: func() v1alpha1.GitStatus { return *cmp.Or(c.Inventory().Status.Git, &v1alpha1.GitStatus{}).DeepCopy() },
		Copies: func() ([]inventory.ID, bool) {
			complete := c.Warm() && c.SeesAll()
			return slices.Concat(c.Creating.Keys(), c.Copies.Objects.Keys()), complete && c.SeesAll()
		},
		Complete: func() bool {
			if !c.Proposed.Load() && r.waiting.Reached(c, r.Progress.Planned) && r.Plans.Deferred.Len() == 0 && c.UpToDate() {
				c.Proposed.Store(true)
			}
			return c.Proposed.Load()
		},
	}
	git := obj.Spec.Git
	known := git != nil && obj.DeletionTimestamp == nil
	if known && git.SecretRef != nil {
		secret, err := r.API.Secret(types.NamespacedName(*git.SecretRef))
		if config.CredentialsErr, known = err, secret != nil || err != nil; secret != nil {
			config.Credentials = secret.Data
		}
	}
	if known {
		r.Git.Configure(c.Git, config)
	} else {
		r.Git.Remove(c.Git)
	}
}

// reportGit sets the GitReady condition, and returns the state of the branch if it is known.
func reportGit(c *state.Cluster, conditions state.Conditions) *review.State {
	if c.GitMode() == "" {
		conditions.Remove(v1alpha1.ConditionGitReady)
		return nil
	}
	branch := c.Git.Current()
	if branch != nil {
		conditions.Set(v1alpha1.ConditionGitReady, branch.Ready, branch.Problem)
	}
	return branch
}
