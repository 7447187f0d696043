package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"syncset.dev/syncset/coordinator"
	"syncset.dev/syncset/test/lab"
)

// viewOf waits for the SyncView of a source in ns.
func viewOf(source *Object) (view *Object) {
	GinkgoHelper()
	var found []*Object
	Eventually(hub.Objects(SyncViews)).Should(ContainElement(
		SatisfyAll(HaveValueAt("spec.source.namespace", ns), HaveValueAt("spec.source.name", source.GetName())), &found))
	return found[0]
}

// coordinate runs a coordinator of a kind until the end of the spec, and returns its log. All have one identity.
func coordinate(on *API, name string, kind Kind, f coordinator.Func[corev1.ConfigMap]) *gbytes.Buffer {
	log, kubectl := gbytes.NewBuffer(), on.Kubectl()
	ctx, stop := context.WithCancel(klog.NewContext(context.Background(), funcr.New(func(_, line string) { fmt.Fprintln(log, line) }, funcr.Options{})))
	var running errgroup.Group
	running.Go(func() error {
		return coordinator.Run(ctx, on.Endpoint.Config(), coordinator.Options{Name: name, Kind: kind.gvk(), Identity: "suite"}, f)
	})
	DeferCleanup(func(ctx SpecContext) {
		stop()
		Expect(running.Wait()).To(Succeed())
		must(kubectl.Run(ctx, "-n", systemNamespace, "delete", "leases", "-l", "syncset.dev/coordinator="+name))
	})
	return log
}

// stamp tells each copy its target, and makes the mistake that the source asks for.
func stamp(_ context.Context, r coordinator.Request[corev1.ConfigMap]) (coordinator.Instructions, error) {
	targets := map[string]coordinator.Instruction{}
	for _, view := range r.Views {
		target, operation := view.Target, coordinator.Operation{Op: "add", Path: "/data/target", Value: view.Target}
		switch r.Source.Data["mistake"] {
		case "error":
			return coordinator.Instructions{}, errors.New("out of luck")
		case "fickle":
			return coordinator.Instructions{}, fmt.Errorf("no luck at %s", time.Now())
		case "size":
			operation.Value = strings.Repeat("x", 4<<20)
		case "panic":
			panic("oops")
		case "target":
			target = "mars"
		case "op":
			operation.Op = "put"
		case "path":
			operation.Path = "/no/such"
		}
		targets[target] = coordinator.Instruction{Patch: []coordinator.Operation{operation}}
	}
	return coordinator.Instructions{Targets: targets}, nil
}

var _ = Describe("A coordinator", Ordered, ContinueOnFailure, func() {
	withFleet()

	Context("in a process of its own", func() {
		var stores Kind
		var photos *Object

		// start gives each process its own way to the hub.
		start := func(ctx SpecContext) (*lab.Program, *API) {
			GinkgoHelper()
			way := NewAPI(hub.Endpoint)
			p := must(lab.StartProgram(tempDir(), way.Link.Endpoint, must(lab.Build(ctx, "samples/handover")), "--lease-duration=4s"))
			DeferCleanup(p.Stop)
			return p, way
		}

		BeforeEach(func(ctx SpecContext) {
			stores = CustomKind("Store")
			sample := func(file string) *Object {
				text := string(must(os.ReadFile(filepath.Join(must(lab.Root()), "samples", "handover", file))))
				return Manifest(strings.NewReplacer("data.example.com", stores.gvk().Group, "archive", ns).Replace(text))
			}
			for _, cluster := range []*API{eu, us} {
				cluster.Apply(ctx, sample("crd.yaml"))
				cluster.AwaitKinds(ctx, stores)
			}
			photos = sample("store.yaml")
			hub.Apply(ctx, sample("syncset.yaml"), photos)
		})

		It("is waited for, and holds a move until the data have arrived", func(ctx SpecContext) {
			Eventually(hub.Object(photos)).Should(HaveHealth("Held", "coordinator handover is not running"))
			Expect(holders(photos)()).To(BeEmpty())
			handover, _ := start(ctx)
			before := eu.Get(ctx, photos)
			eu.Set(ctx, photos, "status.dataReady", true)
			Eventually(hub.Object(photos)).Should(HaveValueAt("status.dataReady", true))

			drain(ctx, eu, time.Now())
			Expect(us.Get(ctx, photos)).To(SatisfyAll(HaveValueAt("spec.copyFrom", "eu"), HaveValueAt("metadata.generation", 1)))
			Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(photos, "Held", "handover holds its removal"))
			Expect(eu.Object(photos)()).To(BeSameAs(before))
			us.Set(ctx, photos, "status.dataReady", true)
			Eventually(holders(photos)).Should(ConsistOf("us"))

			Expect(handover.Stop(ctx)).To(Succeed())
			hub.Set(ctx, photos, "spec.size", "20Gi")
			Eventually(hub.Object(photos)).Should(HaveHealth("Held", "coordinator handover is not running"))
			Expect(us.Object(photos)()).To(HaveValueAt("spec.size", "10Gi"))
		})

		It("that is paused past its lease is replaced, and has no effect when it wakes", func(ctx SpecContext) {
			first, way := start(ctx)
			eu.Get(ctx, photos)
			second, _ := start(ctx)
			Eventually(second.Log).Should(MatchRegexp(`Refused.*heldBy="handover"`))
			view := viewOf(photos)
			epoch := view.At("spec.instructions.epoch")

			release := way.Gate.Block(lab.Writes, lab.Resource("syncviews"))
			way.Gate.Reset()
			hub.Set(ctx, photos, "spec.size", "20Gi")
			Eventually(way.Requests(lab.Writes, lab.Resource("syncviews"))).ShouldNot(BeEmpty())
			first.Pause()
			Eventually(eu.Object(photos)).Should(HaveValueAt("spec.size", "20Gi"))
			Eventually(hub.Object(view)).Should(HaveValueAt("spec.instructions.epoch", BeNumerically(">", epoch)))
			settled := eu.Get(ctx, photos)

			release()
			first.Resume()
			Eventually(first.Log).Should(ContainSubstring("Refused"))
			Expect(hub.Object(view)()).To(HaveValueAt("spec.instructions.epoch", BeNumerically(">", epoch)))
			Expect(hub.merge(ctx, SyncViews.New(view.GetName()).With("spec.instructions.epoch", epoch))).To(MatchError(ContainSubstring("the epoch cannot be lowered")))
			Expect(eu.Object(photos)()).To(BeUntouchedSince(settled))
		})
	})

	It("can be written with plain API calls, and counts only at its Lease's epoch", func(ctx SpecContext) {
		token := Secret("token", "a", "b")
		hub.Apply(ctx, placedOn(coordinatedBy(SyncSet(Unique("app"), Secrets), "script"), `{}`, "eu"), token)
		lease := Leases.New("coordinator.secrets").In(systemNamespace).Labelled("syncset.dev/coordinator", "script").With("spec", map[string]any{
			"holderIdentity": "one", "leaseTransitions": 2, "leaseDurationSeconds": 3600, "renewTime": time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"),
		})
		hub.Apply(ctx, lease)
		DeferCleanup(func(ctx SpecContext) { hub.Delete(ctx, lease) })
		view, uid := viewOf(token), hub.Get(ctx, token).GetUID()
		Expect(view).To(HaveLabel("syncset.dev/coordinator", "script"))
		instruct := func(epoch int, target, patch string) {
			GinkgoHelper()
			hub.Set(ctx, view, "spec.instructions", map[string]any{
				"sourceUID": uid, "sourceGeneration": hub.Get(ctx, token).GetGeneration(), "epoch": epoch,
				"targets": []any{map[string]string{"name": target, "patch": patch}},
			})
		}
		const label = `[{"op": "add", "path": "/metadata/labels", "value": {"by": "script"}}]`

		instruct(1, "eu", label)
		Consistently(holders(token)).Should(BeEmpty())
		instruct(2, "mars", label)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(token, "Held", "unknown target mars"))
		instruct(2, "eu", "[{")
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(token, "Held", "patch"))
		Expect(holders(token)()).To(BeEmpty())
		instruct(2, "eu", label)
		Expect(eu.Get(ctx, token)).To(HaveLabel("by", "script"))
	})

	It("has its resource to itself, and only that, in only its workspace", func(ctx SpecContext) {
		Eventually(coordinate(hub.API, "first", ConfigMaps, stamp)).Should(gbytes.Say("Claimed"))

		Eventually(coordinate(hub.API, "second", ConfigMaps, stamp)).Should(gbytes.Say(`Refused.*"heldBy"="first"`))
		Eventually(coordinate(hub.API, "second", ServiceAccounts, stamp)).Should(gbytes.Say("Claimed"))
		Eventually(coordinate(NewHub(ctx).API, "second", ConfigMaps, stamp)).Should(gbytes.Say("Claimed"))

		settings := ConfigMap("settings", "color", "blue").Labelled("for", "a")
		older := coordinatedBy(SyncSet(Unique("a"), ConfigMaps), "first").With("spec.source.selector.matchLabels.for", "a")
		newer := coordinatedBy(SyncSet(Unique("b"), ConfigMaps), "second").With("spec.source.selector.matchLabels.for", "b")
		hub.Sync(ctx, older, settings)
		hub.Apply(ctx, newer)
		Eventually(hub.Object(newer)).Should(BeUnready("CoordinatorConflict", older.GetName(), "first"))
		Expect(hub.Object(older)()).To(BeReady())
	})

	It("has its mistakes reported, while the copies stay and other sources go on", func(ctx SpecContext) {
		coordinate(hub.API, "stamp", ConfigMaps, stamp)
		settings := ConfigMap("settings", "color", "blue")
		hub.Sync(ctx, placedOn(coordinatedBy(SyncSet(Unique("app"), ConfigMaps), "stamp"), `{}`, "eu"), settings)
		before := eu.Get(ctx, settings)
		Expect(before).To(HaveValueAt("data.target", "eu"))

		for mistake, words := range map[string]string{
			"error": "out of luck", "panic": "panicked: oops", "target": "unknown target mars", "op": "no JSON Patch", "path": "/no/such",
			"size": "the hub refused its instructions",
		} {
			By(mistake)
			hub.Set(ctx, settings, "data.mistake", mistake)
			Eventually(hub.Object(viewOf(settings))).Should(HaveValueAt("status.targets[0].message", ContainSubstring(words)))
			Eventually(hub.Events(settings)).Should(HaveWarning("Held", words))
			Expect(eu.Object(settings)()).To(BeUntouchedSince(before))
		}

		By("failing in other words each time")
		hub.Set(ctx, settings, "data.mistake", "fickle")
		view, said := viewOf(settings), map[any]bool{}
		Eventually(hub.Object(view)).Should(HaveValueAt("spec.instructions.error", ContainSubstring("no luck at")))
		Consistently(func() int {
			said[hub.Get(ctx, view).At("spec.instructions.error")] = true
			return len(said)
		}).Should(BeNumerically("<=", 2))

		other := ConfigMap("other", "color", "red")
		hub.Apply(ctx, other)
		Eventually(eu.Object(other)).Should(HaveValueAt("data.target", "eu"))
	})
})
