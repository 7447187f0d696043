package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = mirroring.Describe("a reviewed Secret", func() {
	const first, second = "first-s3cret-value", "second-s3cret-value"
	var login *Object

	withRepo()
	BeforeEach(func(ctx SpecContext) {
		login = Secret("login", "user", "administrator", "password", first)
		syncReviewed(ctx, SyncSet(Unique("app"), Secrets), login)
	})

	It("shows which key changed, has no value in git, and is repaired and reverted to approved values", func(ctx SpecContext) {
		hub.Set(ctx, login, "data.password", []byte(second))
		Eventually(repo.Output("diff", "--unified=0", approved, proposal, "--")).Should(MatchRegexp(`\n- +password: .*\n\+ +password: .*$`))
		Expect(repo.Output("diff", "--shortstat", approved, proposal)()).To(ContainSubstring("1 insertion(+), 1 deletion(-)"))

		hub.Stop(ctx)
		eu.Delete(ctx, login)
		hub.Start(ctx)
		Expect(eu.Get(ctx, login)).To(HaveValueAt("data.password", []byte(first)))

		repo.Approve(ctx, proposal, 1)
		Eventually(eu.Object(login)).Should(HaveValueAt("data.password", []byte(second)))
		hub.Restart(ctx)
		repo.Run(ctx, "revert --mainline=1 HEAD", "push origin main")
		Eventually(eu.Object(login)).Should(HaveValueAt("data.password", []byte(first)))

		told := must(repo.Output("cat-file", "--batch-all-objects", "--batch")()) + hub.Controller.Log() + hub.Get(ctx, Inventory("eu")).GomegaString()
		for _, value := range []string{first, second, "administrator"} {
			for _, form := range []string{value, base64.StdEncoding.EncodeToString([]byte(value))} {
				sum := sha256.Sum256([]byte(form))
				Expect(told).NotTo(SatisfyAny(ContainSubstring(form), ContainSubstring(hex.EncodeToString(sum[:8]))))
			}
		}
	})

	It("gets the value that was merged, though the source has moved on", func(ctx SpecContext) {
		hub.Set(ctx, login, "data.password", []byte(second))
		Eventually(repo.Changes(proposal)).Should(HaveLen(1))
		hub.Stop(ctx)
		repo.Approve(ctx, proposal, 1)
		hub.Set(ctx, login, "data.password", []byte("unapproved"))
		hub.Start(ctx)

		Eventually(eu.Object(login)).Should(HaveValueAt("data.password", []byte(second)))
		Eventually(repo.Changes(proposal)).Should(HaveLen(1))
		Expect(eu.Object(login)()).To(HaveValueAt("data.password", []byte(second)))
	})

	It("is held if its file asks for a value that the hub does not have", func(ctx SpecContext) {
		before, file := eu.Get(ctx, login), FileOf("eu", login)
		repo.Commit(ctx, approved, repo.Replace(file, "user:", "owner:"))

		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(login, "Held", "value"))
		Expect(eu.Object(login)()).To(BeUntouchedSince(before))

		repo.Approve(ctx, proposal, 1)
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(BeReady(), BeGitReady()))
	})

	It("has its removal proposed though the hub lacks its values", func(ctx SpecContext) {
		repo.Commit(ctx, approved, repo.Replace(FileOf("eu", login), "user:", "owner:"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(login, "Held", "value"))

		hub.Delete(ctx, login)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(login, "Held", "its removal is awaiting review"))
		Eventually(repo.Output("diff", "--name-status", approved, proposal, "--")).Should(HavePrefix("D"))
		repo.Approve(ctx, proposal, 1)

		Eventually(eu.Object(login)).ShouldNot(Exist())
	})
})
