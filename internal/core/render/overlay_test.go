package render_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/core/render"
)

func TestOverlay(t *testing.T) {
	for name, tc := range map[string]struct{ present, origin, want string }{
		"the content is replaced, and the status stays": {
			`metadata: {uid: u}, spec: {a: 1, b: 2}, extra: 3, status: {c: 4}`,
			`metadata: {}, spec: {a: 5}`,
			`metadata: {uid: u}, spec: {a: 5}, status: {c: 4}`,
		},
		"keys are added to those of others, and listed": {
			`metadata: {labels: {theirs: a}}`,
			`metadata: {labels: {b: b, a: a}, annotations: {c: c}}`,
			`metadata: {labels: {theirs: a, a: a, b: b}, annotations: {c: c, returned.syncset.dev/labels: "a,b", returned.syncset.dev/annotations: c}}`,
		},
		"keys that the origin has lost go": {
			`metadata: {labels: {a: a, c: c}, annotations: {c: c, returned.syncset.dev/labels: a, returned.syncset.dev/annotations: c}}`,
			`metadata: {}`,
			`metadata: {labels: {c: c}}`,
		},
		"what the server has allocated stays": {
			`metadata: {uid: u}, spec: {type: ClusterIP, clusterIP: 10.0.0.1}`,
			`metadata: {}, spec: {type: ClusterIP}`,
			`metadata: {uid: u}, spec: {type: ClusterIP, clusterIP: 10.0.0.1}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			service := func(fields string) string { return `{apiVersion: v1, kind: Service, ` + fields + `}` }
			present, origin := object(g, service(tc.present)), object(g, service(tc.origin))

			got := render.Overlay(present, origin)

			g.Expect(got).To(Equal(object(g, service(tc.want))))
			g.Expect(render.Overlay(got, origin)).To(Equal(got), "a second pass would write again")
			g.Expect(present).To(Equal(object(g, service(tc.present))))
		})
	}
}
