package mount

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/transport"
)

// through forwards one request to a server, with a kubeconfig that names no CA.
func through(t *testing.T, server *httptest.Server, header http.Header) *httptest.ResponseRecorder {
	t.Helper()
	t.Cleanup(server.Close)
	c, err := newCluster(fmt.Appendf(nil, `{apiVersion: v1, kind: Config, clusters: [{name: c, cluster: {server: %q}}],
  contexts: [{name: c, context: {cluster: c}}]}`, server.URL))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(c.close)
	w, req := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/mounts/abc/eu-1/api", http.NoBody)
	req.Header = header
	c.forward(w, req, "/api", transport.ImpersonationConfig{UserName: "alice"})
	return w
}

func TestARedirectIsNotPassedOn(t *testing.T) {
	g := NewWithT(t)

	w := through(t, httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusFound)), http.Header{})

	g.Expect(w.Code).To(Equal(http.StatusBadGateway))
	g.Expect(w.Header()).NotTo(HaveKey("Location"))
}

func TestAnUpgradeVerifiesTheCluster(t *testing.T) {
	t.Setenv("DISABLE_HTTP2", "true") // setting up HTTP/2 happens to give a transport a TLS configuration
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the request reached a server with an unknown certificate")
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()

	w := through(t, server, http.Header{"Upgrade": {"SPDY/3.1"}})

	NewWithT(t).Expect(w.Code).To(Equal(http.StatusServiceUnavailable))
}
