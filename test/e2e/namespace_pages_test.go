package e2e

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
)

// withEmptyFirstPage leads to an API whose list at a path begins with a page that has only a token, as any list may.
func withEmptyFirstPage(api *API, path, kind string) *API {
	GinkgoHelper()
	const token = "first-page"
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(api.Endpoint.URL)))
	proxy.Transport, proxy.FlushInterval = must(rest.TransportFor(api.Endpoint.Config())), -1
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case r.URL.Path == path && query.Has("limit") && !query.Has("continue"):
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "%sList", "metadata": {"continue": %q}, "items": []}`, kind, token)
			return
		case query.Get("continue") == token:
			query.Del("continue")
			r.URL.RawQuery = query.Encode()
		}
		proxy.ServeHTTP(w, r)
	}))
	DeferCleanup(server.Close)
	endpoint := api.Endpoint
	endpoint.URL, endpoint.CA = server.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return NewAPI(endpoint)
}

var _ = Describe("A namespace whose last copy goes", func() {
	It("stays if someone else's object comes after an empty page", func(ctx SpecContext) {
		hub = StartHub(ctx, withEmptyFirstPage(eu, "/api/v1/namespaces/"+ns+"/secrets", "Secret"))
		settings, namespace := ConfigMap("settings"), Namespaces.New(ns)
		hub.Sync(ctx, SyncSet("app", ConfigMaps), settings)
		before := eu.Get(ctx, namespace)
		eu.Apply(ctx, Secret("theirs"))

		hub.Delete(ctx, settings)

		Eventually(eu.Object(namespace)).Should(BeReleased(before))
		Expect(eu.Object(Secret("theirs"))()).To(Exist())
	})
})
