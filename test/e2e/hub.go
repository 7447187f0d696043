package e2e

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

// Hub is an API that has SyncSet installed, and its controller.
type Hub struct {
	*API
	// ID is what the hub's copies are marked with.
	ID string
	// Controller is stopped at the end of the spec, which fails unless it ends cleanly.
	Controller *lab.Controller
}

// StartHub returns a new workspace whose controller runs, and whose targets are Ready.
func StartHub(ctx context.Context, targets ...*API) *Hub {
	GinkgoHelper()
	h := NewHub(ctx)
	h.Start(ctx)
	h.Register(ctx, targets...)
	return h
}

// NewHub returns a new workspace whose controller has yet to start.
func NewHub(ctx context.Context) *Hub {
	GinkgoHelper()
	h := install(ctx, NewWorkspace(ctx, "hub"))
	h.ID = h.Get(ctx, Namespaces.New("default")).GetAnnotations()["kcp.io/cluster"]
	return h
}

// NewPlainHub is NewHub on a Kubernetes API server. There is only one, so specs take turns, and each
// has a hub id of its own so that the copies of earlier ones are none of its business.
func NewPlainHub(ctx context.Context) *Hub {
	GinkgoHelper()
	DeferCleanup(must(lab.Lock(ctx, filepath.Join(servers.Dir, "bare.lock"))))
	api := NewAPI(servers.Clusters["bare"])
	DeferCleanup(func(ctx SpecContext) { api.uninstall(ctx) })
	h := install(ctx, api, "--hub-id="+ns)
	h.ID = ns
	return h
}

func install(ctx context.Context, api *API, args ...string) *Hub {
	GinkgoHelper()
	h := &Hub{API: api}
	must(h.CLI().Run(ctx, "install"))
	if viaAgents {
		args = append(args, NewEntrance(1).Flags[0]...)
	}
	h.Controller = h.NewController(args...)
	h.Apply(ctx, Namespaces.New(ns))
	hubs = append(hubs, h)
	return h
}

// uninstall leaves the CRDs, but nothing that the next controller would act on.
func (a *API) uninstall(ctx context.Context) {
	GinkgoHelper()
	for _, kind := range []Kind{SyncSets, SyncTargets, Bundles, Inventories, SyncViews, SyncChoices, SyncRollouts} {
		for _, obj := range must(a.Objects(kind)()) {
			a.Unset(ctx, obj, "metadata.finalizers")
			Expect(ignoreAbsent(a.delete(ctx, obj))).To(Succeed())
		}
	}
	a.Delete(ctx, must(a.Released())...)
	a.Delete(ctx, must(a.list(ctx, Secrets.New("").In(systemNamespace), "type=syncset.dev/bundle-part"))...)
}

// Released polls the Secrets with the content that held copies are repaired to.
func (a *API) Released() ([]*Object, error) {
	secrets, err := a.list(context.Background(), Secrets.New("").In(systemNamespace), "")
	return slices.DeleteFunc(secrets, func(s *Object) bool { return s.GetLabels()["released.syncset.dev/content"] == "" }), err
}

// NewController returns one more controller for the hub, not yet started.
func (h *Hub) NewController(args ...string) *lab.Controller {
	GinkgoHelper()
	endpoint := h.Link.Endpoint
	endpoint.CA = slices.Concat(endpoint.CA, h.Endpoint.CA) // an export's URL leads past the gate
	return newController(endpoint, args...)
}

// newController is stopped at the end of the spec, which then checks its log.
func newController(endpoint lab.Endpoint, args ...string) *lab.Controller {
	GinkgoHelper()
	c := must(lab.NewController(tempDir(), endpoint, append([]string{"-v=1"}, args...)...))
	DeferCleanup(func(ctx SpecContext) {
		Expect(c.Stop(ctx)).To(Succeed())
		// controller-runtime recovers from a reconciler's panic, so only the log tells.
		Expect(c.Log()).NotTo(MatchRegexp(`Observed a panic|DATA RACE`))
		for _, e := range servers.Endpoints() {
			Expect(c.Log()).NotTo(ContainSubstring(e.Token), "the log holds the token of %s", e.Name)
		}
		for user, token := range servers.Tokens {
			Expect(c.Log()).NotTo(ContainSubstring(token), "the log holds the token of %s", user)
		}
	})
	return c
}

// Start runs the controller with further flags, which last, and waits until it is ready.
func (h *Hub) Start(ctx context.Context, args ...string) {
	GinkgoHelper()
	h.Controller.Args = append(h.Controller.Args, args...)
	Expect(h.Controller.Start(ctx)).To(Succeed())
}

// Stop ends the controller, which must exit with status 0.
func (h *Hub) Stop(ctx context.Context) {
	GinkgoHelper()
	Expect(h.Controller.Stop(ctx)).To(Succeed())
}

// Restart is Stop and then Start.
func (h *Hub) Restart(ctx context.Context, args ...string) {
	GinkgoHelper()
	h.Stop(ctx)
	h.Start(ctx, args...)
}

// Register makes a [SyncTarget] of each API, and waits until all are Ready.
func (h *Hub) Register(ctx context.Context, targets ...*API) {
	GinkgoHelper()
	for _, t := range targets {
		if viaAgents {
			h.Join(ctx, t)
		} else {
			h.Apply(ctx, KubeconfigSecret(t.Name(), t.Kubeconfig()), SyncTarget(t.Name()))
		}
	}
	for _, t := range targets {
		Eventually(ctx, h.Object(SyncTarget(t.Name()))).Should(BeReady())
	}
}

// Sync applies a SyncSet and its sources, and waits until it is Ready. That it counts all of the
// sources on each of its targets shows that it is not Ready for only the first of them.
func (h *Hub) Sync(ctx context.Context, set *Object, sources ...*Object) {
	GinkgoHelper()
	h.Apply(ctx, set)
	h.Apply(ctx, sources...)
	Eventually(ctx, h.Object(set)).Should(SatisfyAll(
		BeReady(),
		HaveValueAt("status.targets", HaveEach(HaveKeyWithValue("healthy", BeNumerically(">=", len(sources))))),
	))
}

func (h *Hub) describe(ctx context.Context, w io.Writer) {
	for _, kind := range []Kind{SyncSets, Bundles, SyncChoices, SyncRollouts, SyncTargets, Inventories} {
		objects, err := h.list(ctx, kind.New(""), "")
		if err != nil {
			fmt.Fprintf(w, "--- listing each %s: %v\n", kind.Kind, err)
		}
		for _, obj := range objects {
			fmt.Fprintf(w, "--- %s%s", obj, obj.GomegaString())
		}
	}
	fmt.Fprintf(w, "--- the end of the controller's log\n%s\n", lab.Tail(h.Controller.Log(), 60))
}
