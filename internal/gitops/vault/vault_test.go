package vault

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type emptyHub struct{ client.Client }

func (emptyHub) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func TestAForgottenTargetLeavesNothingInMemory(t *testing.T) {
	g, v := NewWithT(t), New(emptyHub{}, "syncset-system")

	g.Expect(v.Forget(t.Context(), "eu")).To(Succeed())

	g.Expect(v.shelves).To(BeEmpty())
}
