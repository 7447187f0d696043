package plan_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
)

const (
	restarting = `resources: [{apiVersion: apps/v1, kind: Deployment, restartOnChange: true, `
	reading    = `spec: {template: {metadata: null, spec: {
		containers: [{name: app, env: [{name: P, valueFrom: {secretKeyRef: {name: db, key: password}}}]}],
		imagePullSecrets: [{name: registry}],
		volumes: [{name: a, configMap: {name: settings}}, {name: b, configMap: {name: local}}]}}}`
)

// shop is a workload, and what it refers to.
type shop struct {
	*hub
	web, settings, db, registry *unstructured.Unstructured
	key                         string
}

func newShop(t *testing.T, spec string) *shop {
	manifest := func(name, fields string) *unstructured.Unstructured {
		obj := object(t, name, "")
		obj.SetUID("")
		decode(t, strings.ReplaceAll(fields, "\t", " "), &obj.Object)
		return obj
	}
	s := &shop{
		hub: newHub(t, spec), key: "one", web: manifest("apps/v1 Deployment shop/web", reading),
		settings: manifest("v1 ConfigMap shop/settings", "data: {color: blue}"),
		db:       manifest("v1 Secret shop/db", "data: {password: YQ==, other: YQ==}"),
		registry: manifest("v1 Secret shop/registry", "data: {token: YQ==}"),
	}
	withRelated(s.hub)
	s.objects = append(s.objects, s.settings, s.db, s.registry)
	s.RestartKey = func() ([]byte, error) { return []byte(s.key), nil }
	return s
}

// outputs returns the workload's own, by target.
func (s *shop) outputs() (own []plan.Output) {
	var p *plan.Plan
	if len(s.Sets[0].Spec.Bundles) > 0 {
		p = s.bundling(unpacked(s.t, s.web, s.settings, s.db, s.registry)).planBundled(s.web)
	} else {
		p = s.plan(s.web)
	}
	for _, o := range p.Outputs {
		if !o.Rule.Passive {
			own = append(own, o)
		}
	}
	return own
}

func digestIn(o plan.Output) string {
	digest, _, _ := unstructured.NestedString(o.Entry.Object().Object, "spec", "template", "metadata", "annotations", v1alpha1.AnnotationConfigDigest)
	return digest
}

func setData(obj *unstructured.Unstructured, key, value string) {
	obj.Object["data"].(map[string]any)[key] = value
}

var restartingSpecs = map[string]string{
	"with dependencies":    everywhere + restarting + `}], `,
	"without dependencies": everywhere + restarting + `dependencies: false}], `,
	"in a Bundle":          everywhere + `bundles: [{name: addon, restartOnChange: true}], `,
}

func TestPodsRollOnlyForWhatTheyRead(t *testing.T) {
	for how, spec := range restartingSpecs {
		for name, tc := range map[string]struct {
			edit  func(*shop)
			rolls bool
		}{
			"a value":           {func(s *shop) { setData(s.settings, "color", "red") }, true},
			"a new key":         {func(s *shop) { setData(s.settings, "size", "") }, true},
			"binary data":       {func(s *shop) { s.settings.Object["binaryData"] = map[string]any{"logo": "YQ=="} }, true},
			"a Secret's value":  {func(s *shop) { setData(s.db, "password", "Yg==") }, true},
			"an object's going": {func(s *shop) { s.settings.SetName("other") }, true},
			"the hub's key":     {func(s *shop) { s.key = "two" }, true},
			"an unread key":     {func(s *shop) { setData(s.db, "other", "Yg==") }, false},
			"a pull Secret":     {func(s *shop) { setData(s.registry, "token", "Yg==") }, false},
			"a label":           {func(s *shop) { s.settings.SetLabels(map[string]string{"a": "b"}) }, false},
			"a restore":         {func(s *shop) { s.db.SetUID("new"); s.db.SetResourceVersion("7") }, false},
		} {
			t.Run(name+" "+how, func(t *testing.T) {
				g, s := NewWithT(t), newShop(t, spec)
				before := s.outputs()
				g.Expect(digestIn(before[0])).To(MatchRegexp(`^hmac-sha256:[0-9a-f]{32}$`))
				g.Expect(before[0].Restarts).To(BeTrue())
				g.Expect(before[1].Entry).To(BeIdenticalTo(before[0].Entry))

				tc.edit(s)

				g.Expect(s.outputs()[0].Entry.Equal(before[0].Entry)).To(Equal(!tc.rolls))
			})
		}
	}
}

func TestTheDigestIsOfWhatEachTargetGets(t *testing.T) {
	const transforms = `transforms: [{targetSelector: {matchLabels: {region: us}}, patches: [{target: {kind: ConfigMap}, patch: '{"data": {"color": "green"}}'}]}]`
	for how, spec := range restartingSpecs {
		t.Run(how, func(t *testing.T) {
			g, s, plain := NewWithT(t), newShop(t, spec+transforms), newShop(t, restartingSpecs["with dependencies"])
			own := s.outputs()

			g.Expect(digestIn(own[0])).To(Equal(digestIn(plain.outputs()[0])))
			setData(plain.settings, "color", "green")
			g.Expect(digestIn(own[2])).To(Equal(digestIn(plain.outputs()[0])))
		})
	}
}

func TestABundlesConfigurationIsFoundUnderItsNameOnTheTarget(t *testing.T) {
	g, s := NewWithT(t), newShop(t, restartingSpecs["in a Bundle"]+`transforms: [{namespace: elsewhere}]`)
	before := s.outputs()[0]
	setData(s.settings, "color", "red")

	g.Expect(before.ID.Namespace).To(Equal("elsewhere"))
	g.Expect(digestIn(s.outputs()[0])).NotTo(Equal(digestIn(before)))
}

func TestAWorkloadIsHeldRatherThanGivenAGuess(t *testing.T) {
	for _, how := range []string{"with dependencies", "without dependencies"} {
		t.Run(how, func(t *testing.T) {
			g, s := NewWithT(t), newShop(t, restartingSpecs[how])
			s.unreadable = "Secret"
			g.Expect(s.outputs()).To(HaveEach(SatisfyAll(HaveField("Entry", BeNil()), HaveField("Unsure", false), HaveField("Hold.Message", HaveSuffix("Secret shop/db: denied")))))

			s.unreadable, s.RestartKey = "", func() ([]byte, error) { return nil, plan.ErrKeyUnread }
			g.Expect(s.outputs()).To(HaveEach(SatisfyAll(HaveField("Entry", BeNil()), HaveField("Unsure", true))))

			s.db.SetName("other")
			g.Expect(digestIn(s.outputs()[0])).To(HavePrefix("sha256:"), "a ConfigMap needs no key")

			s.Find = func(plan.Key, string) ([]*plan.Object, error) { return nil, plan.ErrNotYet }
			g.Expect(s.outputs()).To(HaveEach(SatisfyAll(HaveField("Entry", BeNil()), HaveField("Unsure", true))))
		})
	}
}

func TestTheDigestIsTheSameUnderReview(t *testing.T) {
	for how, spec := range restartingSpecs {
		t.Run(how, func(t *testing.T) {
			s := newShop(t, spec+`transforms: [{labels: {team: shop}}]`)
			s.Targets[0].Spec.Git = &v1alpha1.Git{Mode: v1alpha1.GitReview}
			own := s.outputs()

			NewWithT(t).Expect(own[0].Entry).To(SatisfyAll(Not(BeNil()), BeIdenticalTo(own[1].Entry)))
		})
	}
}
