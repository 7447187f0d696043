package apply

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/inventory"
)

// A history makes an object from what we would apply.
type history func(s stored, desired *unstructured.Unstructured)

func applied(s stored, desired *unstructured.Unstructured) { s.apply(hub.manager(), desired) }

func edited(changes ...func(*unstructured.Unstructured)) history {
	return func(s stored, desired *unstructured.Unstructured) {
		applied(s, desired)
		for _, change := range changes {
			s.update("rival", change)
		}
	}
}

func without(field string, keys ...string) func(*unstructured.Unstructured) {
	return func(obj *unstructured.Unstructured) {
		for _, key := range keys {
			unstructured.RemoveNestedField(obj.Object, "metadata", field, key)
		}
	}
}

func with(field, key, value string) func(*unstructured.Unstructured) {
	return func(obj *unstructured.Unstructured) {
		obj.Object["metadata"].(map[string]any)[field].(map[string]any)[key] = value
	}
}

func TestWhoseObjectItIs(t *testing.T) {
	unlabel, unmark := without("labels", labelHub, labelHubNamespace), without("annotations", markSyncSets, markDigest, markPrune)
	wipe := func(obj *unstructured.Unstructured) { obj.SetManagedFields([]metav1.ManagedFieldsEntry{{}}) }
	for name, tc := range map[string]struct {
		history         history
		known           types.UID
		managed, marked bool
		// obstacle is a part of the reason, and adoptable says that adopt: true lifts it.
		obstacle  string
		adoptable bool
	}{
		"ours":                {history: applied, managed: true, marked: true},
		"edited":              {history: edited(with("labels", "team", "a")), managed: true, marked: true},
		"unlabelled":          {history: edited(unlabel), managed: true},
		"relabelled":          {history: edited(with("labels", labelHub, "other")), managed: true},
		"with a changed mark": {history: edited(with("annotations", markPrune, "enabled")), managed: true},
		"released":            {history: edited(unlabel, unmark), managed: true},
		"released by another source": {
			history: edited(unlabel, unmark, with("annotations", markSource, "ConfigMap/old/web")), known: "uid",
			managed: true, obstacle: "released when ConfigMap old/web went", adoptable: true,
		},
		"wiped, and remembered": {history: edited(wipe), known: "uid"},
		"wiped":                 {history: edited(wipe), obstacle: "not ours", adoptable: true},
		"a clone with our managed fields": {
			history:  edited(func(obj *unstructured.Unstructured) { obj.SetName("clone") }),
			obstacle: "not ours", adoptable: true,
		},
		"with copied marks": {
			history:  func(s stored, desired *unstructured.Unstructured) { s.apply("operator", desired) },
			obstacle: "not ours", adoptable: true,
		},
		"a stranger": {
			history:  func(s stored, _ *unstructured.Unstructured) { s.apply("kubectl", object(configMap, nil)) },
			obstacle: "not ours", adoptable: true,
		},
		"taken by another hub": {
			history: func(s stored, desired *unstructured.Unstructured) {
				applied(s, desired)
				with("labels", labelHub, "other")(desired)
				s.apply(Hub("other").manager(), desired)
			},
			known: "uid", managed: true, obstacle: `copy of hub "other"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, entry := store(t, configMap), entryOf(t, object(configMap, parse(t, `data: {a: x}`)))
			tc.history(s, hub.desired(entry, false))
			live := s.live()
			live.SetUID("uid")
			c := hub.Observe(live)
			expect(t, "managed, marked, carries", []bool{c.Managed, c.Marked, c.Carries(entry)}, []bool{tc.managed, tc.marked, tc.marked})

			obstacle, adopting := hub.obstacle(live, &c, entry, tc.known)
			reason := obstacle.Error()
			if adopting || (reason == "") != (tc.obstacle == "") || !strings.Contains(reason, tc.obstacle) {
				t.Errorf("obstacle = %q, %v; want %q", reason, adopting, tc.obstacle)
			}
			entry.Policy.Adopt = true
			obstacle, adopting = hub.obstacle(live, &c, entry, tc.known)
			reason = obstacle.Error()
			expect(t, "adopting, refused", []bool{adopting, reason != ""}, []bool{tc.adoptable, tc.obstacle != "" && !tc.adoptable})
		})
	}
}

func TestATenantAdoptsOnlyWhatIsItsOwn(t *testing.T) {
	entry := entryOf(t, object(configMap, nil))
	entry.Source.Workspace, entry.Policy.Adopt = "2x8kq", true
	for name, tc := range map[string]struct {
		namespace, name, label string
		adopted                bool
	}{
		"the provider's":         {namespace: "shared", name: "settings"},
		"another tenant's":       {namespace: "shared", name: "settings", label: "9zzzz"},
		"api-syncagent's for it": {namespace: "shared", name: "settings", label: "2x8kq", adopted: true},
		"in its namespace":       {namespace: "2x8kq-shop", name: "settings", adopted: true},
		"with its id as a name":  {namespace: "shared", name: "settings-2x8kq", adopted: true},
	} {
		live := object(configMap, nil)
		live.SetUID("uid")
		live.SetNamespace(tc.namespace)
		live.SetName(tc.name)
		live.SetLabels(map[string]string{agentCluster: tc.label})
		c := hub.Observe(live)
		obstacle, adopting := hub.obstacle(live, &c, entry, "")
		reason := obstacle.Error()
		expect(t, name, []bool{adopting, reason == ""}, []bool{tc.adopted, tc.adopted})
	}
}

func TestCopyCarriesOnlyItsOwnEntry(t *testing.T) {
	s, entry := store(t, configMap), entryOf(t, object(configMap, nil))
	applied(s, hub.desired(entry, false))
	c := hub.Observe(s.live())
	for name, change := range map[string]func(*inventory.Entry){
		"content":      func(e *inventory.Entry) { e.Content = entryOf(t, object(configMap, parse(t, `data: {a: x}`))).Content },
		"source":       func(e *inventory.Entry) { e.Source.Namespace = "other" },
		"SyncSets":     func(e *inventory.Entry) { e.SyncSets = []string{"shop", "other"} },
		"prune policy": func(e *inventory.Entry) { e.Policy.Prune = inventory.PruneDisabled },
	} {
		other := *entry
		change(&other)
		expect(t, "carries an entry with other "+name, c.Carries(&other), false)
	}
}

func TestDeleteRefusesACopyWithoutOurMarks(t *testing.T) {
	// The target has no endpoint, so the refusal must come before any request.
	if err := (Target{Hub: hub}).Delete(t.Context(), NamespaceID("shop"), &Copy{Managed: true}); err == nil {
		t.Error("got no error")
	}
}
