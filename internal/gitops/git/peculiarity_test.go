package git

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/core/problem"
)

func TestARefusalNamesWhatTheForgeAsksOfCredentials(t *testing.T) {
	for want, remote := range map[string]Remote{
		"check; a Bitbucket access token needs the username x-token-auth":      {URL: "https://bitbucket.org/shop/fleet.git"},
		"check; GitLab takes a token only as the password, not as bearerToken": {URL: "https://git.example.com/fleet.git", Credentials: map[string][]byte{keyToken: []byte("t0ken")}},
		"check; Azure DevOps takes only RSA keys":                              {URL: "ssh://git@ssh.dev.azure.com/v3/shop/fleet/fleet"},
		"check": {URL: "ssh://git@bitbucket.org/shop/fleet.git"},
	} {
		refusal := problem.New(ReasonAuthenticationFailed, "authentication failed").WithHint("check")
		NewWithT(t).Expect(remote.Explain(t.Context(), refusal).Hint).To(Equal(want))
	}
}
