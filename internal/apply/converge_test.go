package apply

import (
	"io"
	"net/http"
	"net/http/httptest"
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
