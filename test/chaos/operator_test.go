//go:build chaos

package chaos

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
)

// operator confirms the holds that cannot end by themselves, and no others: those on the copies of sources
// that were really deleted, either unseen or before they had a file whose removal could be reviewed.
// The copies of a deleted SyncSet may lack that file too.
type operator struct {
	*world
	confirmed int
	// holds counts how often each reason was seen, which shows whether the mistakes bite.
	holds map[v1alpha1.HoldReason]int
}

// confirm writes to the Inventories itself, since `syncset prune` cannot choose among the copies of one hold.
func (o *operator) confirm(ctx context.Context) {
	var inventories v1alpha1.InventoryList
	if o.hub.List(ctx, &inventories) != nil {
		return
	}
	for _, inventory := range inventories.Items {
		next := inventory.DeepCopy()
		for _, hold := range inventory.Status.Holds {
			o.holds[hold.Reason]++
			if hold.Reason != v1alpha1.HoldSourcesVanished && hold.Reason != v1alpha1.HoldNotReviewed {
				continue
			}
			abandoned := hold.Reason == v1alpha1.HoldNotReviewed && o.deleting(ctx, hold.SyncSet)
			for _, held := range hold.Copies {
				if source := heldID(held); (abandoned || o.account.isDeleted(source)) && !slices.Contains(next.Spec.Confirmed, held.UID) {
					now := o.account.revision()
					o.account.permit(approved, func(c stored) bool { return c.target == inventory.Name && c.id == source && c.born <= now })
					o.journal.Printf("confirming %s on %s, held as %s", source, inventory.Name, hold.Reason)
					next.Spec.Confirmed = append(next.Spec.Confirmed, held.UID)
				}
			}
		}
		added := len(next.Spec.Confirmed) - len(inventory.Spec.Confirmed)
		if added > 0 && o.hub.Patch(ctx, next, client.MergeFrom(&inventory)) == nil {
			o.confirmed += added
		}
	}
}

func (o *operator) deleting(ctx context.Context, name string) bool {
	var set v1alpha1.SyncSet
	return o.hub.Get(ctx, client.ObjectKey{Name: name}, &set) == nil && set.DeletionTimestamp != nil
}

func heldID(held v1alpha1.HeldCopy) id {
	kind, key, _ := strings.Cut(held.Object, " ")
	namespace, name, _ := strings.Cut(key, "/")
	return id{kind, namespace, name}
}
