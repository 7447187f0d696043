package plan_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

func TestATenantsPodsMustMeetTheBaseline(t *testing.T) {
	const (
		plain      = `containers: [{name: c, image: i}]`
		privileged = `[{name: c, securityContext: {privileged: true}}]`
		hostPath   = `volumes: [{name: v, hostPath: {path: /}}]`
	)
	template := func(spec string) string { return `spec: {template: {spec: {` + spec + `}}}` }
	for name, tc := range map[string]struct{ kind, fields, patch, hold string }{
		"an ordinary pod":      {kind: "Deployment", fields: template(plain)},
		"a privileged one":     {kind: "Deployment", fields: template(`containers: ` + privileged), hold: "privileged"},
		"an init container":    {kind: "DaemonSet", fields: template(plain + `, initContainers: ` + privileged), hold: "privileged"},
		"a host path":          {kind: "StatefulSet", fields: template(plain + `, ` + hostPath), hold: "hostPath"},
		"a capability":         {kind: "Job", fields: template(`containers: [{name: c, securityContext: {capabilities: {add: [SYS_ADMIN]}}}]`), hold: "SYS_ADMIN"},
		"a bare pod":           {kind: "Pod", fields: `spec: {hostPID: true, ` + plain + `}`, hold: "hostPID"},
		"a CronJob":            {kind: "CronJob", fields: `spec: {jobTemplate: {` + template(`hostNetwork: true, `+plain) + `}}`, hold: "hostNetwork"},
		"a PodTemplate":        {kind: "PodTemplate", fields: `template: {spec: {hostIPC: true, ` + plain + `}}`, hold: "hostIPC"},
		"a list of templates":  {kind: "Cluster", fields: `spec: {pools: [{pod: {` + plain + `}}, {pod: {containers: ` + privileged + `}}]}`, hold: "privileged"},
		"a part of a template": {kind: "Cluster", fields: `spec: {podTemplate: {spec: {` + hostPath + `}}}`, hold: "hostPath"},
		"a pod below a pod":    {kind: "Cluster", fields: `spec: {containers: [], template: {spec: {containers: ` + privileged + `}}}`, hold: "privileged"},
		"other containers":     {kind: "Storage", fields: `spec: {containers: [logs, photos], volumes: 3}`},
		"a field of another type": {
			kind: "Cluster", fields: template(`containers: [{name: c, ports: [80], securityContext: {privileged: true}}]`), hold: "privileged",
		},
		"a field that stops the decoder": {
			kind: "Cluster", fields: template(`containers: [{name: c, resources: {limits: {cpu: much}}}], ` + hostPath), hold: "cannot be checked",
		},
		"a field in another case": {kind: "Cluster", fields: template(`hostPID: true, hostpid: false, ` + plain), hold: "hostPID"},
		"an annotation of the template": {
			kind: "Deployment", hold: "AppArmor",
			fields: `spec: {template: {metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/c: unconfined}}, spec: {` + plain + `}}}`,
		},
		"the tenant's patch":       {kind: "Deployment", fields: template(plain), patch: `{op: add, path: /spec/template/spec/hostPID, value: true}`, hold: "hostPID"},
		"a patch that corrects it": {kind: "Deployment", fields: template(`hostPID: true, ` + plain), patch: `{op: remove, path: /spec/template/spec/hostPID}`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			if tc.patch == "" {
				tc.patch = `{op: test, path: /metadata/name, value: a}`
			}
			source := fmt.Sprintf(`apiVersion: v1, kind: %s, metadata: {namespace: shop, name: a, annotations: {patch.syncset.dev/us-1: "[%s]"}}, %s`, tc.kind, tc.patch, tc.fields)
			spec := fmt.Sprintf(`allowAnnotations: true, resources: [{apiVersion: v1, kind: %s}]`, tc.kind)

			output := planIn(t, "alice", source, spec).Outputs[0]

			g.Expect(output.Hold.Error()).To(ContainSubstring(tc.hold))
			g.Expect(output.Entry == nil).To(Equal(tc.hold != ""), output.Hold.Error())
			g.Expect(planIn(t, "alice", source, spec+`, tenants: {allowPrivileged: true}`).Outputs[0].Hold.Error()).To(BeEmpty())
		})
	}
}
