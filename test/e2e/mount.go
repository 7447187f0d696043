package e2e

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/test/lab"
)

// Mounts is the kind of a consumer.
var Mounts = Kind{APIVersion: "mounts.syncset.dev/v1alpha1", Kind: "Mount", ClusterScoped: true}

// MountFlags returns the flags for a mount proxy on a free port, and its URL.
func MountFlags() (flags []string, url string) {
	GinkgoHelper()
	address := must(lab.FreeAddress())
	return []string{"--mount-bind-address=" + address, "--mount-url=https://" + address}, "https://" + address
}

// Grant lists exactly these workspaces in the mounts of a SyncTarget.
func (h *Hub) Grant(ctx context.Context, target *API, workspaces ...string) {
	GinkgoHelper()
	grants := []map[string]string{}
	for _, workspace := range workspaces {
		grants = append(grants, map[string]string{"workspace": workspace})
	}
	h.Set(ctx, SyncTarget(target.Name()), "spec.mounts", grants)
}

// Caller sends plain requests, whose paths and headers no client library would.
type Caller struct {
	Token        string
	Headers      http.Header
	Certificates []tls.Certificate
}

// With returns a caller who sends one more header.
func (c Caller) With(name, value string) Caller {
	headers := http.Header{name: {value}}
	for name, values := range c.Headers {
		headers[name] = values
	}
	c.Headers = headers
	return c
}

// Open returns the response to a GET, whose body lasts until ctx ends.
func (c Caller) Open(ctx context.Context, url string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return nil, err
	}
	for name, values := range c.Headers {
		req.Header[name] = values
	}
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	// The proxy signs its own certificate.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true, Certificates: c.Certificates}}
	return transport.RoundTrip(req)
}

// Code returns the status code of a GET. A failure must come as a Kubernetes Status.
func (c Caller) Code(ctx context.Context, url string) (int, error) {
	resp, err := c.Open(ctx, url)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode == http.StatusOK {
		return resp.StatusCode, err
	}
	GinkgoWriter.Printf("GET %s: %s", url, body)
	var status metav1.Status
	err = json.Unmarshal(body, &status)
	return int(status.Code), err
}
