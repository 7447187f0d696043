// Command simulator is an API server for benchmarks alone, which holds any number of clusters in memory. It knows
// ConfigMaps, Secrets and Namespaces, and one field manager. It validates nothing, and never stands in a test of behaviour.
package main

import (
	"crypto/tls"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"sync"

	"k8s.io/client-go/util/cert"
)

func main() {
	address, caFile := flag.String("address", "127.0.0.1:0", "where to listen"), flag.String("ca", "ca.crt", "the file to write the certificate to")
	flag.Parse()
	log.Fatal(serve(*address, *caFile))
}

func serve(address, caFile string) error {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return err
	}
	if err := os.WriteFile(caFile, certPEM, 0o600); err != nil {
		return err
	}
	server := &http.Server{Addr: address, Handler: routes(), TLSConfig: &tls.Config{Certificates: []tls.Certificate{pair}}, ErrorLog: log.New(io.Discard, "", 0)}
	return server.ListenAndServeTLS("", "")
}

var kinds = map[string]string{"configmaps": "ConfigMap", "secrets": "Secret", "namespaces": "Namespace"}

const discovery = `{"kind": "APIResourceList", "groupVersion": "v1", "resources": [
	{"name": "configmaps", "kind": "ConfigMap", "namespaced": true, "verbs": ["create", "watch"]},
	{"name": "secrets", "kind": "Secret", "namespaced": true, "verbs": ["create", "watch"]},
	{"name": "namespaces", "kind": "Namespace", "verbs": ["create", "watch"]}]}`

// routes makes a cluster when it is first asked for.
func routes() http.Handler {
	mux := http.NewServeMux()
	for path, answer := range map[string]string{"/version": `{"gitVersion": "v1.34.0"}`, "/api": `{"versions": ["v1"]}`, "/apis": `{"groups": []}`, "/api/v1": discovery} {
		mux.HandleFunc("/{cluster}"+path, func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, []byte(answer)) })
	}
	var stores sync.Map
	for _, path := range []string{"{resource}", "{resource}/{name}", "namespaces/{namespace}/{resource}", "namespaces/{namespace}/{resource}/{name}"} {
		mux.HandleFunc("/{cluster}/api/v1/"+path, func(w http.ResponseWriter, r *http.Request) {
			key := r.PathValue("cluster") + "/" + r.PathValue("resource")
			s, ok := stores.Load(key)
			if !ok {
				s, _ = stores.LoadOrStore(key, newStore(r.PathValue("cluster"), r.PathValue("resource")))
			}
			s.(*store).ServeHTTP(w, r)
		})
	}
	return mux
}

func reply(w http.ResponseWriter, code int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(body) // the caller has gone
}

func refuse(w http.ResponseWriter, r *http.Request, code int, reason string) {
	reply(w, code, fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, "reason": %q, "details": {"kind": %q, "name": %q}}`,
		code, reason, r.PathValue("resource"), r.PathValue("name")))
}
