package convert_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestWhatThePlannerWouldHoldIsNotedWithWhatToSet(t *testing.T) {
	const (
		roles      = "resource: {apiGroup: rbac.authorization.k8s.io, version: v1, kind: Role}"
		shared     = "naming: {namespace: all, name: $remoteClusterName-$remoteName}"
		sentRole   = "origin: kcp, group: rbac.authorization.k8s.io, version: v1, resource: roles, "
		privileged = "set spec.tenants.allowPrivileged to true"
	)
	naming := func(field, template string) string { return published(widgets, "naming: {"+field+": '"+template+"'}") }
	calledBy := func(template string) string { return "object: {template: {template: '" + template + "'}}" }
	in := func(namespace string) string {
		return "origin: kcp, kind: Secret, object: {template: {template: a}, namespace: " + namespace + "}"
	}
	for name, c := range map[string]struct{ input, cause, advice string }{
		"a namespace that tenants share": {
			naming("namespace", "synced-{{ .Object.metadata.namespace }}"),
			"spec.naming.namespace: every source would be held, as in: synced-default is outside this workspace's part of the target; ",
			`set spec.resources[0].naming.namespace to "workspace.name + '-' + 'synced-' + object.metadata.namespace"`,
		},
		"a namespace from a field": {
			naming("namespace", "{{ index .Object.spec.teams 1 }}"), "example is outside", `to "workspace.name + '-' + string(object.spec.teams[1])"`,
		},
		"a namespace that cannot be one": {naming("namespace", "{{ .ClusterPath }}"), "cannot be a name", `naming.namespace to "workspace.name"`},
		"a name that cannot be one":      {naming("name", "{{ .ClusterName }}/a"), `"<workspace>/a" cannot be a name`, `hash(object.metadata.name)"`},
		"a name that tenants share":      {naming("namespace", "all"), "two workspaces", `hash(object.metadata.name)"`},
		"a Role":                         {published(roles), "spec.resource: every source would be held", privileged},
		"a kind that is never a source": {
			published("resource: {version: v1, kind: Event}", "related: [{identifier: a, origin: kcp, kind: Secret, "+named+"}]"),
			"spec.resource: no object of this kind is ever a source", "keep the agent for it",
		},
		"a Role in disguise": {published(roles, "projection: {group: a.io, kind: Team}"), "would give rights", privileged},
		"a volume":           {published("resource: {version: v1, kind: PersistentVolume}"), "would give rights", privileged},
		"a later resource":   {published("resource: {version: v1, kind: Service}") + naming("name", "a/b"), "spec.resources[1].naming.name", `name)"`},
		"a mutation that makes a token": {
			published("resource: {version: v1, kind: Secret}", "mutation: {spec: [{template: {path: type, template: kubernetes.io/service-account-token}}]}"),
			"spec.mutation.spec: every source would be held", privileged,
		},
		"a related Role": {relating(sentRole + named), "spec.related[0]: the related objects would be held", privileged},
		"a related Role in a shared namespace": {
			relating(sentRole+named, shared), "every source would be held", `naming.namespace to "workspace.name"; and if you trust every tenant with such rights on the service cluster, ` + privileged,
		},
		"a name that the tenant chooses in a shared namespace": {
			relating(secrets+"object: {reference: {path: spec.secret}}", shared), "Secret all/example is outside",
			`add to spec.transforms {match: {group: "example\\.com", kind: Widget}, set: [{path: "/spec/secret", ` +
				`value: "object.?spec.?secret.hasValue() ? dyn(workspace.name + '-' + hash(object.metadata.namespace) + '-' + object.spec.secret) : null"}]}`,
		},
		"a name that only ends in the copy's": {relating(secrets+calledBy("tls-{{ .Object.metadata.name }}"), shared), "every source", `naming.namespace to "workspace.name"`},
		"a selector in a shared namespace":    {relating(secrets+"object: {selector: {}}", shared), "only objects whose names", `naming.namespace to "workspace.name"`},
		"a fixed namespace": {
			relating(in("{template: {template: keys}}")), "every source",
			`set spec.resources[0].related[0].targetNamespace to "workspace.name + '-' + 'keys'", and have the operator look there`,
		},
		"a namespace that the tenant names": {relating(in("{reference: {path: spec.at}}")), "every source", `object.spec.at) : null"}]}`},
		"a related name that cannot be one": {relating(secrets + calledBy("a/b")), "nothing would come back", "correct its translation in spec.resources[0]"},
		"a namespace by the agent's hash":   {relating("origin: kcp, kind: Secret, "+named, "naming: {namespace: '{{ sha3short .ClusterName }}'}"), "keep their names", "create them again"},
		"a name by the agent's hash": {
			relating(secrets+calledBy("{{ .Object.metadata.name }}"), "naming: {namespace: all, name: '{{ sha3short .ClusterName }}'}"), "keep their names", "create them again",
		},

		"a namespace that ends in the workspace": {input: naming("namespace", "db-{{ .ClusterName }}")},
		"a name after the copy's":                {input: relating(secrets+calledBy("{{ .Object.metadata.name }}-tls"), shared)},
		"a name after the workspace's":           {input: relating(secrets+calledBy("{{ .ClusterName }}-tls"), shared)},
		"one object for all tenants":             {input: relating(secrets+calledBy("ca"), shared)},
		"a name from the status":                 {input: relating(secrets + calledBy("{{ .Object.status.secret }}"))},
		"a mutation of a number":                 {input: published(widgets, "mutation: {spec: [{cel: {path: spec.size, expression: value + 1}}]}")},
		"a name that a mutation makes the tenant's": {
			input: relating(secrets+"object: {reference: {path: spec.secret}}", "naming: {namespace: all, name: $remoteClusterName-$remoteName}",
				"mutation: {spec: [{cel: {path: spec.secret, expression: \"self.metadata.annotations['kcp.io/cluster'] + '-' + value\"}}]}"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			_, notes, err := try(g, c.input)
			g.Expect(err).NotTo(HaveOccurred())
			if c.cause == "" {
				g.Expect(notes).To(BeEmpty())
				return
			}
			g.Expect(notes).NotTo(BeEmpty())
			g.Expect(notes[:1]).To(ConsistOf(And(ContainSubstring(c.cause), HaveSuffix(c.advice))))
			g.Expect(notes[1:]).NotTo(ContainElement(Not(ContainSubstring("keep their names"))))
		})
	}
}
