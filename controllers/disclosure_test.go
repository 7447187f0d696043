package controllers

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
)

func TestATenantLearnsWhyItsContentWasRefused(t *testing.T) {
	for _, message := range []string{
		`Database.example.com "orders" is invalid: spec.user: Required value`,
		`Service in version "v1" cannot be handled as a Service: json: cannot unmarshal string`,
		`failed to create typed patch object (a/orders; example.com/v1, Kind=Database): .spec.sise: field not declared in schema`,
		`the target refused the Secret (422 Invalid): data[tls.crt]: FieldValueRequired`,
		`spec.selector, spec.size is immutable; annotate the source with syncset.dev/recreate=enabled to replace the copy`,
		`admission webhook "sizes.example.com" denied the request: huge is no size`,
		`pods "web" is forbidden: exceeded quota: compute, requested: cpu=4`,
	} {
		NewWithT(t).Expect(refused(message).or(v1alpha1.Failed)).To(Equal(words{message, message}))
	}
}

func TestATenantGetsFixedTextForAnyOtherFailure(t *testing.T) {
	for _, message := range []string{
		`databases.example.com "orders" is forbidden: User "robot" cannot patch resource "databases"`,
		`roles.rbac.authorization.k8s.io "a is invalid: " is forbidden: user "robot" is attempting to grant RBAC permissions`,
		`Internal error occurred: failed calling webhook "sizes.example.com": Post "https://sizes.internal": EOF`,
		`admission webhook "sizes.example.com" denied the request: system:serviceaccount:ops:robot may not`,
		`admission webhook "sizes.example.com" denied the request: cannot reach vault.internal:8200`,
		`something that nobody has foreseen`,
	} {
		NewWithT(t).Expect(refused(message).or(v1alpha1.Failed)).To(Equal(words{message, fixedText[v1alpha1.Failed]}))
	}
}

func TestATenantLearnsWhyItsObjectWasNotPlanned(t *testing.T) {
	g := NewWithT(t)
	const confined, blind = "SyncSet db: a reference: Secret b/x is outside this workspace's part of the target",
		`Secret a/x: Secret cannot be watched on the hub: User "robot" cannot list resource "secrets"`

	g.Expect(planned(confined)).To(Equal(words{confined, confined}))
	g.Expect(planned(blind)).To(Equal(words{blind, "Secret a/x: Secret cannot be watched; ask the provider if that lasts"}))
}
