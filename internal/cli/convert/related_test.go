package convert_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

const (
	secrets = "origin: service, kind: Secret, cleanup: true, "
	named   = "object: {template: {template: a}}"
)

func relating(fields string, more ...string) string {
	return published(append(more, widgets, "related: [{identifier: it, "+fields+"}]")...)
}

func TestReferencesNameWhatTheyDid(t *testing.T) {
	for reference, want := range map[string]string{
		`{path: spec.secret}`:                                               `[key]`,
		`{path: spec.blank}`:                                                `[]`,
		`{path: spec.secrets}`:                                              `[a, b]`,
		`{path: spec.secrets.1}`:                                            `[b]`,
		`{path: spec.secrets.5}`:                                            `[]`,
		`{path: status.secret}`:                                             `[]`,
		`{path: 'metadata.labels.example\.com/tier'}`:                       `[gold]`,
		`{path: spec.users.#.secret}`:                                       `[ann, bob]`,
		`{path: spec.nobody.#.secret}`:                                      `[]`,
		`{path: spec.secret, regex: {replacement: fixed}}`:                  `[fixed]`,
		`{path: spec.secrets, regex: {pattern: (.+), replacement: $1-tls}}`: `[a-tls, b-tls]`,
	} {
		t.Run(reference, func(t *testing.T) {
			g, spec := converted(t, relating(secrets+"object: {reference: "+reference+"}"))
			g.Expect(toYAML(g, eval(g, spec.Resources[0].Related[0].Name, source))).To(MatchYAML(want))
		})
	}
}

func TestRelatedResources(t *testing.T) {
	const returned = "origin: Target, apiVersion: v1, kind: Secret, "
	for name, c := range map[string]struct{ from, want, note string }{
		"no cleanup": {"origin: service, kind: Secret, " + named, returned + `name: "'a'", deletionPolicy: Orphan`, ""},
		"a built-in resource": {
			"origin: kcp, group: networking.k8s.io, version: v1, resource: networkpolicies, syncStatus: true, watch: {byOwner: {}}, " + named,
			`origin: Hub, apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, syncStatus: true, name: "'a'"`, "",
		},
		"a published resource": {
			"origin: kcp, group: example.com, version: v1, resource: widgets, projection: {version: v1}, " + named,
			`origin: Hub, apiVersion: example.com/v1, kind: Widget, name: "'a'"`, "",
		},
		"another provider's resource": {
			"origin: kcp, group: a.io, version: v1, resource: policies, identityHash: abc, " + named,
			`origin: Hub, apiVersion: a.io/v1, kind: Policy, identityHash: abc, name: "'a'"`, "spec.related[0].resource: the kind Policy is a guess",
		},
		"a name for each side": {
			secrets + `object: {template: {template: '{{ if eq .Side "kcp" }}mine{{ else }}{{ .Object.metadata.name }}{{ end }}'}}`,
			returned + `name: "'mine'", targetName: object.metadata.name`, "",
		},
		"a namespace for each side": {
			"origin: kcp, kind: Secret, " + `object: {template: {template: a}, namespace: {template: {template: '{{ if ne .Side "kcp" }}{{ .ClusterName }}-{{ end }}keys'}}}`,
			`origin: Hub, apiVersion: v1, kind: Secret, name: "'a'", namespace: "'keys'", targetNamespace: "workspace.name + '-' + 'keys'"`, "",
		},
		"a namespace that a tenant may lack": {
			secrets + "object: {template: {template: a}, namespace: {template: {template: keys}}}",
			returned + `name: "'a'", namespace: "'keys'"`, "spec.related[0].object.namespace: the agent created this namespace",
		},
		"a selector": {
			secrets + "object: {selector: {matchLabels: {a: b, c: '{{ .LocalObject.metadata.name }}'}, rewrite: {template: {template: '{{ .Value }}'}}}}",
			returned + "selector: {matchLabels: {a: b}}, labels: {c: object.metadata.name}", "",
		},
		"a selector that renames": {
			"origin: kcp, kind: Secret, object: {selector: {matchLabels: {c: '{{ .RemoteObject.metadata.name }}'}, rewrite: {regex: {replacement: a}}}}",
			"origin: Hub, apiVersion: v1, kind: Secret, labels: {c: object.metadata.name}", "spec.related[0].object.selector.rewrite: left out",
		},
		"a hash": {
			secrets + "object: {template: {template: '{{ sha3short .ClusterName }}'}}",
			returned + "name: hash(workspace.name)", "spec.related[0].object.template: hash() gives other digits",
		},
		"a mutation": {
			"origin: kcp, version: v1, resource: secrets, " + named + ", mutation: {spec: [{delete: {path: data.a}}]}",
			`origin: Hub, apiVersion: v1, kind: Secret, name: "'a'"`, "spec.related[0].mutation: left out",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, spec := converted(t, relating(c.from), c.note)
			g.Expect(toYAML(g, spec.Resources[0].Related)).To(MatchYAML("[{identifier: it, " + c.want + "}]"))
		})
	}
}

func TestAProjectionIsOfTheOriginsKind(t *testing.T) {
	helper := func(projection string) string {
		return published("resource: {apiGroup: in.io, version: v1, kind: RuleOfThumb}", "projection: {"+projection+"}", "synchronization: {enabled: false}")
	}
	const (
		inner = "group: in.io, version: v1, resource: rulesofthumb"
		outer = "group: out.io, version: v2, resource: rulesofthumb"
		rule  = "in.io/v1 RuleOfThumb"
	)
	for name, c := range map[string]struct{ helper, related, hub, target, note string }{
		"to the service cluster":        {"group: out.io", "origin: kcp, " + outer + ", projection: {" + inner + "}", "out.io/v2 RuleOfThumb", rule, ""},
		"from the service cluster":      {"group: out.io", "origin: service, " + inner + ", projection: {" + outer + "}", "out.io/v2 RuleOfThumb", rule, ""},
		"a group of another provider's": {"", "origin: kcp, " + outer + ", projection: {" + inner + "}", "out.io/v2 RuleOfThumb", rule, ""},
		"a projected kind":              {"kind: Hint", "origin: service, " + inner + ", projection: {resource: hints}", "in.io/v1 Hint", rule, ""},
		"a built-in kind":               {"", "origin: service, version: v1, resource: configmaps, projection: {resource: secrets}", "v1 Secret", "v1 ConfigMap", ""},
		"an unknown kind": {
			"", "origin: kcp, kind: Secret, projection: {group: a.io, resource: keys}", "v1 Secret", "a.io/v1 Key", "spec.related[0].projection.resource: the kind Key is a guess",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, spec := converted(t, helper(c.helper)+relating(c.related+", "+named), "spec.synchronization.enabled", c.note)
			related := spec.Resources[0].Related[0]
			g.Expect([]string{related.APIVersion + " " + related.Kind.Kind, related.As.APIVersion + " " + related.As.Kind}).To(Equal([]string{c.hub, c.target}))
		})
	}
}

func TestRelatedResourcesThatDoNotTranslateAreLeftOut(t *testing.T) {
	for from, field := range map[string]string{
		"origin: Hub, kind: Secret, " + named:                                                  "origin",
		"origin: kcp, " + named:                                                                "resource",
		secrets + named + ", mutation: {spec: [{delete: {path: data.a}}]}":                     "mutation",
		secrets + "object: {}":                                                                 "object",
		secrets + "object: {reference: {path: a.#.b.#.c}}":                                     "object",
		secrets + "object: {selector: {matchLabels: {'{{ .ClusterName }}': a}}}":               "object.selector",
		secrets + "object: {selector: {matchLabels: {a: '{{ .RemoteObject.metadata.uid }}'}}}": "object.selector",
		secrets + "object: {reference: {path: a}, namespace: {selector: {}}}":                  "object.namespace",
		secrets + "object: {reference: {path: a}, namespace: {reference: {path: a.#.b}}}":      "object.namespace",
	} {
		t.Run(from, func(t *testing.T) {
			g, spec := converted(t, relating(from), "spec.related[0]."+field+`: the related resource "it" is left out`)
			g.Expect(spec.Resources[0].Related).To(BeEmpty())
		})
	}
}

func TestIdentifiersBecomeDistinctLabels(t *testing.T) {
	g, spec := converted(t, published(widgets, "related: [{identifier: TLS_key, "+secrets+named+"}, {identifier: tls-key, "+secrets+named+"}]"))
	g.Expect(spec.Resources[0].Related).To(HaveExactElements(HaveField("Identifier", "tls-key"), HaveField("Identifier", "tls-key-2")))
}
