package enroll

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/prune"
)

const (
	interval = 250 * time.Millisecond
	// standstill is longer than an Inventory's report can lag, so holds that last for it are not just old news.
	standstill = 3 * time.Second
)

// progress is how far the controller has come, and what it waits for.
type progress struct {
	done      bool
	summary   string
	obstacles []string
	// holds are the removals that no waiting will bring about.
	holds []string
}

// follow tells each summary and obstacle as it appears. If ctx ends first, the error has the last ones, after outcome.
// It gives up as well once holds are all that has happened for a while.
func (h *Hub) follow(ctx context.Context, outcome string, look func(context.Context) (progress, error)) error {
	var last progress
	var since time.Time
	err := wait.PollUntilContextCancel(ctx, interval, true, func(ctx context.Context) (bool, error) {
		now, err := look(ctx)
		if err != nil || now.done {
			return now.done, err
		}
		if now.summary != last.summary {
			h.say("%s", now.summary)
		}
		for _, obstacle := range now.obstacles {
			if !slices.Contains(last.obstacles, obstacle) {
				h.say("  %s", obstacle)
			}
		}
		if now.summary != last.summary || !slices.Equal(now.holds, last.holds) {
			since = time.Now()
		}
		if last = now; len(now.holds) > 0 && time.Since(since) > standstill {
			return false, fmt.Errorf("%s: %s", outcome, strings.Join(append([]string{now.summary}, now.holds...), "\n  "))
		}
		return false, nil
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%s: %s", outcome, strings.Join(slices.Concat([]string{last.summary}, last.obstacles, last.holds), "\n  "))
	}
	return err
}

// unready says why the controller cannot work on a target, if so.
func unready(target *v1alpha1.SyncTarget) string {
	switch ready := meta.FindStatusCondition(target.Status.Conditions, v1alpha1.ConditionReady); {
	case ready == nil || target.Status.ObservedGeneration < target.Generation:
		return "waiting for the controller; if that lasts, see that `syncset run` serves this hub"
	case ready.Status != metav1.ConditionTrue:
		return ready.Reason + ": " + ready.Message
	default:
		return ""
	}
}

// AwaitReady waits until the controller has reached a target.
func (h *Hub) AwaitReady(ctx context.Context, name string) error {
	outcome := fmt.Sprintf("target %s is registered, but not Ready (if the controller needs another address, add it again with --target-server)", name)
	err := h.follow(ctx, outcome, func(ctx context.Context) (progress, error) {
		target, err := h.existingTarget(ctx, name)
		if err != nil {
			return progress{}, err
		}
		why := unready(target)
		return progress{done: why == "", summary: why}, nil
	})
	if err == nil {
		h.say("target %s is Ready", name)
	}
	return err
}

// emptying reads how far a target is from having no copies.
func (h *Hub) emptying(ctx context.Context, target *v1alpha1.SyncTarget) (progress, error) {
	var inventory v1alpha1.Inventory
	if _, err := h.find(ctx, "inventories", client.ObjectKey{Name: target.Name}, &inventory); err != nil {
		return progress{}, err
	}
	var syncSets v1alpha1.SyncSetList
	if err := h.client.List(ctx, &syncSets); err != nil {
		return progress{}, err
	}
	return remains(target, &inventory, syncSets.Items), nil
}

// remains does not take a target for empty while the controller cannot see it.
func remains(target *v1alpha1.SyncTarget, record *v1alpha1.Inventory, syncSets []v1alpha1.SyncSet) progress {
	inventory := record.Status
	p := progress{summary: fmt.Sprintf("objects left on %s: %d", target.Name, inventory.Counts.Total)}
	why := unready(target)
	if why != "" {
		p.obstacles = append(p.obstacles, why)
	}
	counted := meta.IsStatusConditionTrue(inventory.Conditions, v1alpha1.ConditionReady)
	p.done = why == "" && counted && inventory.Counts.Total == 0
	if target.Spec.Suspend {
		p.obstacles = append(p.obstacles, "the target is suspended; set spec.suspend to false")
	}
	for _, set := range syncSets {
		here := slices.ContainsFunc(inventory.SyncSets, func(c v1alpha1.NamedCounts) bool { return c.Name == set.Name && c.Total > 0 })
		placed := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionPlaced)
		if here && placed != nil && placed.Status != metav1.ConditionTrue && target.DeletionTimestamp == nil {
			p.obstacles = append(p.obstacles, fmt.Sprintf("SyncSet %s is %s: %s", set.Name, placed.Reason, placed.Message))
		}
	}
	held := sets.New[string]()
	for _, hold := range inventory.Holds {
		for _, c := range hold.Copies {
			held.Insert(c.Object)
		}
		// A target's deletion confirms all but what was never reviewed, and holds on one that is not Ready may be stale.
		stands := why == "" && (target.DeletionTimestamp == nil || hold.Reason == v1alpha1.HoldNotReviewed)
		if stands && !confirmed(hold, record.Spec.Confirmed) {
			p.holds = append(p.holds, fmt.Sprintf("held as %s: %d; %s", hold.Reason, hold.Count, prune.Hint(target.Name, hold.Reason, hold.SyncSet)))
		}
	}
	for _, problem := range inventory.Problems {
		if !held.Has(problem.Object) {
			p.obstacles = append(p.obstacles, fmt.Sprintf("%s is %s: %s", problem.Object, problem.Health, problem.Message))
		}
	}
	return p
}

// confirmed reports whether all that a hold lists is about to go.
func confirmed(hold v1alpha1.Hold, uids []types.UID) bool {
	return len(hold.Copies) > 0 && !slices.ContainsFunc(hold.Copies, func(c v1alpha1.HeldCopy) bool { return !slices.Contains(uids, c.UID) })
}
