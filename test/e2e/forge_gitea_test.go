//go:build gitea

package e2e

import (
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("A review on Gitea", Label("gitea"), Ordered, ContinueOnFailure, func() {
	var gitea *lab.Gitea
	var f forged

	BeforeAll(func(ctx SpecContext) {
		gitea = must(lab.StartGitea(ctx, tempDir()))
		DeferCleanup(gitea.Stop)
	})
	BeforeEach(func(ctx SpecContext) {
		newWorld()
		f = forged{must(gitea.NewRepository(ctx))}
	})

	It("goes from a pull request to a refusal over HTTPS", func(ctx SpecContext) { walk(ctx, f, f.HTTPS) })

	It("goes the same way over SSH", func(ctx SpecContext) { walk(ctx, f, f.SSH) })

	It("hears of a signed merge and of a refusal by webhook, and holds a push that is not signed", func(ctx SpecContext) {
		const secret = "webhook-s3cret"
		address, settings := must(lab.FreeAddress()), ConfigMap("settings", "color", "blue")
		hub = NewHub(ctx)
		hub.Start(ctx, "--webhook-bind-address="+address)
		hub.Register(ctx, eu)
		f.use(ctx, f.HTTPS.With("webhookSecret", []byte(secret+"\n")), asJSON(map[string]any{"interval": "1h", "verify": []string{f.SigningKey}}))
		Expect(f.AddWebhook(ctx, "http://"+address, secret)).To(Succeed())

		hub.Apply(ctx, SyncSet("shop", ConfigMaps), settings)
		Expect(f.Merge(ctx, f.await().Number)).To(Succeed())
		Eventually(eu.Object(settings)).Should(Exist())

		hub.Set(ctx, settings, "data.color", "red")
		pull := f.await("update")
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", pull.URL))
		Expect(f.ClosePullRequest(ctx, pull.Number)).To(Succeed())
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", "declined"))

		rita := must(f.NewReviewer(ctx))
		must(rita.Git(ctx, "rm", FileOf("eu", settings)))
		Expect(rita.Push(ctx, "Remove")).To(Succeed())
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitUnready("Unsigned"))
		Eventually(f.statuses(approved)).Should(haveStatus("syncset/target/eu", "failure", "signed by no key"))
		Expect(eu.Object(settings)()).To(Exist())

		answer := must(http.Post("http://"+address, "application/json", strings.NewReader(`{"repository": {"full_name": "any/other"}}`)))
		defer answer.Body.Close()
		Expect(answer).To(HaveHTTPStatus(http.StatusUnauthorized))
	})
})
