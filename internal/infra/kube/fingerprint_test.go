package kube_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
)

type uids = map[string]string

func TestAPinAdmitsOnlyItsCluster(t *testing.T) {
	whole := v1alpha1.SyncTargetStatus{ClusterID: "k"}
	confined := v1alpha1.SyncTargetStatus{ClusterID: "a", NamespaceUIDs: uids{"shop": "a", "blog": "b"}}
	seen := func(id string, found uids) kube.Fingerprint {
		return kube.Fingerprint{Identity: kube.Identity{ID: id}, UIDs: found}
	}
	workspace := func(id string) kube.Fingerprint {
		return kube.Fingerprint{Identity: kube.Identity{ID: id, Workspace: true}, UIDs: uids{"shop": "a"}}
	}
	for name, c := range map[string]struct {
		status   v1alpha1.SyncTargetStatus
		listed   []string
		seen     kube.Fingerprint
		admitted bool
		recorded uids
	}{
		"first contact":                   {v1alpha1.SyncTargetStatus{}, []string{"shop"}, seen("a", uids{"shop": "a"}), true, uids{"shop": "a"}},
		"no list":                         {whole, nil, seen("k", uids{"kube-system": "k"}), true, nil},
		"no list, and another cluster":    {whole, nil, seen("x", uids{"kube-system": "x"}), false, nil},
		"a list and fewer rights at once": {whole, []string{"shop"}, seen("a", uids{"shop": "a"}), true, uids{"kube-system": "k", "shop": "a"}},
		"narrowed":                        {confined, []string{"blog"}, seen("b", uids{"blog": "b"}), true, uids{"blog": "b"}},
		"one is created again":            {confined, []string{"shop", "blog"}, seen("x", uids{"shop": "x", "blog": "b"}), true, uids{"shop": "x", "blog": "b"}},
		"one is denied for now":           {confined, []string{"shop", "blog"}, seen("b", uids{"blog": "b"}), true, confined.NamespaceUIDs},
		"the list is removed":             {confined, nil, seen("k", uids{"kube-system": "k", "blog": "b"}), true, uids{"kube-system": "k"}},
		"the same names elsewhere":        {confined, []string{"shop", "blog"}, seen("x", uids{"shop": "x", "blog": "y"}), false, nil},
		"only a new one can be read":      {confined, []string{"shop", "wiki"}, seen("x", uids{"wiki": "x"}), false, nil},
		"a workspace":                     {whole, []string{"shop"}, workspace("k"), true, uids{"shop": "a"}},
		"another workspace":               {whole, []string{"shop"}, workspace("x"), false, nil},
	} {
		t.Run(name, func(t *testing.T) {
			g, pin := NewWithT(t), kube.PinOf(c.status)
			if g.Expect(pin.Admits(&c.seen, c.listed)).To(Equal(c.admitted)); c.admitted {
				g.Expect(pin.Record(&c.seen, c.listed)).To(Equal(c.recorded))
			}
		})
	}
}
