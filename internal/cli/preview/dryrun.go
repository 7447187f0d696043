package preview

import (
	"errors"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/internal/infra/kube"
)

// newDryEndpoint returns an endpoint through which nothing can be changed, so that the controller's
// own code can be run against it.
func newDryEndpoint(cfg *rest.Config) (*kube.Endpoint, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return dryRun{next} })
	return kube.NewEndpoint(cfg)
}

// deletedKey has a *bool in a context, which is set if a request under it would have deleted something.
type deletedKey struct{}

type dryRun struct{ next http.RoundTripper }

func (d dryRun) RoundTrip(request *http.Request) (*http.Response, error) {
	switch request.Method {
	case http.MethodGet:
		return d.next.RoundTrip(request)
	case http.MethodDelete: // a server reads its options from the body, and would overlook the query
		if deleted, ok := request.Context().Value(deletedKey{}).(*bool); ok {
			*deleted = true
		}
		return nil, errors.New("a preview deletes nothing")
	}
	request = request.Clone(request.Context())
	query := request.URL.Query()
	query.Set("dryRun", metav1.DryRunAll)
	request.URL.RawQuery = query.Encode()
	return d.next.RoundTrip(request)
}
