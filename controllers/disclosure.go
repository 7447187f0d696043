package controllers

import (
	"cmp"
	"regexp"
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
)

// words are a message for operators, and what a tenant may read of it. Any cause may name a repository,
// an account or an address, so a tenant gets fixed text unless the one who speaks knows better.
type words struct{ whole, tenant string }

// private is a message for operators alone.
func private(message string) words { return words{whole: message} }

// public is a message that has only our own text, and what is the tenant's anyway.
func public(message string) words { return words{message, message} }

// within puts the same context around both.
func (w words) within(context func(string) string) words {
	return words{context(w.whole), context(w.tenant)}
}

var fixedText = map[v1alpha1.Health]string{
	v1alpha1.Progressing: "the copy is being brought up to date",
	v1alpha1.Degraded:    "something is wrong on the target; ask the provider",
	v1alpha1.Failed:      "the target has refused a request; ask the provider",
	v1alpha1.Conflict:    "its name on the target is taken, or something there changes the copy; ask the provider",
	v1alpha1.Held:        "it is held on the provider's side; ask the provider if that lasts",
	v1alpha1.Unreachable: "the target does not answer",
}

// or gives a tenant the fixed text of a health, if there is a message and nothing better.
func (w words) or(health v1alpha1.Health) words {
	if w.whole != "" {
		w.tenant = cmp.Or(w.tenant, fixedText[health])
	}
	return w
}

// unwatchable comes before the cause where planning fails on a watch.
const unwatchable = " cannot be watched"

// planned words a claim's hold. Planning is pure, and knows only the tenant's objects and what the
// SyncSet makes of them, but for the error of a watch that it needs.
func planned(hold string) words {
	if what, _, found := strings.Cut(hold, unwatchable); found {
		return words{hold, what + unwatchable + "; ask the provider if that lasts"}
	}
	return public(hold)
}

var (
	// invalidContent matches the refusals that are made from an object and its schema alone.
	invalidContent = regexp.MustCompile(`^(\S+ "[^"]*" is invalid: |\S+ in version "\w+" cannot be handled as |failed to create typed patch object |` +
		`the target refused the Secret \(422 |[^\s"]+(, [^\s"]+)* is immutable; )`)
	// deniedContent matches those that a webhook, a policy or a quota words for the object's author.
	deniedContent = regexp.MustCompile(`^(admission webhook "[^"]*" denied the request|` +
		`\S+ "[^"]*" is forbidden: (ValidatingAdmissionPolicy '[^']*' with binding '[^']*' denied request|exceeded quota|failed quota|violates PodSecurity))`)
	// aboutCaller matches where such words may go on about who asked, or where.
	aboutCaller = regexp.MustCompile(`(?i)\buser|account|system:|://|\d+\.\d+\.\d+\.\d+|:\d{2,5}\b`)
)

// refused words what went wrong with a write. A tenant learns of it only if its object's content is the cause.
func refused(message string) words {
	if invalidContent.MatchString(message) || deniedContent.MatchString(message) && !aboutCaller.MatchString(message) {
		return public(message)
	}
	return private(message)
}
