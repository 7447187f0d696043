package parts_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/parts"
)

// hub has the Bundle addon, whose revisions each have one part that is a word.
type hub struct {
	*WithT
	parts.Store
	ctx context.Context
	obj *v1alpha1.Bundle
	// beforeDelete is called once, before the next deletion.
	beforeDelete func()
}

func newHub(t *testing.T) *hub {
	h := &hub{WithT: NewWithT(t), ctx: t.Context(), obj: &v1alpha1.Bundle{ObjectMeta: metav1.ObjectMeta{Name: "addon", UID: "addon"}}}
	h.Client = fake.NewClientBuilder().WithScheme(kube.Scheme).WithInterceptorFuncs(interceptor.Funcs{
		Delete: func(ctx context.Context, c client.WithWatch, obj client.Object, options ...client.DeleteOption) error {
			if call := h.beforeDelete; call != nil {
				h.beforeDelete = nil
				call()
			}
			return c.Delete(ctx, obj, options...)
		},
	}).Build()
	h.Expect(h.Client.Create(h.ctx, h.obj)).To(Succeed())
	return h
}

func content(word string) bundle.Packed {
	digest := bundle.Digest([]byte(word))
	return bundle.Packed{BundleContent: v1alpha1.BundleContent{Digest: digest, Parts: []string{digest}}, Data: map[string][]byte{digest: []byte(word)}}
}

func (h *hub) upload(word string) {
	h.Expect(h.Write(h.ctx, "addon", content(word), bundle.Latest(h.obj.Spec).Revision+1)).To(Succeed())
}

func (h *hub) revise(words ...string) {
	for _, word := range words {
		h.upload(word)
		h.obj.Spec.BundleContent = content(word).BundleContent
		h.obj.Spec = bundle.Record(h.obj.Spec, time.Now())
		h.Expect(h.Client.Update(h.ctx, h.obj)).To(Succeed())
	}
}

// collected returns the words that a collection leaves.
func (h *hub) collected(obj *v1alpha1.Bundle) (words []string) {
	var list corev1.SecretList
	h.Expect(h.Collect(h.ctx, obj)).To(Succeed())
	h.Expect(h.Client.List(h.ctx, &list)).To(Succeed())
	for _, secret := range list.Items {
		words = append(words, string(secret.Data["part"]))
	}
	return words
}

func TestCollectionLeavesThePartsOfTheKeptRevisionsEvenIfItIsOutOfDate(t *testing.T) {
	h := newHub(t)
	h.revise("first")
	stale := h.obj.DeepCopy()
	var kept []string
	for i := range bundle.KeptRevisions {
		kept = append(kept, strconv.Itoa(i))
	}
	h.revise(kept...)

	h.Expect(h.collected(stale)).To(ConsistOf(kept))
}

func TestCollectionLeavesAnUploadUntilAnotherHasTakenItsRevision(t *testing.T) {
	h := newHub(t)
	h.revise("blue")
	h.upload("red")
	h.Expect(h.Client.Create(h.ctx, parts.Secret("addon", content("plain").Digest, []byte("plain")))).To(Succeed())
	h.Expect(h.collected(h.obj)).To(ConsistOf("blue", "red", "plain"))

	h.revise("green")
	h.Expect(h.collected(h.obj)).To(ConsistOf("blue", "green", "plain"), "a part from `-o yaml` may precede its Bundle by any time")
}

func TestAnUploadSavesAPartThatIsAboutToBeCollected(t *testing.T) {
	h := newHub(t)
	h.upload("red")
	h.revise("blue")
	h.beforeDelete = func() { h.upload("red") }

	h.Expect(h.Collect(h.ctx, h.obj)).NotTo(Succeed())
	h.Expect(h.collected(h.obj)).To(ConsistOf("blue", "red"))
}

func TestADeletedBundleTakesItsOwnPartsAlone(t *testing.T) {
	h := newHub(t)
	h.revise("blue")
	h.upload("red")
	h.Expect(h.Write(h.ctx, "addon-2", content("other"), 1)).To(Succeed())
	h.obj.DeletionTimestamp = new(metav1.Now())
	namesake := h.obj.DeepCopy()
	namesake.UID = "earlier"

	h.Expect(h.collected(namesake)).To(ConsistOf("blue", "red", "other"))
	h.Expect(h.collected(h.obj)).To(ConsistOf("other"))
}

func TestAMissingOrCorruptPartIsNamedAndWrittenAgain(t *testing.T) {
	h, blue := newHub(t), content("blue")
	part := parts.Secret("addon", blue.Digest, []byte("red"))
	h.Expect(h.Read(h.ctx, "addon", blue.BundleContent)).Error().To(MatchError(ContainSubstring(part.Name + ", is missing")))
	h.Expect(h.Client.Create(h.ctx, part)).To(Succeed())
	h.Expect(h.Read(h.ctx, "addon", blue.BundleContent)).Error().To(MatchError(ContainSubstring(part.Name + ", does not match")))

	h.upload("blue")

	h.Expect(h.Read(h.ctx, "addon", blue.BundleContent)).To(Equal(blue))
}

func TestAPartThatComesAfterItsBundleIsCollectedInItsTime(t *testing.T) {
	h, late := newHub(t), content("late")
	h.obj.Spec = bundle.Record(v1alpha1.BundleSpec{BundleContent: late.BundleContent}, time.Now())
	h.Expect(h.Client.Update(h.ctx, h.obj)).To(Succeed())
	h.Expect(h.Client.Create(h.ctx, parts.Secret("addon", late.Digest, []byte("late")))).To(Succeed())

	for i := range bundle.KeptRevisions {
		h.Expect(h.collected(h.obj)).To(ContainElement("late"))
		h.revise(strconv.Itoa(i))
	}

	h.Expect(h.collected(h.obj)).NotTo(ContainElement("late"))
}
