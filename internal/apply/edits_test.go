package apply

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"
)

func TestWhatAPersonAdded(t *testing.T) {
	const app = `{name: app, image: x}`
	for name, tc := range map[string]struct{ kind, ours, theirs, ignore, undo, keys string }{
		"a changed value":    {kind: deployment, ours: `spec: {replicas: 1}`, theirs: `spec: {replicas: 2}`},
		"a field":            {kind: deployment, ours: `spec: {replicas: 1}`, theirs: `spec: {replicas: 1, paused: true}`, undo: "/spec/paused"},
		"replicas":           {kind: deployment, ours: `spec: {paused: true}`, theirs: `spec: {replicas: 5, paused: true}`},
		"a restart":          {kind: widget, ours: `spec: {a: 1}`, theirs: `spec: {a: 1, template: {metadata: {annotations: {at: now}}}}`},
		"beside a label":     {kind: widget, ours: `spec: {a: 1}`, theirs: `spec: {a: 1, template: {b: 1, metadata: {labels: {c: d}}}}`, undo: "/spec/template/b"},
		"a whole map":        {kind: widget, ours: `spec: {a: 1}`, theirs: `spec: {a: 1, b: {c: {d: 1}, e: 1}}`, undo: "/spec/b"},
		"beside the ignored": {kind: widget, ours: `spec: {a: 1}`, theirs: `spec: {a: 1, b: {c: 1, d: 1}}`, ignore: "/spec/b/c", undo: "/spec/b/d"},
		"a status":           {kind: widget, ours: `spec: {a: 1}`, theirs: `spec: {a: 1}, status: {b: 1}`},
		"into an empty list": {kind: widget, ours: `spec: {a: []}`, theirs: `spec: {a: [1]}`, undo: "/spec/a"},
		"a first container":  {kind: pod, ours: `spec: {containers: [` + app + `]}`, theirs: `spec: {containers: [{name: b}, ` + app + `]}`, ignore: "/spec/containers/0", undo: "/spec/containers/1"},
		"another protocol":   {kind: service, ours: `spec: {ports: [{port: 53}]}`, theirs: `spec: {ports: [{port: 53, protocol: UDP}]}`, undo: "/spec/ports/1"},
		"around the ignored": {kind: pod, theirs: `spec: {nodeSelector: {disk: ssd}}`, ignore: "/spec/nodeSelector/disk"},
		"a key":              {kind: configMap, ours: `data: {a: x}`, theirs: `data: {a: x, b: x}`, keys: "/data/b"},
		"a first key":        {kind: configMap, theirs: `binaryData: {b: eA==}`, keys: "/binaryData/b"},
		"an ignored key":     {kind: configMap, theirs: `data: {b: x}`, ignore: "/data/b"},
		"a moved key":        {kind: configMap, ours: `data: {a: x}`, theirs: `binaryData: {a: eA==}`, undo: "/binaryData"},
		"another kind's key": {kind: widget, ours: `data: {a: x}`, theirs: `data: {a: x, b: x}`, undo: "/data/b"},
	} {
		for _, manager := range []string{"kubectl-edit", "operator"} {
			t.Run(name+" by "+manager, func(t *testing.T) {
				s, g := store(t, tc.kind), goal{hub, entryOf(t, object(tc.kind, parse(t, tc.ours)))}
				g.entry.Policy.Ignore = strings.Fields(tc.ignore)
				applied(s, g.object())
				s.replace(manager, tc.theirs)
				c := hub.Observe(s.live())

				added := g.additions(&c)

				want := [][]string{strings.Fields(tc.undo), strings.Fields(tc.keys)}
				if manager == "operator" {
					want = [][]string{nil, nil}
				}
				expect(t, "what is undone, and the keys", [][]string{pointersTo(added.undo), pointersTo(added.keys)}, want)
			})
		}
	}
}

func TestReorderedItemsAreLost(t *testing.T) {
	for theirs, want := range map[string]string{`{name: b}, {name: a}`: "/spec/initContainers", `{name: a}, {name: proxy}, {name: b}`: ""} {
		s, g := store(t, pod), goal{hub, entryOf(t, object(pod, parse(t, `spec: {priority: 1, initContainers: [{name: a}, {name: b}]}`)))}
		g.entry.Policy.Ignore = []string{"/spec/priority"}
		applied(s, g.object())
		s.replace("rival", `spec: {initContainers: [`+theirs+`]}`)
		c := hub.Observe(s.live())
		expect(t, "lost after "+theirs, g.lost(&c), strings.Fields(want))
	}
}

func somePod(t *rapid.T) map[string]any {
	some := func(label string, most int, item func(name string) map[string]any) (items []any) {
		for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 1, most, rapid.ID).Draw(t, label) {
			items = append(items, item(name))
		}
		return items
	}
	value := rapid.SampledFrom([]string{"x", "y"})
	spec := map[string]any{"containers": some("containers", 3, func(name string) map[string]any {
		container := map[string]any{"name": name, "image": value.Draw(t, "image")}
		if rapid.Bool().Draw(t, "has env") {
			container["env"] = some("env", 2, func(name string) map[string]any { return map[string]any{"name": name, "value": value.Draw(t, "value")} })
		}
		return container
	})}
	if rapid.Bool().Draw(t, "has a selector") {
		spec["nodeSelector"] = map[string]any{value.Draw(t, "key"): "z"}
	}
	return spec
}

// The field manager is the API server's, so this holds the rehearsal's merge to the real one too.
func TestATransferAndAnApplyUndoAnyEdit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]string{pod, widget}).Draw(t, "kind")
		draw := func() *unstructured.Unstructured {
			if kind == pod {
				return object(kind, map[string]any{"spec": somePod(t)})
			}
			return object(kind, map[string]any{"spec": tree(t, 2)})
		}
		s, g := store(t, kind), goal{hub, entryOf(t, draw())}
		g.entry.Policy.Ignore = []string{"/metadata/labels"}
		applied(s, g.object())
		want, edit := s.body(), draw()
		if rapid.Bool().Draw(t, "by apply") {
			s.apply("kubectl", edit)
		} else {
			s.update("kubectl-edit", func(obj *unstructured.Unstructured) { obj.Object["spec"] = edit.Object["spec"] })
		}
		c := hub.Observe(s.live())

		staged := hub.transferred(s.live(), transfer{take: g.additions(&c).undo})
		s.update(hub.manager(), func(obj *unstructured.Unstructured) { obj.SetManagedFields(staged.GetManagedFields()) })
		c = hub.Observe(s.live())
		expect(t, "converged before the apply", hub.Converged(g.entry, &c, Memory{}), false)
		body := c.keepShared(g.object())
		predicted := store(t, kind)
		predicted.apply("rehearsal", object(kind, map[string]any{"spec": hub.merged(staged, body)["spec"]}))
		applied(s, body)

		expect(t, "the copy", s.body(), want)
		expect(t, "the rehearsal", predicted.body(), want)
		c = hub.Observe(s.live())
		expect(t, "converged", hub.Converged(g.entry, &c, Memory{}), true)
	})
}

func TestWhoseFieldsAdoptionTakes(t *testing.T) {
	const whole = `spec: {a: 1, b: 1, c: 1, extra: 1, replicas: 3}`
	for name, tc := range map[string]struct{ creator, creates, other, updates, takes string }{
		"a known deployer's":         {creator: "argocd-controller", creates: `spec: {extra: 1}`, takes: "/spec/extra"},
		"an unknown deployer's":      {creator: "script", creates: whole, takes: "/spec/extra"},
		"not a controller's":         {creator: "helm", creates: whole, other: "operator", updates: `spec: {a: 2, b: 1, c: 1, extra: 1, ref: 1, replicas: 3}`, takes: "/spec/extra"},
		"not those of a stranger":    {creator: "operator", creates: `spec: {extra: 1}`},
		"not what went unrecorded":   {creator: unrecorded, creates: whole},
		"not a deployer's finalizer": {creator: "helm", creates: `metadata: {finalizers: [a]}, spec: {a: 1}`},
	} {
		t.Run(name, func(t *testing.T) {
			s, g := store(t, widget), goal{hub, entryOf(t, object(widget, parse(t, `spec: {a: 1, b: 1, c: 1}`)))}
			s.apply(tc.creator, object(widget, parse(t, tc.creates)))
			if tc.other != "" {
				s.replace(tc.other, tc.updates)
			}
			expect(t, "what goes", pointersTo(extras(g.inheritance(s.live(), true))), strings.Fields(tc.takes))
		})
	}
}

func TestAValueInAControllersItemIsReportedAndNotRemoved(t *testing.T) {
	s, g := store(t, pod), goal{hub, entryOf(t, object(pod, parse(t, `spec: {containers: [{name: app}]}`)))}
	applied(s, g.object())
	s.replace("mesh", `spec: {containers: [{name: app}, {name: proxy, image: a}]}`)
	s.replace("kubectl-set", `spec: {containers: [{name: app}, {name: proxy, image: b, env: [{name: DEBUG}]}]}`)
	c := hub.Observe(s.live())

	added := g.additions(&c)

	expect(t, "undone", pointersTo(added.undo), []string{"/spec/containers/1/env"})
	expect(t, "left", pointersTo(added.stuck), []string{"/spec/containers/1/image"})
}

func TestARehearsalMergesAnItemThatNobodyHolds(t *testing.T) {
	s := store(t, pod)
	applied(s, object(pod, parse(t, `spec: {volumes: [{name: a}]}`)))
	live := s.live()
	live.Object["spec"] = parse(t, `volumes: [{name: a}, {name: certs, emptyDir: {}}]`)

	merged := hub.merged(live, object(pod, parse(t, `spec: {volumes: [{name: a}, {name: certs}]}`)))

	expect(t, "the spec", merged["spec"], live.Object["spec"])
}

func TestFewestFindsExactlyTheCulprits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		suspects := make([]field, rapid.IntRange(1, 40).Draw(t, "suspects"))
		for i := range suspects {
			suspects[i].pointer = strconv.Itoa(100 + i)
		}
		culprits := rapid.SliceOfNDistinct(rapid.SampledFrom(pointersTo(suspects)), 1, min(3, len(suspects)), rapid.ID).Draw(t, "culprits")

		found, err := fewest(suspects, func(removed []field) error {
			if sets.New(pointersTo(removed)...).HasAll(culprits...) {
				return nil
			}
			return apierrors.NewInvalid(serviceKind, "web", nil)
		})

		check(t, err)
		expect(t, "the culprits", pointersTo(found), slices.Sorted(slices.Values(culprits)))
	})
}
