package controllers

import (
	"sync"
	"testing"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

func TestAListHasNoResultThatJustLostItsFlag(t *testing.T) {
	const flips = 20000
	r, id := newResults(), inventory.ID{Kind: "ConfigMap", Name: "settings"}
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() {
		for range flips {
			r.rows.Set(id, &result{health: v1alpha1.Held, latch: &prune.Decision{Action: prune.Latch}})
			r.rows.Set(id, &result{health: v1alpha1.Progressing})
		}
	})
	for range flips {
		for _, listed := range r.list(latched) {
			if listed.latch == nil {
				t.Fatal("a result without a latch is listed as latched")
			}
		}
	}
}
