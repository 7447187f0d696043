package gc

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

func TestANamespaceWaitsForAHeldCopyOfItsOwnThatMayYetGo(t *testing.T) {
	for name, tc := range map[string]struct {
		owner     string
		undecided bool
		want      string
	}{
		"undecided":             {"app", true, ""},
		"awaiting confirmation": {"app", false, "release shop"},
		"another SyncSet's":     {"other", true, "release shop"},
	} {
		t.Run(name, func(t *testing.T) {
			f, namespace := setUp(t), inventory.Source{ID: apply.NamespaceID(web.Namespace)}
			marks := apply.Marks{Prune: inventory.PruneAuto, Created: true, SyncSets: []string{tc.owner}}
			f.On("eu").Copies.Objects.Set(namespace.ID, &state.Copy{Copy: apply.Copy{Marks: marks, ResourceVersion: "1", Managed: true, Marked: true}})
			f.On("eu").Results.Set(web.ID, &state.Result{Finding: state.Finding{Health: v1alpha1.Held}, Unwanted: true, Undecided: tc.undecided})
			a := f.Attempt("eu", namespace)
			a.Result.SyncSets = marks.SyncSets
			r := &removal{a, f.gc, f.writer}

			err := r.act(t.Context(), r.vacate(t.Context(), prune.Decision{Action: prune.Delete}))

			NewWithT(t).Expect(strings.Join(f.writer.Writes, ", ")).To(Equal(tc.want), "%v", err)
		})
	}
}
