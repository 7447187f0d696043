package review

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/gitops/git"
)

// location is where and how a target's inventory is kept. What was read at one says nothing about another.
type location struct {
	mode        v1alpha1.GitMode
	url, branch string
	// dir is empty for the root.
	dir string
}

func locationOf(target *v1alpha1.SyncTarget) location {
	spec := target.Spec.Git
	return location{mode: spec.Mode, url: spec.URL, branch: spec.Branch, dir: path.Clean("/" + cmp.Or(spec.Path, target.Name))[1:]}
}

func (l location) String() string { return fmt.Sprintf("%s %s %s /%s", l.mode, l.url, l.branch, l.dir) }

// UnderReview reports whether a status was recorded under Review.
func UnderReview(status *v1alpha1.GitStatus) bool {
	return strings.HasPrefix(status.Location, string(v1alpha1.GitReview)+" ")
}

func (l location) file(name string) string { return path.Join(l.dir, name) }

// overlaps ignores case, as some file systems do. The marker catches other spellings of a URL.
func (l location) overlaps(other location) bool {
	repository := func(url string) string { return strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git") }
	within := func(a, b string) bool {
		return b == "" || strings.HasPrefix(strings.ToLower(a)+"/", strings.ToLower(b)+"/")
	}
	return repository(l.url) == repository(other.url) && l.branch == other.branch && (within(l.dir, other.dir) || within(other.dir, l.dir))
}

// validate finds what the schema cannot.
func validate(config Config) problem.Problem {
	const invalid = git.ReasonInvalidSettings
	target, at := config.Target, locationOf(config.Target)
	branches := template(target.Spec.Git.ProposalBranch)
	if config.CredentialsErr != nil {
		return restate("SecretMissing", "spec.git.secretRef", config.CredentialsErr)
	}
	if err := git.ValidBranch(at.branch); err != nil {
		return restate(invalid, "spec.git.branch", err)
	}
	if strings.Contains(strings.ToLower("/"+at.dir+"/"), "/.git/") || strings.ContainsFunc(at.dir, func(r rune) bool { return r < ' ' || r == '\\' }) {
		return problem.New(invalid, "spec.git.path: git cannot check it out").WithHint("leave out .git, backslashes and control characters")
	}
	if at.mode != v1alpha1.GitReview {
		return problem.Problem{}
	}
	if _, err := keyringOf(target.Spec.Git.Verify); err != nil {
		return problemOf(err)
	}
	example := branches.expand(target.Name, "")
	if strings.ContainsAny(example, "{}") {
		return problem.New(invalid, "spec.git.proposalBranch: only {target} and {syncset} can stand in braces")
	}
	if err := git.ValidBranch(example); err != nil {
		return restate(invalid, "spec.git.proposalBranch", err)
	}
	if branches.pattern(target.Name).MatchString(at.branch) {
		return problem.New(invalid, "spec.git.proposalBranch can name the approved branch, which would go around the review").WithHint("give it a prefix")
	}
	return problem.Problem{}
}

func keyringOf(keys []string) (keyring git.Keyring, err error) {
	for i, key := range keys {
		if err := keyring.Add(key); err != nil {
			return keyring, problem.New(git.ReasonInvalidSettings, "spec.git.verify[%d]: %v", i, err).
				WithHint("give the content of an SSH .pub file, or the output of gpg --armor --export")
		}
	}
	return keyring, nil
}
