package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// keyedList is a list in which a create or an update may repeat a key, while a server-side apply may not.
type keyedList struct {
	// holder leads to the map that has the list in field.
	holder path
	field  string
	key    func(item any) string
	// fold returns the list without repeats, and may change the rest of holder to keep the meaning.
	fold func(l keyedList, holder map[string]any, items []any) []any
}

var (
	// podLists start at a pod's spec.
	podLists = []keyedList{
		{path{"containers", eachItem}, "env", nameOf, foldEnv},
		{path{"initContainers", eachItem}, "env", nameOf, foldEnv},
		{path{"containers", eachItem}, "ports", portKey, foldPorts},
		{path{"initContainers", eachItem}, "ports", portKey, foldPorts},
		{nil, "hostAliases", aliasKey, foldAliases},
		{nil, "imagePullSecrets", nameOf, lastWins},
	}
	podKinds  = slices.Concat(scalable, []string{"Pod", "PodTemplate", "DaemonSet.apps", jobKind, "CronJob.batch"})
	kindLists = map[string][]keyedList{
		"ServiceAccount":           {{nil, "secrets", nameOf, lastWins}},
		endpointSliceKind:          {{path{"endpoints", eachItem}, "addresses", itself, lastWins}},
		"CSIDriver.storage.k8s.io": {{path{"spec"}, "volumeLifecycleModes", itself, lastWins}},
	}
)

// withoutRepeats returns obj itself if no list repeats a key. The pods of a custom kind are left as they are unless
// keyedPods says that its schema has keys: otherwise a repeat does no harm.
func withoutRepeats(obj *unstructured.Unstructured, keyedPods bool) *unstructured.Unstructured {
	found := false
	eachRepeating(obj, keyedPods, func(keyedList, map[string]any, []any) { found = true })
	if !found {
		return obj
	}
	obj = obj.DeepCopy()
	eachRepeating(obj, keyedPods, func(l keyedList, holder map[string]any, items []any) { holder[l.field] = l.fold(l, holder, items) })
	return obj
}

func eachRepeating(obj *unstructured.Unstructured, keyedPods bool, do func(l keyedList, holder map[string]any, items []any)) {
	search := func(from map[string]any, lists []keyedList) {
		for _, l := range lists {
			for _, holder := range valuesAt(from, l.holder) {
				holder, _ := holder.(map[string]any)
				if items, _ := holder[l.field].([]any); l.repeats(items) {
					do(l, holder, items)
				}
			}
		}
	}
	search(obj.Object, kindLists[kindOf(obj)])
	if keyedPods || slices.Contains(podKinds, kindOf(obj)) {
		for _, pod := range Pods(obj.Object) {
			search(pod.Spec, podLists)
		}
	}
}

// keysContainers reports whether a set has a list of containers item by item, as a schema with list keys makes it.
func keysContainers(set fieldSet) bool {
	for key, child := range set {
		child, _ := child.(map[string]any)
		if key == "f:containers" && len(child) > 0 || keysContainers(child) {
			return true
		}
	}
	return false
}

func (l keyedList) repeats(items []any) bool {
	seen := sets.New[string]()
	for _, item := range items {
		seen.Insert(l.key(item))
	}
	return seen.Len() < len(items)
}

// merged joins each item with the earlier one of its key, in the place of that.
func (l keyedList) merged(items []any, join func(earlier, later map[string]any)) (result []any) {
	first := map[string]int{}
	for _, item := range items {
		i, seen := first[l.key(item)]
		if !seen {
			first[l.key(item)], result = len(result), append(result, item)
			continue
		}
		earlier, isMap := result[i].(map[string]any)
		if later, ok := item.(map[string]any); ok && isMap {
			join(earlier, later)
		}
	}
	return result
}

func lastWins(l keyedList, _ map[string]any, items []any) []any {
	return l.merged(items, maps.Copy)
}

// foldAliases keeps every host name, since each item is a line of /etc/hosts.
func foldAliases(l keyedList, _ map[string]any, items []any) []any {
	return l.merged(items, func(earlier, later map[string]any) {
		names, _ := earlier["hostnames"].([]any)
		if more, _ := later["hostnames"].([]any); len(more) > 0 {
			earlier["hostnames"] = append(names, more...)
		}
	})
}

// foldPorts gives the container's probes and hooks the number of a port whose name has lost.
func foldPorts(l keyedList, container map[string]any, items []any) []any {
	lost := map[string]any{}
	for _, port := range items {
		port, _ := port.(map[string]any)
		lost[nameOf(port)] = port["containerPort"]
	}
	items = lastWins(l, container, items)
	for _, port := range items {
		delete(lost, nameOf(port))
	}
	for _, handler := range []string{"livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"} {
		for _, action := range []string{"httpGet", "tcpSocket"} {
			call, _ := valueAt(container, append(strings.Split(handler, "."), action)...).(map[string]any)
			if name, ok := call["port"].(string); ok && lost[name] != nil {
				call["port"] = lost[name]
			}
		}
	}
	return items
}

func itself(item any) string { return fmt.Sprint(item) }

func aliasKey(item any) string {
	alias, _ := item.(map[string]any)
	return fmt.Sprint(alias["ip"])
}

func portKey(item any) string {
	port, _ := item.(map[string]any)
	protocol, _ := port["protocol"].(string)
	return fmt.Sprint(port["containerPort"], "/", cmp.Or(protocol, "TCP"))
}
