package returns

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

const (
	withLogin = statetest.Everywhere + `resources: [{apiVersion: v1, kind: ConfigMap,
		related: [{identifier: login, origin: Target, apiVersion: v1, kind: Secret, name: "'login'"}]}], `
	secret = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "shop", "name": "login"}, "data": {"password": "%s"}}`
)

var (
	web   = statetest.Web
	login = inventory.ID{Kind: "Secret", Namespace: "shop", Name: "login"}
)

// fixture has web on eu and us, which may offer its login.
type fixture struct {
	*statetest.Hub
	returner *Returner
}

func setUp(t *testing.T) fixture {
	h := statetest.New(t, "eu", "us")
	h.SetSyncSet("app", withLogin)
	statetest.Watch(h.Sources.States, statetest.Secret)
	h.Edit("blue", web)
	for _, c := range h.Clusters.Values() {
		h.Sync(c.Name, web)
		statetest.Watch(c.Origins.States, statetest.Secret)
	}
	f := fixture{h, &Returner{
		Hub: h.Hub, Sources: h.Sources, Rules: h.Rules, Plans: h.Plans, Clusters: h.Clusters, Progress: h.Progress, Live: h.Live, Events: h.Events,
		Queue: statetest.Queue[inventory.Source](t),
	}}
	f.offer("eu", "AAAA")
	return f
}

func (f fixture) offer(target, password string) {
	f.On(target).Origins.Objects.Set(login, state.Origin{})
	f.Servers[target].Objects["secrets/login"] = fmt.Sprintf(secret, password)
}

// cache gives the hub an object, from its JSON.
func (f fixture) cache(text string) {
	obj := &unstructured.Unstructured{}
	f.Decode(text[1:strings.LastIndex(text, "}")], obj)
	f.Sources.Objects.Set(plan.KeyOf(obj), plan.NewObject(obj))
}

func (f fixture) problems() (reasons string) {
	found, _ := f.Plans.ReturnProblems.Get(web)
	return found["eu"].Problem.Reason + found["us"].Problem.Reason
}

func TestAnObjectIsReturnedUnlessItIsInDoubt(t *testing.T) {
	for name, tc := range map[string]struct {
		change  func(fixture)
		writes  int
		problem string
	}{
		"one target offers it":     {func(fixture) {}, 1, ""},
		"another offers the same":  {func(f fixture) { f.offer("us", "AAAA") }, 1, ""},
		"another offers otherwise": {func(f fixture) { f.offer("us", "BBBB") }, 1, "TargetsDisagree"},
		"its name is taken":        {func(f fixture) { f.cache(fmt.Sprintf(secret, "BBBB")) }, 0, "NameTaken"},
		"it is a copy itself":      {func(f fixture) { f.On("eu").Origins.Objects.Set(login, state.Origin{Stays: true}) }, 0, ""},
		"the source has no copy":   {func(f fixture) { f.On("eu").Copies.Objects.Delete(web.ID) }, 0, ""},
		"the SyncSet is suspended": {func(f fixture) { f.SetSyncSet("app", withLogin+"suspend: true"); f.Plan(web) }, 0, ""},
		"the hub is not watched":   {func(f fixture) { statetest.SetWatches(f.Sources.States, watch.State{Err: statetest.ErrDown}) }, 0, "CannotReturn"},
	} {
		t.Run(name, func(t *testing.T) {
			g, f := NewWithT(t), setUp(t)
			tc.change(f)

			g.Expect(f.returner.Reconcile(t.Context(), web)).To(Succeed())

			g.Expect(f.Servers["hub"].Writes).To(HaveLen(tc.writes))
			g.Expect(f.problems()).To(Equal(tc.problem))
		})
	}
}

func TestAReturnedObjectIsDeletedOnlyOnceItsSourceIsReadToBeGone(t *testing.T) {
	for name, tc := range map[string]struct {
		change  func(fixture)
		deleted bool
	}{
		"it is gone":            {func(f fixture) { f.Delete(web) }, true},
		"it is only deselected": {func(f fixture) { f.SetSyncSet("app", withLogin+"source: {namespaces: [blog]}") }, false},
		"planning is behind":    {func(f fixture) { f.Delete(web); f.Compiling = true }, false},
		"the hub cannot be read": {func(f fixture) {
			f.Delete(web)
			f.Live.Read = func(plan.Key) (*plan.Object, error) { return nil, statetest.ErrDown }
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			g, f := NewWithT(t), setUp(t)
			g.Expect(f.returner.Reconcile(t.Context(), web)).To(Succeed())
			f.cache(f.Servers["hub"].Sent)
			g.Expect(f.returner.Awaits(web)).To(BeTrue())
			tc.change(f)
			f.Plan(web)

			g.Expect(f.returner.Reconcile(t.Context(), web)).To(Or(Succeed(), MatchError(loop.ErrRetry)))

			g.Expect(slices.Contains(f.Servers["hub"].Writes, "DELETE secrets/login")).To(Equal(tc.deleted))
			g.Expect(f.Plans.ReturnProblems.Len()).To(BeZero(), "they go with the plan")
		})
	}
}
