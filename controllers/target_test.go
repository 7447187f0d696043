package controllers

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// overtakers notes the keys that go ahead of bulk work.
type overtakers struct {
	loop.Loop[inventory.ID]
	ids []inventory.ID
}

func (o *overtakers) Add(ids ...inventory.ID) { o.ids = append(o.ids, ids...) }

func TestOnlyANewNamespaceOvertakesAFirstSync(t *testing.T) {
	c := statetest.New(t, "eu").On("eu")
	queue := &overtakers{Loop: c.Queue}
	c.Queue = queue

	for _, id := range []inventory.ID{statetest.Web.ID, apply.NamespaceID("shop")} {
		wakeNeighbours(c, table.Change[inventory.ID, *state.Copy]{Key: id, New: &state.Copy{}, Has: true})
	}

	NewWithT(t).Expect(queue.ids).To(ConsistOf(apply.NamespaceID("shop")))
}
