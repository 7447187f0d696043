package e2e

import (
	"io"
	"net/http"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

var _ = previewing.Describe("syncset ui", func() {
	It("answers only at the address that it prints, which has a new token at each start", func(ctx SpecContext) {
		start := func() (server, path string) {
			session := Launch(hub.CLI(), "ui", "--address=127.0.0.1:0")
			Eventually(session).Should(gbytes.Say("until interrupted"))
			printed := regexp.MustCompile(`(http://[^/]+)(\S+)`).FindStringSubmatch(string(session.Out.Contents()))
			return printed[1], printed[2]
		}
		get := func(url string) string {
			response := must(http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, url, nil))))
			defer response.Body.Close()
			return response.Status + " " + string(must(io.ReadAll(response.Body)))
		}
		server, path := start()
		_, another := start()

		Expect(get(server + path + "api/overview")).To(SatisfyAll(HavePrefix("200"), ContainSubstring(`"name":"eu"`)))
		for _, wrong := range []string{"/", "/api/overview", another + "api/overview"} {
			Expect(get(server+wrong)).To(SatisfyAll(HavePrefix("403"), Not(ContainSubstring(path))), wrong)
		}
	})
})
