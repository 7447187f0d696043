package engine

import "syncset.dev/syncset/internal/core/problem"

// DeniedIn is the problem of a kind that may not be listed in one of spec.namespaces. A server says the same if that is missing.
func DeniedIn(namespace string, err error) problem.Problem {
	return problem.New("Forbidden", "%v", err).
		WithHint("create namespace %s on the target with a RoleBinding that covers this kind, or take it out of spec.namespaces", namespace)
}
