package apply

import (
	"maps"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
)

// sync applies obj over the stored object, and returns what was sent.
func (s stored) sync(obj *unstructured.Unstructured, ignore ...string) *unstructured.Unstructured {
	c := hub.Observe(s.live())
	desired := c.keepShared(hub.desired(entryOf(s.t, obj), false))
	leave(desired, s.live(), hub.ownFields(s.live()), ignore)
	s.apply(hub.manager(), desired)
	return desired
}

func TestIgnoredFieldsKeepTheirLiveValues(t *testing.T) {
	for name, tc := range map[string]struct{ kind, ignore, first, theirs, next, want string }{
		"theirs":            {deployment, "/spec/replicas", `replicas: 1`, `replicas: 5`, `replicas: 2, paused: true`, `replicas: 5, paused: true`},
		"still ours":        {deployment, "/spec/replicas", `replicas: 1`, `replicas: 1`, `replicas: 2`, `replicas: 1`},
		"left the source":   {deployment, "/spec/replicas", `replicas: 1`, `replicas: 1`, `paused: true`, `replicas: 1, paused: true`},
		"removed":           {deployment, "/spec/replicas", `replicas: 1, paused: true`, `paused: true`, `replicas: 1, paused: true`, `paused: true`},
		"a longer name":     {widget, "/spec/a", `a: 1, ab: 1`, `a: 2, ab: 2`, `a: 1, ab: 1`, `a: 2, ab: 1`},
		"nested pointers":   {widget, "/spec/a /spec/a/b", `a: {b: 1}, c: 1`, `c: 1`, `a: {b: 1}, c: 1`, `c: 1`},
		"pointing nowhere":  {widget, "/spec/a/b /spec/l/7 /spec/l/- /spec/x/y /kind", `a: 1, l: [1]`, `a: 1, l: [1]`, `a: 2, l: [2]`, `a: 2, l: [2]`},
		"an atomic map":     {service, "/spec/selector", `selector: {app: blue}`, `selector: {app: green}`, `selector: {app: blue}`, `selector: {app: green}`},
		"in an atomic map":  {service, "/spec/selector/hash", `selector: {app: a}`, `selector: {app: a, hash: x}`, `selector: {app: b}`, `selector: {app: b, hash: x}`},
		"in an atomic list": {widget, "/spec/l/0", `l: [1, 1]`, `l: [2, 2]`, `l: [1, 3]`, `l: [2, 3]`},
		"behind an inserted item": {
			pod, "/spec/containers/0/image", `containers: [{name: a, image: x}]`, `containers: [{name: proxy, image: p}, {name: a, image: z}]`,
			`containers: [{name: a, image: x}]`, `containers: [{name: proxy, image: p}, {name: a, image: z}]`,
		},
		"in a new item": {
			pod, "/spec/containers/1/image", `containers: [{name: a}]`, `containers: [{name: a}]`,
			`containers: [{name: a}, {name: b, image: x}]`, `containers: [{name: a}, {name: b, image: x}]`,
		},
		"items of one name": {
			widget, "/spec/mounts/1/path", `mounts: [{name: v, path: a}, {name: v, path: b}]`, `mounts: [{name: v, path: a}, {name: v, path: b}]`,
			`mounts: [{name: v, path: a}, {name: v, path: c}]`, `mounts: [{name: v, path: a}, {name: v, path: b}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec := func(fields string) map[string]any { return map[string]any{"spec": parse(t, fields)} }
			s := store(t, tc.kind)
			s.sync(object(tc.kind, spec(tc.first)))
			s.replace("rival", "spec: {"+tc.theirs+"}")
			s.sync(object(tc.kind, spec(tc.next)), strings.Fields(tc.ignore)...)
			expect(t, "the copy", s.body(), spec(tc.want))
		})
	}
}

func TestIgnoredValuesAreNeitherChangedNorTaken(t *testing.T) {
	pointers := rapid.SampledFrom([]string{"/spec/a", "/spec/b~1~0", "/spec/left", "/spec/right"})
	rapid.Check(t, func(t *rapid.T) {
		s, ignore := store(t, widget), rapid.SliceOfN(pointers, 1, 3).Draw(t, "ignore")
		s.sync(object(widget, map[string]any{"spec": tree(t, 2)}))
		theirs := tree(t, 2)
		s.update("rival", func(obj *unstructured.Unstructured) { obj.Object["spec"] = theirs })
		ignored := func(pointer string, _ int64) bool { return within(pointer, ignore) }
		before := object(widget, map[string]any{"spec": theirs})
		notOurs := s.lost(before)

		next := object(widget, map[string]any{"spec": tree(t, 2)})
		s.sync(next, ignore...)

		live, want := leaves("", s.body()), leaves("", next.Object)
		maps.DeleteFunc(want, ignored)
		for pointer, value := range leaves("/spec", theirs) {
			if _, stated := want[pointer]; ignored(pointer, value) || !stated && within(pointer, notOurs) {
				want[pointer] = value
			}
			if ignored(pointer, value) {
				expect(t, pointer+" is someone else's", within(pointer, s.lost(before)), within(pointer, notOurs))
			}
		}
		expect(t, "the copy", live, want)
	})
}
