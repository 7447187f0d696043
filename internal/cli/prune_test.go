package cli

import (
	"context"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/overview/overviewtest"
)

// oneInventory is a hub that can only be listed.
type oneInventory struct {
	client.Client
	inventory *v1alpha1.Inventory
}

func (h oneInventory) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.(*v1alpha1.InventoryList).Items = []v1alpha1.Inventory{*h.inventory}
	return nil
}

func TestAHeldCopyCannotForgeARow(t *testing.T) {
	g, out := NewWithT(t), &strings.Builder{}
	hub := overviewtest.New("eu").Place("shop", 1, "eu").Hold("shop", "eu", "Role a\nus\tb\u202e")

	g.Expect((&pruneOptions{}).run(t.Context(), oneInventory{inventory: hub.Inventories["eu"]}, out)).To(Succeed())

	g.Expect(out.String()).To(HavePrefix(
		"TARGET   OBJECT         REASON            SYNCSET\n" +
			"eu       Role a us b\ufffd   NothingSelected   shop\n\nHeld: 1."))
}
