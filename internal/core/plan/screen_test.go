package plan_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
)

const (
	asConfigMap = ", as: {apiVersion: v1, kind: ConfigMap}"
	// password fits into a label and a name.
	password = `object.data.password.lowerAscii().replace("=", "")`
)

func secrets(fields string) string {
	return "resources: [{apiVersion: v1, kind: Secret" + fields + "}], "
}

func relatedBy(fields string) string {
	return ", related: [{identifier: a, origin: Hub, apiVersion: v1, kind: ConfigMap, " + fields + "}]"
}

// planSecret plans a Secret, or a Pod that needs it. Only eu-1 has git.
func planSecret(t *testing.T, spec string) *plan.Plan {
	t.Helper()
	h := newHub(t, spec+everywhere)
	h.Targets[0].Spec.Git = &v1alpha1.Git{Mode: v1alpha1.GitMirror}
	db, pod := object(t, "v1 Secret shop/db", ""), object(t, "v1 Pod shop/web", "")
	db.Object["data"] = map[string]any{"password": "aHVudGVyMg=="}
	pod.Object["spec"] = map[string]any{"containers": []any{map[string]any{"name": "web"}}, "volumes": []any{map[string]any{"name": "db", "secret": map[string]any{"secretName": "db"}}}}
	h.Find = func(key plan.Key, _ string) ([]*plan.Object, error) {
		if key == plan.KeyOf(db) {
			return []*plan.Object{plan.NewObject(db)}, nil
		}
		return nil, nil
	}
	if h.Sets[0].Names(pod.GroupVersionKind().GroupKind()) {
		return h.plan(pod)
	}
	return h.plan(db)
}

func TestGitGetsNoValueOfASecret(t *testing.T) {
	set := func(path, value string) string {
		return fmt.Sprintf("transforms: [{match: {kind: Secret}, set: [{path: %s, value: %q}]}], ", path, value)
	}
	patch := func(operations string) string {
		return fmt.Sprintf("transforms: [{patches: [{patch: %q}]}], ", operations)
	}
	plain := secrets("")
	for name, c := range map[string]struct{ spec, hold string }{
		"another kind":  {secrets(asConfigMap), "spec.resources[0].as: "},
		"an annotation": {plain + patch(`- {op: copy, from: /data/password, path: /metadata/annotations/note}`), "/metadata/annotations/note"},
		"a part":        {plain + set("/metadata/labels/note", "object.data.password.substring(2, 3)"), "/metadata/labels/note"},
		"a hash":        {plain + set("/metadata/labels/sum", "hash(object.data.password)"), "/metadata/labels/sum"},
		"a key":         {plain + set("/data", "{"+password+": 'YQ=='}"), "makes /data from"},
		"a name":        {secrets(", naming: {name: '" + password + "'}"), "naming.name: "},
		"a namespace":   {secrets(", naming: {namespace: '" + password + "'}"), "naming.namespace: "},
		"a related one": {secrets(relatedBy(`name: "'a'", targetName: '` + password + `'`)), "related[0].targetName: "},
		"a dependency":  {"resources: [{apiVersion: v1, kind: Pod}], " + set("/type", password), "/type"},
		"a test":        {plain + patch(`- {op: test, path: /data/password, value: aHVudGVyMg==}`), "only for certain values"},

		"no transform":         {spec: plain},
		"a move within data":   {spec: plain + patch(`- {op: move, from: /data/password, path: /data/pass}`)},
		"a part in stringData": {spec: plain + set("/stringData/start", "object.data.password.substring(0, 8)")},
		"a constant":           {spec: plain + set("/metadata/labels/at", "target.metadata.name")},
		"the keys":             {spec: plain + set("/metadata/annotations/keys", "object.data.map(k, k).join(',')")},
		"a name from metadata": {spec: secrets(`, naming: {name: "object.metadata.name + '-copy'"}`)},
		"as a Secret":          {spec: secrets(", as: {apiVersion: v1, kind: Secret}")},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			p := planSecret(t, c.spec)
			on := func(target string) plan.Output {
				return p.Outputs[slices.IndexFunc(p.Outputs, func(c plan.Output) bool { return c.Target == target })]
			}
			with, without := on("eu-1"), on("eu-2")
			g.Expect(without).To(And(HaveField("Hold.Error()", ""), HaveField("Unscreened", true)))
			g.Expect(with.Unscreened).To(BeFalse())
			if c.hold == "" {
				g.Expect(with.Hold.Error()).To(BeEmpty())
				g.Expect(with.Entry).NotTo(BeNil())
				return
			}
			g.Expect(with.Entry).To(BeNil())
			g.Expect(with.Hold.Error()).To(And(ContainSubstring(c.hold), ContainSubstring("git could get a Secret's value in plain text")))
			g.Expect(with.ID.String() + with.Hold.Error()).NotTo(MatchRegexp("(?i)aHVudGVy|bIWveHWz"))
		})
	}
}

func TestGitGetsNoRelatedSecretAsAnotherKind(t *testing.T) {
	g := NewWithT(t)
	p := planSecret(t, `resources: [{apiVersion: v1, kind: Pod, dependencies: false, related: [{`+fromHub+`name: "'db'"`+asConfigMap+`}]}], `)
	with, without := p.Outputs[0], p.Outputs[2]
	g.Expect(with).To(And(HaveField("Entry", BeNil()), HaveField("Hold.Error()", ContainSubstring("related[0].as: "+"git could get a Secret's value in plain text"))))
	g.Expect(without).To(And(HaveField("ID.Kind", "ConfigMap"), HaveField("Hold.Error()", ""), HaveField("Unscreened", true)))
}

func TestNoMessageQuotesASecretThatIsSentAsAnotherKind(t *testing.T) {
	for want, fields := range map[string]string{
		"targetName: the expression failed on a Secret":   `name: "'a'", targetName: "{'a': 'b'}[object.data.password]"`,
		"targetName: what it yields for this Secret":      `name: "'a'", targetName: "object.data.password + '/'"`,
		"targetNamespace: what it yields for this Secret": `name: "'a'", targetNamespace: object.data.password`,
	} {
		outputs := planSecret(t, secrets(asConfigMap+relatedBy(fields))).Outputs
		NewWithT(t).Expect(outputs[len(outputs)-1].Hold.Error()).To(And(ContainSubstring(want), Not(ContainSubstring("aHVudGVy"))))
	}
}
