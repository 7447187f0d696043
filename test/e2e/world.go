package e2e

import (
	"crypto/rand"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

// servers is shared by all specs and processes.
var servers *lab.Lab

// These are new for each spec, or for each Ordered container.
var (
	// ns is the spec's namespace. It is on the hub, and on no target until something creates it.
	ns string
	// eu, us and ap are clusters that run controllers and Pods.
	eu, us, ap *API
	// hub is for the spec to set, usually with StartHub.
	hub *Hub
	// hubs are described if the spec fails.
	hubs []*Hub
	// customKinds may have CRDs on the clusters.
	customKinds []Kind
)

func newWorld() {
	ns = newNamespace()
	eu, us, ap = NewAPI(servers.Clusters["eu"]), NewAPI(servers.Clusters["us"]), NewAPI(servers.Clusters["ap"])
	hub, hubs, customKinds = nil, nil, nil
	DeferCleanup(removeCustomKinds)
}

// removeCustomKinds keeps the shared clusters' discovery fast. Namespaces stay, because to delete
// one costs more than to keep it.
func removeCustomKinds(ctx SpecContext) {
	for _, kind := range customKinds {
		for _, cluster := range []*API{eu, us, ap} {
			Expect(ignoreAbsent(cluster.delete(ctx, kind.CRD()))).To(Succeed())
		}
	}
}

// Unique returns a name that no other spec uses. It is the same each time that one spec asks.
func Unique(name string) string { return ns + "-" + name }

func newNamespace() string { return "e2e-" + randomSuffix() }

func randomSuffix() string { return strings.ToLower(rand.Text()[:8]) }

// must fails the spec on an error.
func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// tempDir lasts until the cleanups that are registered after it have run.
func tempDir() string { return GinkgoT().TempDir() }
