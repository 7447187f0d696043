package tenant

import (
	"testing"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	apisv1alpha2 "github.com/kcp-dev/sdk/apis/apis/v1alpha2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/internal/infra/kube"
)

var secrets = schema.GroupResource{Resource: "secrets"}

func tenantWith(g Gomega, binding *apisv1alpha1.APIBinding) *Tenant {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(binding)
	g.Expect(err).NotTo(HaveOccurred())
	return newTenant(&unstructured.Unstructured{Object: content}, &kube.Endpoint{})
}

func claimOf(resource string, verbs ...string) apisv1alpha2.ScopedPermissionClaim {
	var claim apisv1alpha2.ScopedPermissionClaim
	claim.Resource, claim.Verbs, claim.Selector.MatchAll = resource, verbs, true
	return claim
}

func TestOnlyAWholeClaimShowsItsObjects(t *testing.T) {
	all, reads, labelled := claimOf("secrets", "*"), claimOf("secrets", "get", "list", "watch"), claimOf("secrets", "*")
	labelled.Selector.MatchAll, labelled.Selector.MatchLabels = false, map[string]string{"shared": "yes"}
	narrowed, unapplied := MatchError(ContainSubstring("not accepted in full")), MatchError(ContainSubstring("not accepted;"))

	for name, c := range map[string]struct {
		asked, accepted, applied apisv1alpha2.ScopedPermissionClaim
		want                     OmegaMatcher
	}{
		"everything":                 {all, all, all, Succeed()},
		"the verbs that were asked":  {reads, reads, reads, Succeed()},
		"a selector":                 {all, labelled, labelled, narrowed},
		"a selector not yet applied": {all, labelled, all, narrowed},
		"a selector still applied":   {all, all, labelled, unapplied},
		"some verbs":                 {all, reads, reads, narrowed},
		"fewer verbs than asked":     {reads, claimOf("secrets", "get"), claimOf("secrets", "get"), narrowed},
	} {
		t.Run(name, func(t *testing.T) {
			g, events := NewWithT(t), claimOf("events", "*")
			var stored apisv1alpha2.APIBinding
			stored.Spec.PermissionClaims = []apisv1alpha2.AcceptablePermissionClaim{
				{ScopedPermissionClaim: c.accepted, State: apisv1alpha2.ClaimAccepted}, {ScopedPermissionClaim: events, State: apisv1alpha2.ClaimAccepted},
			}
			stored.Status.AppliedPermissionClaims = []apisv1alpha2.ScopedPermissionClaim{c.applied, events}
			stored.Status.ExportPermissionClaims = []apisv1alpha2.PermissionClaim{c.asked.PermissionClaim, events.PermissionClaim}
			var served apisv1alpha1.APIBinding
			g.Expect(apisv1alpha2.Convert_v1alpha2_APIBinding_To_v1alpha1_APIBinding(&stored, &served, nil)).To(Succeed())

			tenant := tenantWith(g, &served)

			g.Expect(tenant.Shows(secrets)).To(c.want)
			g.Expect(tenant.Shows(schema.GroupResource{Resource: "events"})).To(Succeed())
		})
	}
}

func TestAResourceSelectorNarrowsAClaim(t *testing.T) {
	g := NewWithT(t)
	claim := apisv1alpha1.PermissionClaim{
		GroupResource: apisv1alpha1.GroupResource{Resource: "secrets"}, ResourceSelector: []apisv1alpha1.ResourceSelector{{Namespace: "shop"}},
	}
	var binding apisv1alpha1.APIBinding
	binding.Spec.PermissionClaims = []apisv1alpha1.AcceptablePermissionClaim{{PermissionClaim: claim, State: apisv1alpha1.ClaimAccepted}}
	binding.Status.AppliedPermissionClaims = []apisv1alpha1.PermissionClaim{claim}

	g.Expect(tenantWith(g, &binding).Shows(secrets)).To(MatchError(ClaimError{Resource: secrets, Narrowed: true}))
}
