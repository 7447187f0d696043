package enroll

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/internal/infra/kube"
)

// lagging is a hub whose SyncTargets have gone with their CRD, and whose discovery has them for so many more answers.
type lagging int

func (l *lagging) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	if r.URL.Path != kube.APIPath(syncTargets.GroupVersion()) || *l == 0 {
		http.NotFound(w, r)
		return w.Result(), nil
	}
	*l--
	_, err := w.WriteString(`{"resources": [{"name": "synctargets", "kind": "SyncTarget", "verbs": ["watch"]}]}`)
	return w.Result(), err
}

func TestAKindHasNoObjectsOnlyOnceDiscoveryAgreesThatItHasGone(t *testing.T) {
	for answers, outcome := range map[lagging]OmegaMatcher{0: Succeed(), 3: Succeed(), 1000: MatchError(ContainSubstring("could not find"))} {
		synctest.Test(t, func(t *testing.T) {
			g := NewWithT(t)
			hub := func() *kube.Endpoint {
				e, err := kube.NewEndpoint(&rest.Config{Host: "http://127.0.0.1", Transport: new(answers)})
				g.Expect(err).NotTo(HaveOccurred())
				return e
			}

			objects, err := syncTargets.list(t.Context(), hub())

			g.Expect(err).To(outcome)
			g.Expect(objects).To(BeEmpty())
			g.Expect(syncTargets.orphan(t.Context(), hub(), "eu", true)).To(outcome)
		})
	}
}
