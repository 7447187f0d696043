package bundle

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
)

// KeptRevisions is how many revisions a Bundle remembers, the present one among them.
const KeptRevisions = 10

// Latest returns the last revision in the history, or the zero revision.
func Latest(spec v1alpha1.BundleSpec) v1alpha1.BundleRevision {
	if len(spec.History) == 0 {
		return v1alpha1.BundleRevision{}
	}
	return spec.History[len(spec.History)-1]
}

// Recorded reports whether the history ends in the present content.
func Recorded(spec v1alpha1.BundleSpec) bool {
	latest := Latest(spec)
	return latest.Digest == spec.Digest && slices.Equal(latest.Parts, spec.Parts)
}

// Record returns a spec whose history ends in its content. The same manifests in other parts, as
// another compressor makes them, are no new revision.
func Record(spec v1alpha1.BundleSpec, now time.Time) v1alpha1.BundleSpec {
	history := slices.Clone(spec.History)
	if latest := Latest(spec); latest.Digest == spec.Digest {
		history[len(history)-1].Parts = spec.Parts
	} else {
		history = append(history, v1alpha1.BundleRevision{Revision: latest.Revision + 1, Time: metav1.NewTime(now), BundleContent: spec.BundleContent})
	}
	spec.History = history[max(len(history)-KeptRevisions, 0):]
	return spec
}

// Uses reports whether the present content, or that of a kept revision, has a part.
func Uses(spec v1alpha1.BundleSpec, part string) bool {
	return slices.Contains(spec.Parts, part) ||
		slices.ContainsFunc(spec.History, func(r v1alpha1.BundleRevision) bool { return slices.Contains(r.Parts, part) })
}
