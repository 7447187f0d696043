package kube

import (
	"context"
	"errors"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type dryRunKey struct{}

// DryRun returns a context under which no Endpoint stores or deletes anything. deleted is set if a request would have deleted.
func DryRun(ctx context.Context) (_ context.Context, deleted *bool) {
	deleted = new(bool)
	return context.WithValue(ctx, dryRunKey{}, deleted), deleted
}

// DryRunTransport treats every request as if it were under DryRun.
func DryRunTransport(next http.RoundTripper) http.RoundTripper { return dryRun{next, true} }

type dryRun struct {
	next   http.RoundTripper
	always bool
}

func (d dryRun) WrappedRoundTripper() http.RoundTripper { return d.next }

func (d dryRun) RoundTrip(request *http.Request) (*http.Response, error) {
	deleted, asked := request.Context().Value(dryRunKey{}).(*bool)
	switch {
	case request.Method == http.MethodGet, !asked && !d.always:
		return d.next.RoundTrip(request)
	case request.Method == http.MethodDelete: // a server reads its options from the body, and would overlook the query
		if asked {
			*deleted = true
		}
		return nil, errors.New("a dry run deletes nothing")
	}
	request = request.Clone(request.Context())
	query := request.URL.Query()
	query.Set("dryRun", metav1.DryRunAll)
	request.URL.RawQuery = query.Encode()
	return d.next.RoundTrip(request)
}
