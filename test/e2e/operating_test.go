package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

func readiness(ctx context.Context, c *lab.Controller) error {
	_, err := c.Probe(ctx, "/readyz")
	return err
}

var _ = Describe("An operated controller", func() {
	It("is Ready only while the hub takes its requests, and those for its Lease", func(ctx SpecContext) {
		hub = NewHub(ctx)
		ready := func() error { return readiness(ctx, hub.Controller) }
		hub.Link.Cut()
		hub.Start(ctx)
		Expect(ready()).To(MatchError(ContainSubstring("500")))

		allow := hub.Gate.Deny(lab.Election)
		hub.Link.Restore()
		Eventually(hub.Controller.Log).Should(ContainSubstring("nothing is synced without get, create and update on this Lease"))
		Expect(ready()).To(MatchError(ContainSubstring("500")))

		allow()
		Eventually(ready).Should(Succeed())

		hub.Restart(ctx, "--leader-elect=false")
		Expect(ready()).To(Succeed())
		hub.Gate.Deny()
		Expect(ready()).To(MatchError(ContainSubstring("500")))
	})

	It("names no server in its metrics, and leaves a tenth of its container's memory free", func(ctx SpecContext) {
		GinkgoT().Setenv("SYNCSET_MEMORY_LIMIT", "1000000000")
		hub = StartHub(ctx, eu)
		hub.Sync(ctx, SyncSet("app", ConfigMaps), ConfigMap("settings"))

		metrics := must(hub.Controller.Metrics(ctx))

		Expect(metrics).To(ContainSubstring(`rest_client_requests_total{code="200",method="GET"}`))
		Expect(metrics).NotTo(SatisfyAny(ContainSubstring("host="), ContainSubstring("127.0.0.1")))
		limit := regexp.MustCompile(`(?m)^go_gc_gomemlimit_bytes (.*)$`).FindStringSubmatch(metrics)
		Expect(strconv.ParseFloat(limit[1], 64)).To(BeEquivalentTo(900_000_000))
	})

	It("has a token for a kcp hub that does not expire", func(ctx SpecContext) {
		hub = NewHub(ctx)
		for _, file := range []string{"config/rbac/role.yaml", "samples/database/rbac.yaml", "config/kcp/token.yaml"} {
			must(hub.Kubectl().Run(ctx, "create", "--validate=false", "-f", filepath.Join(must(lab.Root()), file)))
		}
		secret := Secrets.New("syncset-token").In(systemNamespace)
		Eventually(hub.Object(secret)).Should(HaveValueAt("data.token", Not(BeEmpty())))
		hub.Link.Token = string(must(base64.StdEncoding.DecodeString(fmt.Sprint(hub.Get(ctx, secret).At("data.token")))))
		claims := string(must(base64.RawURLEncoding.DecodeString(strings.Split(hub.Link.Token, ".")[1])))
		Expect(claims).To(SatisfyAll(ContainSubstring(`"sub"`), Not(ContainSubstring(`"exp"`))))

		hub.Controller = hub.NewController()
		hub.Start(ctx)

		hub.Register(ctx, eu)
	})

	// The workspace has no exports, so the proxy would not get to listen even if this were let through.
	It("refuses a mount proxy off loopback that no front-proxy verifies", func(ctx SpecContext) {
		_, err := NewWorkspace(ctx, "empty").CLI().Run(ctx, "run", "--export", "--mount-bind-address=:8443", "--mount-url=https://127.0.0.1:8443")

		Expect(err).To(MatchError(SatisfyAll(ContainSubstring("exit status 2"), ContainSubstring("--mount-insecure"))))
	})
})
