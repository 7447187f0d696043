package e2e

import (
	"context"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"syncset.dev/syncset/test/lab"
)

// Launch starts a command whose output and exit code can be watched. It is ended with the spec.
func Launch(cli lab.CLI, args ...string) *gexec.Session {
	GinkgoHelper()
	session := must(gexec.Start(cli.Command(context.Background(), args...), GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { Eventually(session.Signal(syscall.SIGTERM)).Should(gexec.Exit()) })
	return session
}

// ExitsWith waits until a command ends with a code, and returns its standard output and then its standard error.
func ExitsWith(code int, session *gexec.Session) string {
	GinkgoHelper()
	Eventually(session).Should(gexec.Exit())
	Expect(session.ExitCode()).To(Equal(code))
	return string(session.Out.Contents()) + string(session.Err.Contents())
}
