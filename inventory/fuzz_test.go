package inventory_test

import (
	"io/fs"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/inventory"
)

// FuzzParseSource checks that what is accepted means the same once it has been stored again.
func FuzzParseSource(f *testing.F) {
	for _, ref := range []string{"Secret/shop/db", "1x7k:Deployment.apps/shop/web", "ClusterRole.rbac.authorization.k8s.io//system:view", "a:b:C./d/e", "addon@Job.batch/shop/certs", "a@b@C/d/e", "//", "://0", ".//0"} {
		f.Add(ref)
	}
	f.Fuzz(func(t *testing.T, ref string) {
		if source, err := inventory.ParseSource(ref); err == nil {
			NewWithT(t).Expect(inventory.ParseSource(source.Ref())).To(Equal(source))
		}
	})
}

// FuzzPathOfID checks that no name leads out of its place in a target's directory.
func FuzzPathOfID(f *testing.F) {
	f.Add("apps", "Deployment", "shop", "web")
	f.Add("", "Con", "..", "../../.git/config")
	f.Add("a/b", "é", "_cluster", `C:\nul`)
	f.Fuzz(func(t *testing.T, group, kind, namespace, name string) {
		g := NewWithT(t)
		path := inventory.ID{Group: group, Kind: kind, Namespace: namespace, Name: name}.Path()
		g.Expect(fs.ValidPath(path)).To(BeTrue(), path)
		g.Expect(strings.Split(path, "/")).To(And(HaveLen(3), HaveEach(MatchRegexp(`^[-+_a-z0-9][-+_.a-z0-9]{0,140}$`))))
	})
}

// FuzzParseMarker checks that a marker is either refused by its name, or names a target that can be written again.
func FuzzParseMarker(f *testing.F) {
	for _, text := range []string{string(inventory.Marker("eu-1")), "\ufefftarget: 'no'\r\nformat: 1\r\n", "format: 2", "a: &a [*a]"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		g := NewWithT(t)
		if target, err := inventory.ParseMarker(data); err != nil {
			g.Expect(err).To(MatchError(HavePrefix(inventory.MarkerPath)))
		} else {
			g.Expect(inventory.ParseMarker(inventory.Marker(target))).To(Equal(target))
		}
	})
}
