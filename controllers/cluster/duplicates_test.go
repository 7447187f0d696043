package cluster

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
)

func TestTheTargetThatHadANamespaceFirstKeepsIt(t *testing.T) {
	pinned := func(name, recorded string, listed ...string) *v1alpha1.SyncTarget {
		obj := &v1alpha1.SyncTarget{}
		obj.Name, obj.Spec.Namespaces = name, listed
		obj.Status.ClusterID, obj.Status.NamespaceUIDs = name, map[string]string{recorded: "uid"}
		return obj
	}
	later := pinned("b", "blog", "blog")
	for name, c := range map[string]struct {
		earlier          *v1alpha1.SyncTarget
		yields, prevails bool
	}{
		"apart":               {pinned("a", "shop", "shop"), false, false},
		"widened":             {pinned("a", "shop", "shop", "blog"), true, false},
		"its list is removed": {pinned("a", "shop"), true, false},
		"both have it":        {pinned("a", "blog", "blog"), false, true},
		"it never had a list": {pinned("a", "kube-system"), false, true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(yields(c.earlier, later)).To(Equal(c.yields))
			g.Expect(yields(later, c.earlier)).To(Equal(c.prevails))
		})
	}
}
