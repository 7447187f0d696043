package bundles

import (
	"context"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state/statetest"
)

// fakeParts notes its calls among the hub's writes.
type fakeParts struct {
	*statetest.Hub
	err error
}

func (p fakeParts) Claim(_ context.Context, _ string, _ []string, revision int64) error {
	p.Client.Writes = append(p.Client.Writes, fmt.Sprint("claim ", revision))
	return p.err
}

func (p fakeParts) Collect(context.Context, *v1alpha1.Bundle) error {
	p.Client.Writes = append(p.Client.Writes, "collect")
	return p.err
}

func TestPartsAreClaimedBeforeTheHistoryNamesThemAndGoBeforeTheirBundle(t *testing.T) {
	revised := func(obj *v1alpha1.Bundle) { obj.Spec.Digest = "other" }
	deleted := func(obj *v1alpha1.Bundle) { obj.DeletionTimestamp = new(metav1.Now()) }
	for name, tc := range map[string]struct {
		change   func(*v1alpha1.Bundle)
		teardown statetest.Teardown
		partsErr error
		want     []string
	}{
		"it is new":                  {change: func(obj *v1alpha1.Bundle) { obj.Finalizers = nil }, want: []string{"patch Bundle", "collect"}},
		"another tool revised it":    {change: revised, want: []string{"claim 2", "update Bundle"}},
		"its parts cannot be marked": {change: revised, partsErr: statetest.ErrDown, want: []string{"claim 2"}},
		"it is deleted":              {change: deleted, want: []string{"collect", "patch Bundle"}},
		"its parts cannot be":        {change: deleted, partsErr: statetest.ErrDown, want: []string{"collect"}},
		"it goes with its CRD":       {change: deleted, teardown: statetest.Teardown{Teardown: true}, want: []string{"patch Bundle"}},
		"it may go with its CRD":     {change: deleted, teardown: statetest.Teardown{Doubt: statetest.ErrDown}},
	} {
		t.Run(name, func(t *testing.T) {
			g, h := NewWithT(t), statetest.New(t)
			h.SetBundle("addon", `apiVersion: v1, kind: Namespace, metadata: {name: shop}`)
			statetest.Change(h.API.Bundles.Objects, "addon", tc.change)

			err := (&Keeper{API: h.API, Parts: fakeParts{h, tc.partsErr}, Teardown: tc.teardown}).Reconcile(t.Context(), "addon")

			g.Expect(err != nil).To(Equal(tc.partsErr != nil || tc.teardown.Doubt != nil))
			g.Expect(h.Client.Writes).To(Equal(tc.want))
		})
	}
}
