package vault

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/redact"
)

type emptyHub struct{ client.Client }

func (emptyHub) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func TestAForgottenTargetLeavesNothingInMemory(t *testing.T) {
	g, v := NewWithT(t), New(emptyHub{}, "syncset-system")

	g.Expect(v.Forget(t.Context(), "eu")).To(Succeed())

	g.Expect(v.shelves).To(BeEmpty())
}

func TestAValueInPlaceOfADigestIsAProblemWithAHint(t *testing.T) {
	g, s := NewWithT(t), secret{slots: []redact.Slot{{Text: "plain"}}}

	_, err := s.digests()

	g.Expect(err).To(MatchError(ErrUnknown))
	g.Expect(problem.Of("InvalidFile", err)).To(SatisfyAll(HaveField("Reason", "InvalidFile"), HaveField("Hint", HavePrefix("set a new value"))))
}
