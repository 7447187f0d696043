package render_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/core/render"
)

func TestReferences(t *testing.T) {
	const mount = `{containers: [], volumes: [{configMap: {name: a}}]}`
	pod := func(fields string) string { return `apiVersion: v1, kind: Pod, spec: {containers: [], ` + fields + `}` }
	cases := map[string]struct{ fields, want string }{
		"each list of containers": {`apiVersion: v1, kind: Pod, spec: {
			containers: [{env: [{valueFrom: {configMapKeyRef: {name: a}}}, {valueFrom: {secretKeyRef: {name: b}}}, {value: c}]}],
			initContainers: [{envFrom: [{configMapRef: {name: d}}]}], ephemeralContainers: [{envFrom: [{secretRef: {name: e}}]}]}`,
			"ConfigMap/a ConfigMap/d Secret/b Secret/e"},
		"an account by both fields, once": {pod(`serviceAccountName: a, serviceAccount: a`), "ServiceAccount/a"},
		"pull Secrets":                    {pod(`imagePullSecrets: [{name: b}, {name: a}, {name: ""}]`), "Secret/a Secret/b"},
		"a claim":                         {pod(`volumes: [{persistentVolumeClaim: {claimName: a}}]`), "PersistentVolumeClaim/a"},
		"a projection":                    {pod(`volumes: [{projected: {sources: [{configMap: {name: a}}, {secret: {name: a}}]}}]`), "ConfigMap/a Secret/a"},
		"what every namespace has":        {pod(`serviceAccountName: default, volumes: [{configMap: {name: kube-root-ca.crt}}]`), ""},
		"values of the wrong type":        {pod(`serviceAccountName: 1, volumes: [a, null, {secret: b}, {configMap: {name: {c: d}}}]`), ""},
		"a CronJob":                       {`apiVersion: batch/v1, kind: CronJob, spec: {jobTemplate: {spec: {template: {spec: ` + mount + `}}}}`, "ConfigMap/a"},
		"a PodTemplate":                   {`apiVersion: v1, kind: PodTemplate, template: {spec: ` + mount + `}`, "ConfigMap/a"},
		"a custom kind":                   {`apiVersion: example.com/v1, kind: Herd, spec: {groups: [{pod: ` + mount + `}]}`, "ConfigMap/a"},
		"a status":                        {`apiVersion: example.com/v1, kind: Herd, status: ` + mount, ""},
		"an Ingress":                      {`apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {tls: [{secretName: a}, {hosts: [b]}]}`, "Secret/a"},
		"another group's Ingress":         {`apiVersion: example.com/v1, kind: Ingress, spec: {tls: [{secretName: a}]}`, ""},
		"an account, but not its tokens":  {`apiVersion: v1, kind: ServiceAccount, imagePullSecrets: [{name: a}], secrets: [{name: b}]`, "Secret/a"},
	}
	for _, volume := range []string{
		`secret: {secretName: a}`, `azureFile: {secretName: a}`, `csi: {nodePublishSecretRef: {name: a}}`, `cephfs: {secretRef: {name: a}}`,
		`cinder: {secretRef: {name: a}}`, `flexVolume: {secretRef: {name: a}}`, `iscsi: {secretRef: {name: a}}`, `rbd: {secretRef: {name: a}}`,
		`scaleIO: {secretRef: {name: a}}`, `storageos: {secretRef: {name: a}}`,
	} {
		cases[volume] = struct{ fields, want string }{pod(`volumes: [{` + volume + `}]`), "Secret/a"}
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			obj := object(g, `{metadata: {name: web, namespace: shop}, `+strings.Join(strings.Fields(tc.fields), " ")+`}`)
			var got []string
			for _, id := range render.References(obj) {
				g.Expect(id.Namespace).To(Equal("shop"))
				got = append(got, id.Kind+"/"+id.Name)
			}
			g.Expect(got).To(ConsistOf(strings.Fields(tc.want)))

			obj.SetNamespace("")
			g.Expect(render.References(obj)).To(BeEmpty())
		})
	}
}
