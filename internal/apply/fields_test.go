package apply

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
)

func TestLostFields(t *testing.T) {
	const dns = `spec: {ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]}`
	for name, tc := range map[string]struct{ kind, ours, theirs, lost string }{
		"a changed key":        {configMap, `data: {a: x, b: x}`, `data: {a: z, b: x}`, "/data/a"},
		"an added key":         {configMap, `data: {a: x}`, `data: {a: x, b: x}`, ""},
		"a removed map":        {configMap, `data: {a: x, b: x}`, ``, "/data/a /data/b"},
		"an escaped key":       {widget, `spec: {a/b~c: x}`, `spec: {a/b~c: z}`, "/spec/a~1b~0c"},
		"an emptied map":       {widget, `spec: {a: x}`, `spec: {}`, "/spec/a"},
		"a map of other keys":  {widget, `spec: {a: x}`, `spec: {b: x}`, "/spec/a"},
		"an atomic map":        {service, `spec: {selector: {a: x}}`, `spec: {selector: {a: x, b: x}}`, "/spec/selector/a"},
		"an atomic list":       {widget, `spec: {args: [a]}`, `spec: {args: [a, b]}`, "/spec/args"},
		"a changed item":       {pod, `spec: {containers: [{name: a}, {name: b, image: x}]}`, `spec: {containers: [{name: a}, {name: b, image: z}]}`, "/spec/containers/1/image"},
		"a removed item":       {pod, `spec: {containers: [{name: a}, {name: b}]}`, `spec: {containers: [{name: b}]}`, "/spec/containers/0"},
		"an inserted item":     {pod, `spec: {containers: [{name: a}]}`, `spec: {containers: [{name: proxy}, {name: a}]}`, ""},
		"a filled empty map":   {pod, `spec: {securityContext: {}}`, `spec: {securityContext: {runAsUser: 1}}`, ""},
		"values left unstored": {pod, `spec: {hostname: a, volumes: [], affinity: null}`, `spec: {hostname: a}`, ""},
		"the status":           {widget, `spec: {a: x}, status: {a: x}`, `spec: {a: x}, status: {a: z}`, ""},
		"a defaulted key":      {service, `spec: {ports: [{port: 80}]}`, `spec: {ports: [{port: 80, protocol: TCP}]}`, ""},
		"the TCP of two ports": {service, dns, `spec: {ports: [{name: udp, port: 53, protocol: UDP}]}`, "/spec/ports/0"},
		"the UDP of two ports": {service, dns, `spec: {ports: [{name: tcp, port: 53}]}`, "/spec/ports/1"},
	} {
		t.Run(name, func(t *testing.T) {
			s, desired := store(t, tc.kind), object(tc.kind, parse(t, tc.ours))
			s.apply(hub.manager(), desired)
			expect(t, "lost at first", s.lost(desired), nil)
			s.replace("rival", tc.theirs)
			expect(t, "lost", s.lost(desired), strings.Fields(tc.lost))
		})
	}
}

func TestLostItemsOfASet(t *testing.T) {
	s, desired := store(t, configMap), object(configMap, parse(t, `metadata: {finalizers: [a, b]}`))
	s.apply(hub.manager(), desired)
	s.update("rival", func(obj *unstructured.Unstructured) { obj.SetFinalizers([]string{"c", "a"}) })
	expect(t, "lost", s.lost(desired), []string{"/metadata/finalizers/1"})
}

// tree draws nested maps. A key always has the same type, as it would under a schema.
func tree(t *rapid.T, depth int) map[string]any {
	node := map[string]any{}
	for _, key := range []string{"a", "b/~", "left", "right"} {
		switch nested := len(key) > 3; {
		case nested && depth == 0, !rapid.Bool().Draw(t, "has "+key):
		case nested:
			if below := tree(t, depth-1); len(below) > 0 { // an applied empty map takes all that is put in it along
				node[key] = below
			}
		default:
			node[key] = rapid.Int64Range(0, 1).Draw(t, key)
		}
	}
	return node
}

// leaves maps the pointer of each number to its value.
func leaves(pointer string, value any) map[string]int64 {
	found := map[string]int64{}
	switch value := value.(type) {
	case int64:
		found[pointer] = value
	case map[string]any:
		for key, child := range value {
			maps.Copy(found, leaves(pointer+"/"+escape(key), child))
		}
	}
	return found
}

func TestExactlyTheChangedValuesAreLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, desired := store(t, widget), object(widget, map[string]any{"spec": tree(t, 2)})
		s.apply(hub.manager(), desired)
		theirs := tree(t, 2)
		s.update("rival", func(obj *unstructured.Unstructured) { obj.Object["spec"] = theirs })

		ours, live, lost := leaves("", desired.Object), leaves("/spec", theirs), s.lost(desired)
		for pointer, value := range ours {
			now, ok := live[pointer]
			expect(t, pointer+" is lost", slices.Contains(lost, pointer), !ok || now != value)
		}
		s.apply(hub.manager(), desired)
		expect(t, "lost after the repair", s.lost(desired), nil)
	})
}
