// Package kube talks to one Kubernetes API, and tells what is gone from what is only invisible.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	mountsv1alpha1 "syncset.dev/syncset/api/mounts/v1alpha1"
	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/fence"
)

// Scheme has the built-in kinds, CRDs, kcp's exports and bindings, and ours.
var Scheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(errors.Join(
		clientgoscheme.AddToScheme(s), apiextensionsv1.AddToScheme(s), apisv1alpha1.AddToScheme(s),
		v1alpha1.AddToScheme(s), mountsv1alpha1.AddToScheme(s),
	))
	return s
}()

// Endpoint is a cluster or a workspace.
type Endpoint struct {
	// Config and Client reach it.
	Config *rest.Config
	Client client.Client
	// Export is set where it is a shard of an export's virtual workspace.
	Export string
	// Namespaces, if any, are the only ones that are to be used there.
	Namespaces []string
	// Verify, if set, is asked before each list and watch whether the right server answers.
	Verify func(context.Context) error

	rest rest.Interface
}

// ClientConfig returns a copy of cfg with what all of our clients have in common.
func ClientConfig(cfg *rest.Config) *rest.Config {
	cfg = rest.CopyConfig(cfg)
	cfg.QPS = -1 // load is bounded by the number of workers, and by the server's 429s
	cfg.UserAgent = "syncset"
	cfg.WarningHandlerWithContext = rest.NoWarnings{} // a webhook's warning may quote a Secret
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return dryRun{next: fence.Transport(next)} })
	return cfg
}

// NewEndpoint makes the clients for cfg, and sends no request.
func NewEndpoint(cfg *rest.Config) (*Endpoint, error) {
	cfg = ClientConfig(cfg)
	httpClient, err := rest.HTTPClientFor(cfg)
	if err != nil {
		return nil, err
	}
	typed, err := client.New(cfg, client.Options{HTTPClient: httpClient, Scheme: Scheme})
	if err != nil {
		return nil, err
	}
	raw, err := rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(cfg), httpClient)
	if err != nil {
		return nil, err
	}
	return &Endpoint{Config: cfg, Client: tolerant{typed}, rest: raw}, nil
}

// Confined reports whether only some of its namespaces are to be used, and nothing cluster-scoped.
func (e *Endpoint) Confined() bool { return e != nil && len(e.Namespaces) > 0 }

// Scopes returns the namespaces to list in order to see all that may be seen. The empty one stands for all.
func (e *Endpoint) Scopes() []string {
	if e.Confined() {
		return e.Namespaces
	}
	return []string{metav1.NamespaceAll}
}

// Get reads an object live. It returns nil only if the server says that this very object does not
// exist: a missing kind, binding or workspace is a 404 too, and is returned as an error.
func (e *Endpoint) Get(ctx context.Context, r Resource, namespace, name string) (*unstructured.Unstructured, error) {
	obj, err := e.Objects(r, namespace).Get(ctx, name, metav1.GetOptions{})
	if IsGone(err, r.Plural, name) {
		return nil, nil //nolint:nilnil // absence is an answer here, not a failure
	}
	return obj, err
}

// IsGone reports whether err is a 404 that names the object.
func IsGone(err error, plural, name string) bool {
	var status apierrors.APIStatus
	if !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) || !errors.As(err, &status) {
		return false
	}
	details := status.Status().Details
	return details != nil && details.Kind == plural && details.Name == name
}

// GetJSON decodes the document at an absolute path. client-go's discovery and OpenAPI would take no context.
func (e *Endpoint) GetJSON(ctx context.Context, path string, into any) error {
	result := e.rest.Get().AbsPath(path).SetHeader("Accept", "application/json").Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("the answer to %s is not from a Kubernetes API: %w", path, err)
	}
	return nil
}
