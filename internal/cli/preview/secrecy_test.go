package preview_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/cli/preview"
)

func TestRenderPrintsNothingOfASecretsValues(t *testing.T) {
	const (
		secret   = "{apiVersion: v1, kind: Secret, metadata: {name: db, labels: {tier: gold}}, stringData: {password: hunter2}}"
		password = `object.data.password.lowerAscii().replace("=", "")`
		secrets  = "resources: [{apiVersion: v1, kind: Secret%s}], "
		asMap    = ", as: {apiVersion: v1, kind: ConfigMap}"
	)
	set := func(path, value string) string {
		return fmt.Sprintf("transforms: [{match: {kind: Secret}, set: [{path: %s, value: %q}]}], ", path, value)
	}
	plain := fmt.Sprintf(secrets, "")
	for name, c := range map[string]struct{ spec, shows string }{
		"an annotation": {plain + set("/metadata/annotations/note", password), "note: hmac-sha256:0"},
		"a label":       {plain + set("/metadata/labels/note", password+".upperAscii()"), "tier: gold"},
		"a part":        {plain + set("/metadata/labels/note", password+".substring(0, 8)"), "note: hmac-sha256:0"},
		"the type":      {plain + set("/type", password), "type: hmac-sha256:0"},
		"the version":   {plain + set("/apiVersion", password), "apiVersion: withheld-1"},
		"a field name":  {plain + set("/metadata/annotations", "{"+password+": 'a'}"), "withheld-1: hmac-sha256:0"},
		"a patch": {
			plain + `transforms: [{patches: [{patch: '[{"op": "copy", "from": "/data/password", "path": "/metadata/annotations/note"}]'}]}], `,
			"note: hmac-sha256:0",
		},
		"a dependency": {"resources: [{apiVersion: v1, kind: ServiceAccount}], " + set("/metadata/annotations/note", password), "note: hmac-sha256:0"},
		"another kind": {fmt.Sprintf(secrets, asMap), "password: hmac-sha256:0"},
		"a related object of another kind": {
			`resources: [{apiVersion: v1, kind: ConfigMap, related: [{identifier: a, origin: Hub, apiVersion: v1, kind: Secret, name: "'db'"` + asMap + `}]}], ` +
				set("/metadata/annotations", "{"+password+": 'a'}"),
			"withheld-1: hmac-sha256:0",
		},
		"a name":      {fmt.Sprintf(secrets, ", naming: {name: '"+password+"'}"), "shop/secret/withheld-1.yaml"},
		"a namespace": {fmt.Sprintf(secrets, ", naming: {namespace: '"+password+"'}"), "namespace: withheld-1"},
		"a related object's name": {
			fmt.Sprintf(secrets, `, related: [{identifier: a, origin: Hub, apiVersion: v1, kind: ConfigMap, name: "'a'", targetName: '`+password+`'}]`),
			"shop/configmap/withheld-1.yaml",
		},
		"an expression's error": {
			fmt.Sprintf(secrets, asMap+`, related: [{identifier: a, origin: Hub, apiVersion: v1, kind: ConfigMap, name: "'a'", targetName: "{'a': 'b'}[object.data.password]"}]`),
			"spec.resources[0].related[0].targetName: ",
		},
		"an error that has no value": {plain + set("/type", "object.nothing"), "no such key: nothing"},
		"what depends on no value":   {plain + set("/metadata/labels/at", "target.metadata.name"), "at: eu"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			got, err := render(t, preview.RenderOptions{Target: "eu"}, syncSet(c.spec+everywhere), secret, configMap("a"),
				"{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}, imagePullSecrets: [{name: db}]}")
			g.Expect(err).NotTo(HaveOccurred())
			printed := fmt.Sprintf("%s", *got)
			g.Expect(printed).To(ContainSubstring(c.shows))
			g.Expect(strings.ToLower(printed)).NotTo(MatchRegexp("hunter|ahvudgvy"))
		})
	}
}
