package cluster

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/target"
)

// pages is an API that answers only these paths, and fails at all others.
type pages map[string]string

const forbidden = `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Forbidden", "code": 403}`

func (p pages) RoundTrip(r *http.Request) (*http.Response, error) {
	body, ok := p[r.URL.Path]
	if !ok {
		return nil, errors.New("no answer")
	}
	code := http.StatusOK
	if body == forbidden {
		code = http.StatusForbidden
	}
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestATargetIsHeldUntilARivalIsRuledOutOrHasNothingToLose(t *testing.T) {
	const (
		whole   = `status: {clusterID: k, conditions: [{type: Ready, status: "True"}]}`
		dead    = `status: {clusterID: k, conditions: [{type: Ready, status: "False"}]}`
		newcome = `spec: {namespaces: [shop]}`
		pinned  = `spec: {namespaces: [shop]}, status: {clusterID: s, namespaceUIDs: {shop: s}}`
		earlier = `spec: {namespaces: [blog, shop]}, status: {clusterID: b, namespaceUIDs: {blog: b, shop: old}}`
	)
	shop := func(uid string) pages {
		return pages{"/api/v1/namespaces/shop": `{"metadata": {"uid": "` + uid + `"}}`}
	}
	copies := func(items string) pages {
		return pages{
			"/api/v1":                            `{"resources": [{"name": "configmaps", "kind": "ConfigMap", "namespaced": true, "verbs": ["list", "watch"]}]}`,
			"/api/v1/namespaces/shop/configmaps": `{"apiVersion": "v1", "kind": "ConfigMapList", "items": [` + items + `]}`,
		}
	}
	hidden := copies("")
	hidden["/api/v1/namespaces/shop/configmaps"] = forbidden
	found := duplicateOf(
		&v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: "eu"}, Spec: v1alpha1.SyncTargetSpec{Namespaces: []string{"shop"}}},
		&v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: "rival"}},
	)
	for name, tc := range map[string]struct {
		obj, rival  string
		own, theirs pages
		reason      string
	}{
		"the rival has its namespace":                               {newcome, whole, pages{}, shop("s"), reasonDuplicate},
		"the rival has another":                                     {newcome, whole, pages{}, shop("x"), ""},
		"the rival is slow":                                         {newcome, whole, pages{}, pages{}, plan.ReasonUnverified},
		"the rival is not probed yet":                               {newcome, whole, copies(""), nil, plan.ReasonUnverified},
		"a dead one may have copies":                                {newcome, dead, copies("{}"), nil, plan.ReasonUnverified},
		"its copies cannot be sought":                               {newcome, dead, pages{}, nil, plan.ReasonUnverified},
		"its copies may not be listed":                              {newcome, dead, hidden, nil, plan.ReasonUnverified},
		"a dead one has no copies here":                             {newcome, dead, copies(""), nil, ""},
		"a dead one once listed the namespace":                      {newcome, `status: {clusterID: k, namespaceUIDs: {shop: x}, conditions: [{type: Ready, status: "False"}]}`, copies("{}"), nil, plan.ReasonUnverified},
		"it was found to be a dead one's duplicate":                 {newcome + `, status: {conditions: [{type: Ready, message: "` + found.Error() + `"}]}`, dead, copies(""), nil, reasonDuplicate},
		"it was admitted earlier":                                   {pinned, dead, copies("{}"), nil, ""},
		"the dead one returns":                                      {dead, pinned, shop("s"), nil, reasonDuplicate},
		"it returns elsewhere":                                      {dead, pinned, shop("x"), nil, ""},
		"it returns slowly":                                         {dead, pinned, pages{}, nil, plan.ReasonUnverified},
		"the rival was first in a namespace that was created again": {earlier, pinned, pages{}, nil, reasonDuplicate},
		"the rival has yet to see that": {
			newcome + `, status: {conditions: [{type: Ready, reason: DuplicateCluster}]}`, earlier, pages{}, shop("s"), reasonDuplicate,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, h := NewWithT(t), statetest.New(t)
			links := &Links{Hub: h.Hub, API: h.API, probers: map[string]*prober{}}
			register := func(name, fields string, api pages, uids map[string]string) (*v1alpha1.SyncTarget, *target.Probe) {
				obj, record := &v1alpha1.SyncTarget{}, &v1alpha1.Inventory{}
				h.Decode(`metadata: {name: `+name+`}, `+fields, obj)
				h.Decode(`status: {kinds: [{apiVersion: v1, kind: ConfigMap}]}`, record)
				if record.Name = name; name == "rival" && len(obj.Status.NamespaceUIDs) > 0 {
					record.Status.NamespaceUIDs = map[string]string{"shop": "s"}
				}
				h.API.SyncTargets.Objects.Set(name, obj)
				h.API.Inventories.Objects.Set(name, record)
				if api == nil {
					return obj, nil
				}
				endpoint, err := kube.NewEndpoint(&rest.Config{Host: "http://127.0.0.1", Transport: api})
				g.Expect(err).NotTo(HaveOccurred())
				if !confined(obj) {
					uids = map[string]string{metav1.NamespaceSystem: "k"}
				}
				probe := &target.Probe{Endpoint: endpoint, Cluster: &kube.Fingerprint{Identity: kube.Identity{ID: cmp.Or(obj.Status.ClusterID, "s")}, UIDs: uids}}
				links.probers[name] = &prober{run: &run{namespaces: obj.Spec.Namespaces}}
				links.probers[name].run.last.Store(probe)
				return obj, probe
			}
			register("rival", tc.rival, tc.theirs, map[string]string{"blog": "b", "shop": "old"})
			obj, probe := register("eu", tc.obj, tc.own, map[string]string{"shop": "s"})

			g.Expect(links.duplicate(t.Context(), obj, probe).Reason).To(Equal(tc.reason))
		})
	}
}
