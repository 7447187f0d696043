package e2e

import . "github.com/onsi/ginkgo/v2"

// SharedHub is one hub, with the target eu, for the specs of several files. They run in turn.
//
// Each spec has a new ns, and so takes the names of its SyncSets from [Unique]. It may break the
// network, close the gates and stop the controller: all of that is undone after it. What it has
// synced stays.
type SharedHub struct{ containers []func() }

// NewSharedHub is for a package-level variable. The hub starts only if one of its specs runs.
func NewSharedHub(text string) *SharedHub {
	s := &SharedHub{}
	// Ginkgo calls this body after all files have added their containers.
	Describe(text, Ordered, ContinueOnFailure, func() {
		BeforeAll(func(ctx SpecContext) { hub = StartHub(ctx, eu) })
		BeforeEach(func(ctx SpecContext) {
			for _, api := range []*API{hub.API, eu} {
				api.Link.Restore()
				api.Gate.Open()
				api.Gate.Reset()
			}
			if hub.Controller.PID() == 0 {
				hub.Restart(ctx) // fails if the controller ended by itself
			}
			ns = newNamespace()
		})
		for _, container := range s.containers {
			container()
		}
	})
	return s
}

// Describe is Ginkgo's, for specs that use this hub.
func (s *SharedHub) Describe(text string, body func()) bool {
	s.containers = append(s.containers, func() { Describe(text, body) })
	return true
}
