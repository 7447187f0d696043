package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = pruning.Describe("an object that only looks like a copy", func() {
	var settings, original *Object

	BeforeEach(func(ctx SpecContext) {
		settings = ConfigMap("settings", "color", "blue")
		hub.Sync(ctx, SyncSet(Unique("app"), ConfigMaps), settings, ConfigMap("other"))
		original = eu.Get(ctx, settings)
	})

	imitate := func(ctx SpecContext, obj *Object) {
		eu.As("operator").Apply(ctx, obj.With("metadata.labels", original.GetLabels()).With("metadata.annotations", original.GetAnnotations()))
	}
	// restoreFields does what a backup tool does after it has created an object.
	restoreFields := func(ctx SpecContext, obj *Object) {
		eu.Set(ctx, obj, "metadata.managedFields", original.At("metadata.managedFields"))
		Expect(eu.Get(ctx, obj)).To(HaveValueAt("metadata.managedFields[0].manager", "syncset/"+hub.ID))
	}

	It("is left alone, with the copy's labels and annotations, or even its managed fields", func(ctx SpecContext) {
		child, clone, stranger := settings.Named("child"), settings.Named("clone"), settings.In(Unique("elsewhere"))
		var before []*Object
		for _, obj := range []*Object{child, clone, stranger} {
			imitate(ctx, obj)
			if obj != child {
				restoreFields(ctx, obj)
			}
			before = append(before, eu.Get(ctx, obj))
		}

		hub.Delete(ctx, settings)
		Eventually(eu.Object(settings)).ShouldNot(Exist())
		hub.Flush(ctx, eu)

		Consistently(eu.Requests(lab.Verb("delete"), lab.Resource("configmaps"))).Should(HaveLen(1))
		for _, obj := range before {
			Expect(eu.Get(ctx, obj)).To(BeUntouchedSince(obj))
		}
	})

	It("is not pruned when it has taken the name of a copy whose source is gone", func(ctx SpecContext) {
		hub.Delete(ctx, settings)
		Eventually(eu.Object(settings)).ShouldNot(Exist())

		imitate(ctx, settings)
		before := eu.Get(ctx, settings)
		hub.Flush(ctx, eu)

		Consistently(eu.Object(settings)).Should(BeUntouchedSince(before))
	})

	It("is not pruned when it is a clone that lacks the annotation which names the copy", func(ctx SpecContext) {
		clone := settings.Named("clone")
		imitate(ctx, clone)
		eu.Unset(ctx, clone, "metadata.annotations[copy.syncset.dev/self]")
		restoreFields(ctx, clone)
		before := eu.Get(ctx, clone)
		hub.Flush(ctx, eu)

		Consistently(eu.Object(clone)).Should(BeSameAs(before))
	})

	It("is released and not pruned when it is a copy whose marks someone has rewritten", func(ctx SpecContext) {
		hub.Stop(ctx)
		eu.As("alice").Set(ctx, settings, "metadata.annotations[copy.syncset.dev/source]", "ConfigMap/"+ns+"/absent")
		hub.Delete(ctx, settings)
		hub.Start(ctx)

		Eventually(eu.Object(settings)).Should(BeReleased(original))
	})
})
