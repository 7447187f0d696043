package enroll

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/tunnel"
)

func TestWhatIsLeftOutOfAGrantStays(t *testing.T) {
	shop, whole := []string{"shop"}, &v1alpha1.SyncTarget{}
	confined := &v1alpha1.SyncTarget{Spec: v1alpha1.SyncTargetSpec{Namespaces: shop}}
	for name, test := range map[string]struct {
		options AddOptions
		target  *v1alpha1.SyncTarget
		earlier []binding
		want    string
	}{
		"new":                     {want: "cluster-admin in the whole cluster"},
		"new and confined":        {options: AddOptions{Namespaces: []string{"b", "a", "b"}}, want: "admin in namespaces a, b"},
		"again":                   {target: confined, earlier: []binding{{"shop", "edit"}}, want: "edit in namespace shop"},
		"a first run that failed": {earlier: []binding{{"shop", "admin"}}, want: "admin in namespace shop"},
		"its list was lost":       {target: whole, earlier: []binding{{"shop", "admin"}}, want: "admin in namespace shop"},
		"narrowed":                {AddOptions{Namespaces: shop}, whole, []binding{{"", "cluster-admin"}}, "admin in namespace shop"},
		"narrowed with a role":    {AddOptions{Namespaces: shop}, whole, []binding{{"", "configs"}}, "configs in namespace shop"},
		"narrowed halfway":        {AddOptions{}, confined, []binding{{"", "configs"}, {"shop", "view"}}, "view in namespace shop"},
		"widened":                 {AddOptions{AllNamespaces: true}, confined, []binding{{"shop", "admin"}}, "cluster-admin in the whole cluster"},
		"another role":            {AddOptions{ClusterRoles: []string{"view"}}, confined, []binding{{"shop", "admin"}}, "view in namespace shop"},
	} {
		if got := test.options.grant(test.target, test.earlier).String(); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAConfinedTargetIsKnownByANamespace(t *testing.T) {
	g := NewWithT(t)
	cluster := &Cluster{who: kube.Identity{ID: "system"}, pins: sets.New("system", "shop")}
	stored := &credentials{}
	target := &v1alpha1.SyncTarget{Spec: v1alpha1.SyncTargetSpec{Namespaces: []string{"shop"}, Kubeconfig: v1alpha1.Kubeconfig{SecretRef: stored.ref()}}}

	target.Status.ClusterID = "shop"
	g.Expect(sameCluster("eu", target, stored, cluster)).To(Succeed())
	target.Status.ClusterID = "deleted"
	g.Expect(sameCluster("eu", target, stored, cluster)).To(MatchError(ContainSubstring("the context leads to")))
	target.Status.NamespaceUIDs = map[string]string{"shop": "shop"}
	g.Expect(sameCluster("eu", target, stored, cluster)).To(Succeed())
	target.Status.NamespaceUIDs = nil
	stored.Annotations = map[string]string{annotationCluster: "system"}
	g.Expect(sameCluster("eu", target, stored, cluster)).To(Succeed())
}

func TestAgentsOfSeveralHubsShareOnlyTheirNamespace(t *testing.T) {
	g, names := NewWithT(t), map[string]bool{}
	for _, hub := range []string{"one", "two"} {
		for _, target := range []string{"eu", strings.Repeat("a", 62) + "1", strings.Repeat("a", 62) + "2"} {
			join := tunnel.Join{Entrance: tunnel.Entrance{Hub: hub}, Target: target, Token: "t"}
			m, err := installation{Name: join.KeySecret(), Bindings: []binding{{Role: "view"}}}.manifests(join)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(m.namespace.Name).To(Equal(AgentNamespace))
			selector := m.deployment.Spec.Selector.MatchLabels[labelAgent]
			g.Expect(validation.IsValidLabelValue(selector)).To(BeEmpty())
			for _, name := range []string{"account " + m.account.Name, "selector " + selector, m.key.Name, m.join.Name, m.bindings[0].GetName()} {
				g.Expect(names).NotTo(HaveKey(name))
				names[name] = true
			}
		}
	}
}

func TestAJoinFileIsReplacedOnlyWithTheHub(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	file, refused := filepath.Join(dir, "join"), errors.New("refused")
	g.Expect(os.WriteFile(file, []byte("old"), 0o644)).To(Succeed())

	for _, unwritable := range []string{dir, filepath.Join(dir, "absent", "join")} {
		g.Expect(writeAround(unwritable, nil, func() error { return refused })).To(MatchError(HavePrefix("--join-file")))
	}
	g.Expect(writeAround(file, []byte("new"), func() error { return refused })).To(MatchError(refused))
	g.Expect(os.ReadFile(file)).To(BeEquivalentTo("old"))

	g.Expect(writeAround(file, []byte("new"), func() error { return nil })).To(Succeed())
	g.Expect(os.ReadFile(file)).To(BeEquivalentTo("new"))
	g.Expect(os.Stat(file)).To(HaveField("Mode()", os.FileMode(0o600)))
	g.Expect(os.ReadDir(dir)).To(HaveLen(1))
}

func TestASurplusBindingIsRememberedUntilItIsWantedAgain(t *testing.T) {
	g, wide := NewWithT(t), binding{Role: DefaultRole}
	narrow := grant{[]string{DefaultNamespaceRole}, []string{"shop"}}
	in := installation{Name: "agent", Bindings: []binding{wide}}
	for range 2 {
		in = installation{Name: in.Name, Bindings: narrow.bindings(), Surplus: in.surplusUnder(narrow)}
		g.Expect(in.Surplus).To(ConsistOf(wide))
	}
	g.Expect(in.surplusUnder(grant{roles: []string{DefaultRole}})).To(ConsistOf(narrow.bindings()))
}
