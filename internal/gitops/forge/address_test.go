package forge

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/gitops/git"
)

func TestLocate(t *testing.T) {
	for _, c := range []struct {
		provider               v1alpha1.ForgeProvider
		url, apiURL, api, path string
	}{
		{"GitHub", "https://GitHub.com/o/r.git/", "", "https://api.github.com", "o/r"},
		{"GitHub", "git@github.com:o/r.git", "", "https://api.github.com", "o/r"},
		{"GitHub", "ssh://git@ssh.github.com:443/o/r", "", "https://api.github.com", "o/r"},
		{"GitHub", "ssh://git@alias/o/r", "https://api.github.com/", "https://api.github.com", "o/r"},
		{"GitHub", "ssh://acme@acme.ghe.com/o/r", "", "https://api.acme.ghe.com", "o/r"},
		{"GitHub", "https://git.example:8443/o/r", "", "https://git.example:8443/api/v3", "o/r"},
		{"GitHub", "https://git.example/o/r", "https://api.example", "https://api.example/api/v3", "o/r"},
		{"GitLab", "ssh://git@altssh.gitlab.com:443/g/sub/r.git", "", "https://gitlab.com/api/v4", "g/sub/r"},
		{"GitLab", "https://git.example/lab/g/r.git", "https://git.example/lab/api/v4/", "https://git.example/lab/api/v4", "g/r"},
		{"GitLab", "https://git.example/labs/g/r.git", "https://git.example/lab", "https://git.example/lab/api/v4", "labs/g/r"},
		{"GitLab", "ssh://git@git.example/lab/r.git", "https://git.example/lab", "https://git.example/lab/api/v4", "lab/r"},
		{"Gitea", "https://git.example/tools/tea/o/r.git", "", "https://git.example/tools/tea/api/v1", "o/r"},
		{"Gitea", "ssh://git@[2001:db8::1]:2222/o/r.git", "", "https://[2001:db8::1]/api/v1", "o/r"},
		{"Gitea", "ssh://git@git.example/o/r.git", "https://git.example/tea/api/v1", "https://git.example/tea/api/v1", "o/r"},
	} {
		g := NewWithT(t)
		at, err := locate(c.url, v1alpha1.Forge{Provider: c.provider, APIURL: c.apiURL})
		g.Expect(err).NotTo(HaveOccurred(), c.url)
		g.Expect([]string{at.api, at.path()}).To(Equal([]string{c.api, c.path}), c.url)
	}
}

func TestInvalidSettings(t *testing.T) {
	for _, c := range []struct {
		provider                 v1alpha1.ForgeProvider
		url, apiURL, token, says string
	}{
		{"Gitea", "http://git.example/o/r", "", "t", "apiURL"},
		{"Gitea", "file:///o/r", "", "t", "apiURL"},
		{"Gitea", "https://git.example/o/r", "http://git.example", "t", "apiURL"},
		{"Gitea", "https://git.example/r.git", "", "t", "owner/repository"},
		{"GitLab", "https://git.example/o/../r", "", "t", "owner/repository"},
		{"GitHub", "https://git.example/o/r/tree/main", "", "t", "owner/repository"},
		{"GitLab", "https://git.example/o/r", "", "", "no token"},
		{"GitLab", "https://git.example/o/r", "", "two words", "a space"},
		{"Other", "https://git.example/o/r", "", "t", "no provider"},
	} {
		_, err := New(git.Remote{URL: c.url, Credentials: map[string][]byte{"token": []byte(c.token)}}, v1alpha1.Forge{Provider: c.provider, APIURL: c.apiURL})
		NewWithT(t).Expect(err).To(failWith(git.ReasonInvalidSettings, c.says), c.url)
	}
}
