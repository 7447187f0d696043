package lab

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Endpoint is the address of a Kubernetes API, with an administrator's credentials.
type Endpoint struct {
	// Name is what messages and kubeconfigs call it.
	Name string
	// URL is the server's address. A workspace's ends in /clusters/<path>.
	URL string
	// CA verifies the server's certificate.
	CA []byte
	// Token is the bearer token.
	Token string
}

// Config returns a client configuration with no rate limit.
func (e Endpoint) Config() *rest.Config {
	return &rest.Config{
		Host:            e.URL,
		BearerToken:     e.Token,
		TLSClientConfig: rest.TLSClientConfig{CAData: e.CA},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
}

// Kubeconfig returns a self-contained kubeconfig, after edits to its one cluster and user.
func (e Endpoint) Kubeconfig(edits ...func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) ([]byte, error) {
	cluster := &clientcmdapi.Cluster{Server: e.URL, CertificateAuthorityData: e.CA}
	user := &clientcmdapi.AuthInfo{Token: e.Token}
	for _, edit := range edits {
		edit(cluster, user)
	}
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{e.Name: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{e.Name: user},
		Contexts:       map[string]*clientcmdapi.Context{e.Name: {Cluster: e.Name, AuthInfo: e.Name}},
		CurrentContext: e.Name,
	})
}

// WriteKubeconfig saves the kubeconfig at path.
func (e Endpoint) WriteKubeconfig(path string) error {
	data, err := e.Kubeconfig()
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// Get returns the body at a path below the endpoint, such as /readyz.
func (e Endpoint) Get(ctx context.Context, path string) (string, error) {
	client, err := rest.HTTPClientFor(e.Config())
	if err != nil {
		return "", err
	}
	return get(ctx, client, e.URL+path)
}

// serves returns a readiness check for a path below the endpoint.
func (e Endpoint) serves(path string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := e.Get(ctx, path)
		return err
	}
}

// at returns the endpoint at another host:port, and the origin that it had.
func (e Endpoint) at(address string) (Endpoint, *url.URL, error) {
	u, err := url.Parse(e.URL)
	if err != nil {
		return Endpoint{}, nil, err
	}
	origin := &url.URL{Scheme: u.Scheme, Host: u.Host}
	u.Host = address
	e.URL = u.String()
	return e, origin, nil
}

// get returns the body of a URL, and an error unless the status is 200.
func get(ctx context.Context, client *http.Client, address string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return "", err
	}
	req.Header.Set("Accept-Encoding", "identity") // compressing would add to what the benchmarks measure
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", address, resp.Status, body)
	}
	return string(body), err
}

// caOf returns what verifies a test server.
func caOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}
