package e2e

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	// The timeout only bounds a failure, so it can be generous to a busy machine.
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyDuration(time.Second)
	SetDefaultConsistentlyPollingInterval(200 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "SyncSet")
}

var _ = SynchronizedBeforeSuite(func(ctx SpecContext) []byte {
	must(lab.FindSyncSet())
	opened := must(lab.Open(ctx, lab.SuiteOptions(GinkgoWriter)))
	DeferCleanup(opened.Stop)
	return must(json.Marshal(opened))
}, func(state []byte) {
	Expect(json.Unmarshal(state, &servers)).To(Succeed())
})

var _ = ReportAfterSuite("server logs", func(report Report) {
	switch {
	case servers == nil || lab.Borrowed():
	case report.SuiteSucceeded:
		Expect(os.RemoveAll(servers.Dir)).To(Succeed())
	default:
		AddReportEntry("The servers' logs are kept", servers.Dir)
	}
})

var _ = BeforeEach(newWorld, OncePerOrdered)

// This runs before any cleanup, while the hubs are as the failure left them.
var _ = JustAfterEach(func(ctx SpecContext) {
	if CurrentSpecReport().Failed() {
		for _, h := range hubs {
			h.describe(ctx, GinkgoWriter)
		}
	}
})
