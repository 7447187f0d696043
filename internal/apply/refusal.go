package apply

import (
	"errors"
	"net/http"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/redact"
	"syncset.dev/syncset/inventory"
)

// An API server's status codes do not tell whose fault a refusal is, so these read its words.
var (
	// invalidContent matches the refusals that are made from an object and its schema alone.
	invalidContent = regexp.MustCompile(`^(\S+ "[^"]*" is invalid: |\S+ in version "\w+" cannot be handled as |failed to create typed patch object )`)
	// deniedContent matches those that a webhook, a policy or a quota words for the object's author.
	deniedContent = regexp.MustCompile(`^(admission webhook "[^"]*" denied the request|` +
		`\S+ "[^"]*" is forbidden: (ValidatingAdmissionPolicy '[^']*' with binding '[^']*' denied request|exceeded quota|failed quota|violates PodSecurity))`)
	// aboutCaller matches where such words may go on about who asked, or where.
	aboutCaller = regexp.MustCompile(`(?i)\buser|account|system:|://|\d+\.\d+\.\d+\.\d+|:\d{2,5}\b`)
)

// Refusal says what went wrong with a write. A tenant learns of it only if its object's content is the cause.
func Refusal(err error, id inventory.ID) problem.Problem {
	p := problem.New("Refused", "%s", Describe(err, id))
	var status apierrors.APIStatus
	switch answered := errors.As(err, &status); {
	case answered && redact.Covers(id): // the server's words are withheld
		if status.Status().Code == http.StatusUnprocessableEntity {
			return p.Public()
		}
	case invalidContent.MatchString(p.Message), deniedContent.MatchString(p.Message) && !aboutCaller.MatchString(p.Message):
		return p.Public()
	case !answered && errors.As(err, &p):
		return problem.Of("", err)
	}
	return p
}

// IsDenial reports whether a webhook, a policy or a quota has refused an object for what it says.
func IsDenial(err error) bool { return err != nil && deniedContent.MatchString(err.Error()) }
