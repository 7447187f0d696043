package forge

import (
	"net/url"
	"slices"
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/gitops/git"
)

var apiPaths = map[v1alpha1.ForgeProvider]string{
	v1alpha1.ForgeGitHub: "/api/v3",
	v1alpha1.ForgeGitLab: "/api/v4",
	v1alpha1.ForgeGitea:  "/api/v1",
}

// webHosts has the other names of the public forges.
var webHosts = map[string]string{"ssh.github.com": "github.com", "www.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}

// address is where a repository's API is.
type address struct {
	// api has no slash at its end.
	api string
	// owner is a user, an organization, or on GitLab a group with its subgroups.
	owner, name string
}

func (a address) path() string { return a.owner + "/" + a.name }

func locate(remote string, spec v1alpha1.Forge) (address, error) {
	apiPath, ok := apiPaths[spec.Provider]
	if !ok {
		return address{}, problem.New(git.ReasonInvalidSettings, "%q is no provider", spec.Provider).WithHint("set forge.provider to GitHub, GitLab or Gitea")
	}
	clone, err := git.ParseURL(remote)
	if err != nil {
		return address{}, err
	}
	site, err := siteOf(clone, spec.APIURL)
	if err != nil {
		return address{}, err
	}
	site.Path = strings.TrimSuffix(strings.TrimRight(site.Path, "/"), apiPath)

	path := repositoryPath(clone)
	if clone.Scheme != "ssh" { // SSH knows nothing of the path under which a forge is installed
		path = strings.TrimPrefix("/"+path, site.Path+"/")
	}
	parts := strings.Split(strings.TrimPrefix(path, "/"), "/")
	last := len(parts) - 1
	nested := last > 1 && spec.Provider == v1alpha1.ForgeGitHub && spec.APIURL == ""
	if last == 0 || nested || slices.ContainsFunc(parts, func(part string) bool { return strings.Trim(part, ".") == "" }) {
		return address{}, problem.New(git.ReasonInvalidSettings, "the URL's path is not owner/repository").WithHint("use the clone URL that %s shows", spec.Provider)
	}
	owner := parts[last-1]
	switch {
	case spec.Provider == v1alpha1.ForgeGitLab:
		owner = strings.Join(parts[:last], "/")
	case spec.APIURL == "" && clone.Scheme == "https" && last > 1:
		site.Path = "/" + strings.Join(parts[:last-1], "/")
	}

	if spec.Provider == v1alpha1.ForgeGitHub && (site.Host == "github.com" || site.Host == "api.github.com" || strings.HasSuffix(site.Host, ".ghe.com")) {
		site.Host, site.Path = "api."+strings.TrimPrefix(site.Host, "api."), ""
	} else {
		site.Path += apiPath
	}
	return address{api: site.String(), owner: owner, name: parts[last]}, nil
}

// siteOf returns apiURL, or else the host whose web pages go with a clone URL.
func siteOf(clone *url.URL, apiURL string) (*url.URL, error) {
	site := &url.URL{Scheme: "https", Host: clone.Host}
	switch {
	case apiURL != "":
		given, err := git.ParseURL(apiURL)
		if err != nil || given.Scheme != "https" || given.User != nil {
			return nil, problem.New(git.ReasonInvalidSettings, "the API's URL is not valid").WithHint("write forge.apiURL as https://host/path")
		}
		site.Host, site.Path = given.Host, given.Path
	case clone.Scheme == "ssh":
		site.Host = strings.TrimSuffix(clone.Host, ":"+clone.Port())
	case clone.Scheme != "https":
		return nil, problem.New(git.ReasonInvalidSettings, "the forge's API cannot be derived from a %s:// URL", clone.Scheme).WithHint("set forge.apiURL to its https:// address")
	}
	site.Host = strings.TrimSuffix(strings.ToLower(site.Host), ":443")
	if host, ok := webHosts[site.Host]; ok {
		site.Host = host
	}
	return site, nil
}

// repositoryPath has no slash at either end, and no .git.
func repositoryPath(clone *url.URL) string {
	return strings.TrimSuffix(strings.Trim(clone.Path, "/"), ".git")
}
