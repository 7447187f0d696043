package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"syncset.dev/syncset/test/lab"
)

// API is one spec's view of a cluster or a workspace. The spec reaches the server directly, and
// the controller through Link and then Gate, so neither of those sees the spec's own requests.
type API struct {
	// Endpoint is the server itself.
	Endpoint lab.Endpoint
	// Gate records, denies and blocks the controller's requests.
	Gate *lab.Gate
	// Link breaks the controller's network.
	Link *lab.Link

	manager   string
	client    dynamic.Interface
	discovery *discovery.DiscoveryClient
	resources *sync.Map // from a kind to its resource
}

// NewAPI returns a view that lasts until the end of the spec.
func NewAPI(endpoint lab.Endpoint) *API {
	GinkgoHelper()
	config := endpoint.Config()
	config.Timeout = time.Minute
	a := &API{
		Endpoint:  endpoint,
		manager:   "e2e",
		client:    must(dynamic.NewForConfig(config)),
		discovery: must(discovery.NewDiscoveryClientForConfig(config)),
		resources: &sync.Map{},
	}
	a.Gate = must(lab.NewGate(endpoint))
	DeferCleanup(a.Gate.Close)
	a.Link = must(lab.NewLink(a.Gate.Endpoint))
	DeferCleanup(a.Link.Close)
	return a
}

// NewWorkspace returns an empty workspace. As a target it is called name.
func NewWorkspace(ctx context.Context, name string) *API {
	GinkgoHelper()
	return NewTenants(ctx, name)[0].API
}

// Name is the name of its SyncTarget.
func (a *API) Name() string { return a.Endpoint.Name }

// As returns the same API, written to by another field manager.
func (a *API) As(manager string) *API {
	other := *a
	other.manager = manager
	return &other
}

// Kubeconfig leads a controller here, through Link and Gate.
func (a *API) Kubeconfig(edits ...func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) string {
	GinkgoHelper()
	return string(must(a.Link.Kubeconfig(edits...)))
}

// Kubectl returns the real kubectl, for Run.
func (a *API) Kubectl() lab.CLI {
	GinkgoHelper()
	return must(lab.NewKubectl(tempDir(), a.Endpoint, servers.Binaries))
}

// CLI returns the syncset command, for Run.
func (a *API) CLI() lab.CLI {
	GinkgoHelper()
	return must(lab.NewSyncSet(tempDir(), a.Endpoint))
}

// Requests polls the controller's requests for objects since Gate.Reset. It leaves out what the
// controller sends whether or not there is work: discovery, watches, the probe and the leader's Lease.
func (a *API) Requests(filters ...lab.Filter) func() []lab.Request {
	work := func(r lab.Request) bool {
		return r.Resource != "" && !lab.Watches(r) && !lab.Probes(r) && !lab.Election(r)
	}
	return func() []lab.Request { return a.Gate.Requests(append([]lab.Filter{work}, filters...)...) }
}

var errNotServed = errors.New("the kind is not served")

func (a *API) resource(gvk schema.GroupVersionKind, namespace string) (dynamic.ResourceInterface, error) {
	cached, _ := a.resources.Load(gvk)
	if resource, ok := cached.(dynamic.NamespaceableResourceInterface); ok {
		return resource.Namespace(namespace), nil
	}
	served, err := a.discovery.ServerResourcesForGroupVersion(gvk.GroupVersion().String())
	if err != nil {
		return nil, fmt.Errorf("%s on %s: %w", gvk, a.Name(), err)
	}
	for _, r := range served.APIResources {
		if r.Kind == gvk.Kind && !strings.Contains(r.Name, "/") {
			resource := a.client.Resource(gvk.GroupVersion().WithResource(r.Name))
			a.resources.Store(gvk, resource)
			return resource.Namespace(namespace), nil
		}
	}
	return nil, fmt.Errorf("%s on %s: %w", gvk, a.Name(), errNotServed)
}

// absent reports whether an object is missing, or its namespace or its kind.
func absent(err error) bool { return apierrors.IsNotFound(err) || errors.Is(err, errNotServed) }

func ignoreAbsent(err error) error {
	if absent(err) {
		return nil
	}
	return err
}
