package tunnel

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/internal/core/text"
	"syncset.dev/syncset/internal/infra/kube"
)

// forwarder sends whatever it is asked to one API server, with the agent's credentials.
type forwarder struct {
	// upgrades speaks HTTP/1.1, since HTTP/2 has none.
	plain, upgrades *httputil.ReverseProxy
	allowMounts     bool
}

func newForwarder(cfg *rest.Config, allowMounts bool) (*forwarder, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.DisableCompression = true // the hub asks for that itself, and gets it as it comes
	server, _, err := rest.DefaultServerUrlFor(cfg)
	plain, plainErr := rest.TransportFor(cfg)
	cfg.NextProtos = []string{"http/1.1"}
	upgrades, upgradesErr := rest.TransportFor(cfg)
	return &forwarder{proxyTo(server, plain), proxyTo(server, upgrades), allowMounts}, errors.Join(err, plainErr, upgradesErr)
}

func proxyTo(server *url.URL, transport http.RoundTripper) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(server)
			maps.DeleteFunc(r.Out.Header, func(name string, _ []string) bool {
				return name == "Authorization" || strings.HasPrefix(name, "X-Remote-")
			})
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			cause := "the agent cannot reach its API server: " + text.Printable(kube.Describe(err))
			w.Header().Set(failureHeader, cause)
			refuse(w, http.StatusBadGateway, cause)
		},
	}
}

func (f *forwarder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	impersonates := slices.ContainsFunc(slices.Collect(maps.Keys(r.Header)), func(name string) bool { return strings.HasPrefix(name, "Impersonate-") })
	switch {
	case r.Method == http.MethodConnect, !strings.HasPrefix(r.URL.Path, "/"), slices.Contains(strings.Split(r.URL.Path, "/"), ".."):
		refuse(w, http.StatusBadRequest, "the agent forwards only to paths of its own API server")
	case impersonates && !f.allowMounts: // without its headers, the request would have all of the agent's rights
		refuse(w, http.StatusForbidden, "the cluster's owner has not allowed mounts; that takes the agent's flag --allow-mounts")
	case r.Header.Get("Upgrade") != "":
		f.upgrades.ServeHTTP(w, r)
	default:
		f.plain.ServeHTTP(w, r)
	}
}

func refuse(w http.ResponseWriter, code int, message string) {
	status := apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "", 0, false).ErrStatus
	status.TypeMeta, status.Message, status.Details = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, message, nil
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(status) // the hub has gone
}

// failureHeader marks an answer that is the agent's own, for want of the API server's.
const failureHeader = "Syncset-Agent-Failure"

// failures turns such an answer into what a direct connection would give, so that an outage is not taken for a refusal.
type failures struct{ next http.RoundTripper }

func (f failures) WrappedRoundTripper() http.RoundTripper { return f.next }

func (f failures) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := f.next.RoundTrip(request)
	if err != nil || response.Header.Get(failureHeader) == "" {
		return response, err
	}
	defer response.Body.Close()
	return nil, errors.New(text.Clip(response.Header.Get(failureHeader), 512))
}
