package convert_test

import (
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	hashed       = `[0-9a-f]{12}`
	clusterWide  = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: db}}"
	namingFailed = "spec.naming.name: replaced by the default"
)

func TestTheDefaultNamingKeepsWorkspacesApart(t *testing.T) {
	g, spec := converted(t, published(widgets))
	naming := spec.Resources[0].Naming
	g.Expect(eval(g, naming.Namespace, source)).To(Equal("ws1"))
	g.Expect(eval(g, naming.Name, source)).To(MatchRegexp("^" + hashed + "-" + hashed + "$"))
	g.Expect(eval(g, naming.Name, clusterWide)).To(MatchRegexp("^ws1-" + hashed + "$"))
}

func TestNamesThatCanCollideAreNoted(t *testing.T) {
	g, spec := converted(t, published(widgets, "naming: {namespace: shared, name: $remoteNamespace-$remoteName}"), "spec.naming: two workspaces")
	g.Expect(eval(g, spec.Resources[0].Naming.Namespace, source)).To(Equal("shared"))
	g.Expect(eval(g, spec.Resources[0].Naming.Name, clusterWide)).To(Equal("-db"))
}

func TestAPathDoesNotKeepWorkspacesApart(t *testing.T) {
	const byPath = `'{{ sha3short .ClusterPath }}'`
	converted(t, published(widgets, "naming: {namespace: "+byPath+"}"), "spec.naming.namespace: every source would be held")
	converted(t, published(widgets, "naming: {namespace: shared, name: "+byPath+"}"), "spec.naming: two workspaces")
}

func TestTemplates(t *testing.T) {
	// The result is a pattern, and is empty for a template that does not translate.
	for template, want := range map[string]string{
		`it's "plain" \`: `it's "plain" \\`,
		`$remoteClusterName-$remoteNamespace-$remoteName`:                      `ws1-shop-My\.db`,
		`$remoteNamespaceHash-$remoteNameHash`:                                 hashed + "-" + hashed,
		` {{ .ClusterName.String }}-{{ .Object.spec.size }} `:                  `ws1-3`,
		`{{ .Object.spec.in }}{{/* a comment */}}`:                             `reserved`,
		`{{ .ClusterPath | replace ":" "-" | upper }}`:                         `ROOT-ACME`,
		`{{ lower (printf "%s-%d" .Object.metadata.name .Object.spec.size) }}`: `my\.db-3`,
		`{{ sha3short .Object.metadata.name 5 }}`:                              `[0-9a-f]{5}`,
		`{{ .Object.metadata.name | sha256sum | trunc 30 }}`:                   hashed,
		`{{ index .Object.metadata.labels "example.com/tier" }}`:               `gold`,
		`{{ .ClusterName | len }}`:                                             `3`,
		`{{ index .Object.spec.secrets 1 | toString }}`:                        `b`,
		`{{ .Object.spec.a.b | default "none" }}`:                              `none`,
		`{{ .Object.spec.secret | default "none" }}`:                           `key`,
		"{{ if ne .Object.spec.no `x` }}\n  a\n{{ else }}\n  b\n{{ end }}":     `a`,
		`{{ if eq .Object.spec.size 3 }}a{{ end }}-b`:                          `a-b`,

		`{{ len .Object.spec.users }}`:                  "",
		`{{ .Object.metadata.name | b64enc }}`:          "",
		`{{ range .Object.spec.users }}a{{ end }}`:      "",
		`{{ if .Object.spec.size }}a{{ end }}`:          "",
		`{{ $a := .ClusterName }}{{ $a }}`:              "",
		`{{ printf "%05d" .Object.spec.size }}`:         "",
		`{{ trunc -3 .ClusterName }}`:                   "",
		`{{ index .Object.spec .Object.metadata.name}}`: "",
		`{{ .Object }}`:                                 "",
		`{{ .Side }}`:                                   "",
		`{{ .ClusterName`:                               "",
	} {
		t.Run(template, func(t *testing.T) {
			note := ""
			if want == "" {
				note, want = namingFailed, hashed+"-"+hashed
			}
			g, spec := converted(t, published(widgets, "naming: {name: "+strconv.Quote(template)+"}"), note)
			g.Expect(eval(g, spec.Resources[0].Naming.Name, source)).To(MatchRegexp("^" + want + "$"))
		})
	}
}
