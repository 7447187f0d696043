package v1alpha1

import "slices"

// Severity orders healths: the higher, the worse.
func (h Health) Severity() int {
	return slices.Index([]Health{Healthy, Progressing, Held, Degraded, Unreachable, Conflict, Failed}, h)
}
