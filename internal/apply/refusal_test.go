package apply

import (
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

func answer(message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Message: message}}
}

func TestATenantLearnsWhyItsContentWasRefused(t *testing.T) {
	for _, message := range []string{
		`Database.example.com "orders" is invalid: spec.user: Required value`,
		`Service in version "v1" cannot be handled as a Service: json: cannot unmarshal string`,
		`failed to create typed patch object (a/orders; example.com/v1, Kind=Database): .spec.sise: field not declared in schema`,
		`admission webhook "sizes.example.com" denied the request: huge is no size`,
		`pods "web" is forbidden: exceeded quota: compute, requested: cpu=4`,
	} {
		NewWithT(t).Expect(Refusal(answer(message), inventory.ID{}).ForTenant()).To(Equal(message))
	}
}

func TestATenantLearnsOfNoOtherFailure(t *testing.T) {
	for _, message := range []string{
		`databases.example.com "orders" is forbidden: User "robot" cannot patch resource "databases"`,
		`roles.rbac.authorization.k8s.io "a is invalid: " is forbidden: user "robot" is attempting to grant RBAC permissions`,
		`Internal error occurred: failed calling webhook "sizes.example.com": Post "https://sizes.internal": EOF`,
		`admission webhook "sizes.example.com" denied the request: system:serviceaccount:ops:robot may not`,
		`admission webhook "sizes.example.com" denied the request: cannot reach vault.internal:8200`,
		`something that nobody has foreseen`,
	} {
		NewWithT(t).Expect(Refusal(answer(message), inventory.ID{})).To(Equal(problem.New("Refused", "%s", message)))
	}
}

func TestATenantLearnsWhichFieldOfASecretIsInvalid(t *testing.T) {
	g, id := NewWithT(t), inventory.ID{Kind: "Secret"}
	invalid := apierrors.NewInvalid(id.GroupKind(), "tls", validation.ErrorList{validation.Invalid(validation.NewPath("data"), "hunter2", "too short")})

	g.Expect(Refusal(invalid, id).ForTenant()).To(Equal("the target refused the Secret (422 Invalid): data: FieldValueInvalid"))
	g.Expect(Refusal(answer(`admission webhook "a" denied the request: hunter2`), id).ForTenant()).To(BeEmpty())
}

func TestATenantLearnsHowToReplaceAnImmutableCopy(t *testing.T) {
	id := inventory.ID{Kind: "Widget"}
	_, p := explain(apierrors.NewInvalid(id.GroupKind(), "a", validation.ErrorList{validation.Invalid(validation.NewPath("size"), 1, "field is immutable")}), id)
	NewWithT(t).Expect(p).To(And(HaveField("Audience", problem.Tenants), HaveField("Hint", HavePrefix("annotate the source"))))
}

func TestADenialIsAboutTheObject(t *testing.T) {
	g := NewWithT(t)
	g.Expect(IsDenial(answer(`admission webhook "a" denied the request: user robot may not`))).To(BeTrue())
	g.Expect(IsDenial(answer(`pods "a" is forbidden: User "robot" cannot patch resource "pods"`))).To(BeFalse())
}
