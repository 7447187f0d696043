package apply

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

func TestARefusedReplacementIsWordedOnOneLine(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.Method == http.MethodDelete {
			w.WriteHeader(http.StatusForbidden)
			_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 403, "message": "it is protected"}`)
			return
		}
		_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "Namespace"}`)
	}))
	defer server.Close()
	endpoint, err := kube.NewEndpoint(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	content, err := inventory.NewContent(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": "shop"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	a := attempt{Target: Target{Hub: hub, Endpoint: endpoint, Resource: namespaces}, goal: goal{hub, &inventory.Entry{Content: content}}}

	_, got := explain(a.recreate(t.Context(), &Copy{Marked: true}), content.ID())
	if want := "deleting the copy to replace it: it is protected"; got.Message != want {
		t.Errorf("got %q, want %q", got.Message, want)
	}
}

func TestAHookIsReplacedEvenIfOnlyItsMetadataChanges(t *testing.T) {
	const hook = "helm.sh/hook: pre-upgrade"
	for name, c := range map[string]struct {
		bundle, annotation string
		recreate, replaced bool
	}{
		"a hook":            {"addon", hook, true, true},
		"one that opts out": {"addon", hook, false, false},
		"another Job":       {"addon", "team: shop", true, false},
		"a live source":     {"", hook, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			job := func(version string) *inventory.Entry {
				entry := entryOf(t, object("batch/v1 Job", parse(t, "metadata: {labels: {chart: "+version+"}, annotations: {"+c.annotation+"}}")))
				entry.Source.Bundle, entry.Policy.Recreate = c.bundle, c.recreate
				return entry
			}
			onTarget := store(t, "batch/v1 Job")
			onTarget.apply(hub.manager(), hub.desired(job("v1"), false))
			live := onTarget.live()
			var deleted atomic.Bool
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				deleted.CompareAndSwap(false, r.Method == http.MethodDelete)
				w.Header().Set("Content-Type", "application/json")
				_ = json.NewEncoder(w).Encode(live)
			}))
			defer server.Close()
			endpoint, err := kube.NewEndpoint(&rest.Config{Host: server.URL})
			check(t, err)
			target := Target{Hub: hub, Endpoint: endpoint, Resource: kube.Resource{GroupVersionKind: live.GroupVersionKind(), Plural: "jobs", Namespaced: true}}

			target.Converge(t.Context(), job("v1"), new(hub.Observe(live)), Memory{})
			expect(t, "replaced with no change", deleted.Load(), false)
			target.Converge(t.Context(), job("v2"), new(hub.Observe(live)), Memory{})
			expect(t, "replaced", deleted.Load(), c.replaced)
		})
	}
}
