package cli

import (
	"context"
	"errors"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/internal/infra/kube"
)

// readyTimeout is shorter than that of the Deployment's probe.
const readyTimeout = 4 * time.Second

// serves checks that the hub answers, takes our credentials and has an API group. Anyone may ask
// the probe, so the cause goes only to the log.
func serves(hub *kube.Endpoint, api schema.GroupVersion) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), readyTimeout)
		defer cancel()
		if err := hub.GetJSON(ctx, "/apis/"+api.String(), &metav1.APIResourceList{}); err != nil {
			log.FromContext(ctx).Info("Not ready: the hub does not serve "+api.String(), "cause", kube.Describe(err))
			return errors.New("the hub cannot be used; the log says why")
		}
		return nil
	}
}
