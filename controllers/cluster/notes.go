package cluster

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/gitops/git"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
)

const (
	noteTimeout = 30 * time.Second
	// notePatience is how long an outage of git is waited out. A SyncTarget that is being deleted gets one try.
	notePatience = time.Hour
)

// Notes tells git that a target is no longer under Review. The Inventory keeps the settings until then.
type Notes struct {
	Hub      client.Reader
	Clusters state.Clusters
	Git      *review.Manager
	Events   state.Events
	Queue    loop.Loop[string]
	// Tries has a row from the first try until the Inventory has forgotten the settings.
	Tries table.Table[string, NoteTry]
}

// NoteTry is how far a note has come.
type NoteTry struct {
	Settings *v1alpha1.Git
	Began    time.Time
	// Over is true once it has been left, or given up.
	Over bool
}

// due returns the settings of a review that has ended, or nil. The Inventory must have forgotten
// its proposals, or a review that began again would take their end for a reviewer's verdict.
func (r *Notes) due(name string) (*state.Cluster, *v1alpha1.Git) {
	c, ok := r.Clusters.Get(name)
	if !ok || c.Target() == nil || c.GitMode() == v1alpha1.GitReview {
		return nil, nil
	}
	if status := c.Inventory().Status; status.Git == nil || !review.UnderReview(status.Git) {
		return c, status.Review
	}
	return nil, nil
}

// Reconcile leaves one target's note.
func (r *Notes) Reconcile(ctx context.Context, name string) error {
	c, settings := r.due(name)
	if settings == nil {
		r.Tries.Delete(name)
		return nil
	}
	try, _ := r.Tries.Get(name)
	if !equality.Semantic.DeepEqual(try.Settings, settings) {
		try = NoteTry{Settings: settings, Began: time.Now()}
	}
	if try.Over {
		return nil
	}
	why := problem.Of(git.ReasonGitFailed, r.leave(ctx, c, settings))
	if ctx.Err() != nil {
		return nil
	}
	passes := slices.Contains([]string{git.ReasonRemoteUnreachable, git.ReasonRemoteFailed, git.ReasonRateLimited, git.ReasonBranchMoved}, why.Reason)
	if try.Over = !passes || c.Deleting() || time.Since(try.Began) > notePatience; !try.Over {
		r.Queue.Remind(name, max(review.Interval(settings), time.Since(try.Began)/4))
	} else if !why.IsZero() {
		r.Events.OnInventory(name, corev1.EventTypeWarning, state.Because("NoNoteInGit", why).Within("git has not been told that Review has ended: "))
	}
	r.Tries.Set(name, try)
	return nil
}

func (r *Notes) leave(ctx context.Context, c *state.Cluster, settings *v1alpha1.Git) error {
	ctx, cancel := context.WithTimeout(ctx, noteTimeout)
	defer cancel()
	var secret corev1.Secret
	if ref := settings.SecretRef; ref != nil {
		if err := r.Hub.Get(ctx, types.NamespacedName(*ref), &secret); apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			return err
		} else if err != nil {
			return problem.Of(git.ReasonRemoteUnreachable, err)
		}
	}
	return r.Git.Leave(ctx, review.Note{
		Target: c.Name, Settings: settings, Credentials: secret.Data, Removed: c.Deleting(),
		Due: func() bool { _, settings := r.due(c.Name); return settings != nil },
	})
}
