package render_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/inventory"
)

func TestConfiguration(t *testing.T) {
	const mount = `containers: [], volumes: [{configMap: {name: a}}]`
	deployment := func(pod string) string {
		return `apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {` + pod + `}}}`
	}
	for name, tc := range map[string]struct{ fields, want string }{
		"a volume": {deployment(mount), `ConfigMap/a[""]`},
		"some keys": {deployment(`containers: [{env: [{valueFrom: {secretKeyRef: {name: a, key: k}}}]}], initContainers: [{envFrom: [{configMapRef: {name: b}}]}],
			volumes: [{secret: {secretName: a, items: [{key: l}]}}, {projected: {sources: [{configMap: {name: b, items: [{key: m}]}}]}}]`), `ConfigMap/b["" "m"] Secret/a["k" "l"]`},
		"what only a kubelet reads": {deployment(`containers: [], imagePullSecrets: [{name: a}], volumes: [{csi: {nodePublishSecretRef: {name: b}}}]`), ""},
		"what every namespace has":  {deployment(`containers: [], volumes: [{configMap: {name: kube-root-ca.crt}}, {configMap: {}}]`), ""},
		"a Pod":                     {`apiVersion: v1, kind: Pod, spec: {` + mount + `}`, ""},
		"a Job":                     {`apiVersion: batch/v1, kind: Job, spec: {template: {spec: {` + mount + `}}}`, ""},
		"a custom job":              {`apiVersion: example.com/v1, kind: Run, spec: {template: {spec: {restartPolicy: Never, ` + mount + `}}}`, ""},
		"a custom workload":         {`apiVersion: example.com/v1, kind: Herd, spec: {groups: [{podTemplate: {spec: {` + mount + `}}}]}`, `ConfigMap/a[""]`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			reads := render.Configuration(object(g, "{metadata: {namespace: shop}, "+strings.ReplaceAll(tc.fields, "\t", " ")+"}"))

			var words []string
			for _, id := range reads.IDs() {
				words = append(words, fmt.Sprintf("%s/%s%q", id.Kind, id.Name, sets.List(reads[id])))
			}
			g.Expect(strings.Join(words, " ")).To(Equal(tc.want))
		})
	}
}

func TestValuesAreThoseThatAServerWouldStore(t *testing.T) {
	g := NewWithT(t)
	content, err := inventory.NewContent(object(g, `{apiVersion: v1, kind: Secret, data: {a: YQ==, b: YQ==, c: YQ==}, stringData: {b: b}}`))
	g.Expect(err).NotTo(HaveOccurred())

	values := render.Reads{content.ID(): sets.New("a", "b")}.Values(&inventory.Entry{Content: content})

	g.Expect(values).To(Equal(map[string]any{"a": "YQ==", "b": "Yg=="}))
}
