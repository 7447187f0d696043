package tenant

import (
	"encoding/json"
	"slices"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	apisv1alpha2 "github.com/kcp-dev/sdk/apis/apis/v1alpha2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/internal/core/problem"
)

const allVerbs = "*"

// ClaimError is a permission claim that a tenant has not accepted.
type ClaimError struct {
	Resource schema.GroupResource
	Binding  string
	// Narrowed is true if the tenant has accepted it for only some objects or verbs.
	Narrowed bool
}

func (e ClaimError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the error as a problem, whose reason is the caller's to give.
func (e ClaimError) Unwrap() error {
	if e.Narrowed {
		// kcp v0.26 shows the hidden objects again only when a claim is newly accepted.
		return problem.New("", "the permission claim for %s is not accepted in full", e.Resource).
			WithHint("remove it from APIBinding %s, and then accept it for all objects and verbs", e.Binding)
	}
	return problem.New("", "the permission claim for %s is not accepted", e.Resource).WithHint("accept it in APIBinding %s", e.Binding)
}

// claimsOf returns the resources whose claims a binding grants in full, and those that it grants in part.
func claimsOf(binding *apisv1alpha1.APIBinding) (whole, narrowed []schema.GroupResource) {
	for _, claim := range binding.Spec.PermissionClaims {
		resource := schema.GroupResource{Group: claim.Group, Resource: claim.Resource}
		applied := slices.IndexFunc(binding.Status.AppliedPermissionClaims, claim.EqualGRI)
		switch {
		case claim.State != apisv1alpha1.ClaimAccepted:
		case !claim.All || narrows(binding, apisv1alpha2.AcceptablePermissionClaimsAnnotation, claim.PermissionClaim):
			narrowed = append(narrowed, resource)
		case applied < 0, len(binding.Status.AppliedPermissionClaims[applied].ResourceSelector) > 0,
			narrows(binding, apisv1alpha2.StatusAppliedClaimsAnnotation, claim.PermissionClaim):
			// Until kcp has applied a claim as it is now, objects that exist are still invisible.
		default:
			whole = append(whole, resource)
		}
	}
	return whole, narrowed
}

// narrows reports whether an annotation gives a claim a selector, or fewer verbs than the export asks for.
func narrows(binding *apisv1alpha1.APIBinding, annotation string, claim apisv1alpha1.PermissionClaim) bool {
	granted, err := scopeOf(binding, annotation, claim)
	if err != nil || !granted.Selector.MatchAll {
		return true
	}
	if slices.Contains(granted.Verbs, allVerbs) {
		return false
	}
	// kcp compares verbs as words, so no list of them stands for an export's "*".
	asked, err := scopeOf(binding, apisv1alpha2.StatusPermissionClaimsAnnotation, claim)
	return err != nil || slices.ContainsFunc(asked.Verbs, func(verb string) bool { return !slices.Contains(granted.Verbs, verb) })
}

// scopeOf reads a claim's selector and verbs. v1alpha1 has no fields for them, so kcp lists in
// annotations the claims that are for less than everything.
func scopeOf(binding *apisv1alpha1.APIBinding, annotation string, claim apisv1alpha1.PermissionClaim) (apisv1alpha2.ScopedPermissionClaim, error) {
	var listed []apisv1alpha2.ScopedPermissionClaim
	var err error
	if text, ok := binding.Annotations[annotation]; ok {
		err = json.Unmarshal([]byte(text), &listed)
	}
	for _, scoped := range listed {
		if scoped.Group == claim.Group && scoped.Resource == claim.Resource && scoped.IdentityHash == claim.IdentityHash {
			return scoped, err
		}
	}
	var everything apisv1alpha2.ScopedPermissionClaim
	everything.Verbs, everything.Selector.MatchAll = []string{allVerbs}, true
	return everything, err
}
