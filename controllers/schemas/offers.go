package schemas

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/kcp/kinds"
)

// offerTimeout bounds how long a slow target delays an import.
const offerTimeout = 20 * time.Second

var errDown = errors.New("a target is not Ready")

// offer is one target's schema of a kind.
type offer struct {
	target string
	crd    *apiextensionsv1.CustomResourceDefinition
	err    error
}

// collectOffers asks the targets at once, and may make do with the first. silent says why some did not answer.
func collectOffers(ctx context.Context, clusters []*state.Cluster, gvk schema.GroupVersionKind, first bool) (offers []offer, silent error) {
	ctx, cancel := context.WithTimeout(ctx, offerTimeout)
	defer cancel()
	answers := make([]offer, len(clusters))
	slots := make(chan struct{}, 4) // an OpenAPI document takes megabytes
	var asking sync.WaitGroup
	for i, c := range clusters {
		answers[i] = offer{target: c.Name, err: errDown}
		if endpoint := c.Endpoint(); endpoint != nil {
			asking.Go(func() {
				slots <- struct{}{}
				defer func() { <-slots }()
				if answers[i].crd, answers[i].err = kinds.Read(ctx, endpoint, gvk); first && answers[i].err == nil {
					cancel()
				}
			})
		}
	}
	asking.Wait()
	for _, answer := range answers {
		switch {
		case answer.err == nil:
			offers = append(offers, answer)
		case !errors.Is(answer.err, kube.ErrNotServed) && !errors.Is(answer.err, context.Canceled) && (silent == nil || errors.Is(silent, errDown)):
			silent = fmt.Errorf("on %s: %w", answer.target, answer.err)
		}
	}
	return offers, silent
}

func disagreement(gvk schema.GroupVersionKind, offers []offer) string {
	for _, other := range offers {
		if kinds.Digest(other.crd) != kinds.Digest(offers[0].crd) {
			return fmt.Sprintf("%s and %s have different schemas for %s; the hub's stays as it is until they agree", offers[0].target, other.target, gvk.GroupKind())
		}
	}
	return ""
}
