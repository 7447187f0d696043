package review

import (
	"cmp"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
)

// targetWith fills in the defaults.
func targetWith(spec v1alpha1.Git) *v1alpha1.SyncTarget {
	spec.URL, spec.Branch = cmp.Or(spec.URL, "https://example.com/repo.git"), cmp.Or(spec.Branch, "main")
	spec.Mode, spec.ProposalBranch = cmp.Or(spec.Mode, v1alpha1.GitReview), cmp.Or(spec.ProposalBranch, "syncset/{target}")
	return &v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: "eu"}, Spec: v1alpha1.SyncTargetSpec{Git: &spec}}
}

func TestOverlaps(t *testing.T) {
	eu := locationOf(targetWith(v1alpha1.Git{}))
	for name, tc := range map[string]struct {
		other v1alpha1.Git
		want  bool
	}{
		"the same path, spelt otherwise": {v1alpha1.Git{Path: "./EU//"}, true},
		"a directory inside":             {v1alpha1.Git{Path: "eu/1"}, true},
		"the root":                       {v1alpha1.Git{Path: "."}, true},
		"another mode":                   {v1alpha1.Git{Mode: v1alpha1.GitMirror}, true},
		"the URL without its suffix":     {v1alpha1.Git{URL: "https://example.com/repo/"}, true},
		"a longer name":                  {v1alpha1.Git{Path: "eu-1"}, false},
		"another branch":                 {v1alpha1.Git{Branch: "live"}, false},
		"another repository":             {v1alpha1.Git{URL: "https://example.com/other.git"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			other := locationOf(targetWith(tc.other))
			NewWithT(t).Expect([]bool{eu.overlaps(other), other.overlaps(eu)}).To(HaveEach(tc.want))
		})
	}
}

func TestARefusedBranchKeepsItsHint(t *testing.T) {
	got := validate(Config{Target: targetWith(v1alpha1.Git{Branch: "a..b"})})

	NewWithT(t).Expect(got).To(SatisfyAll(
		HaveField("Reason", "InvalidSettings"),
		HaveField("Message", `spec.git.branch: "a..b" is not a valid branch name`),
		HaveField("Hint", ContainSubstring("check-ref-format")),
	))
}

func TestValidate(t *testing.T) {
	for name, tc := range map[string]struct {
		spec v1alpha1.Git
		want string
	}{
		"the defaults":                       {},
		"a mirror, which proposes nothing":   {spec: v1alpha1.Git{Mode: v1alpha1.GitMirror, ProposalBranch: "main"}},
		"a branch that git refuses":          {v1alpha1.Git{Branch: "a..b"}, "spec.git.branch"},
		"a path inside .git":                 {v1alpha1.Git{Path: "a/.GIT/hooks"}, "spec.git.path"},
		"a path with a backslash":            {v1alpha1.Git{Path: `..\eu`}, "spec.git.path"},
		"an unknown placeholder":             {v1alpha1.Git{ProposalBranch: "{cluster}"}, "only {target} and {syncset}"},
		"a proposal branch that git refuses": {v1alpha1.Git{ProposalBranch: "{target}.lock"}, "not a valid branch"},
		"proposals on the approved branch":   {v1alpha1.Git{ProposalBranch: "main"}, "around the review"},
		"a SyncSet that could name it":       {v1alpha1.Git{ProposalBranch: "{syncset}"}, "around the review"},
	} {
		t.Run(name, func(t *testing.T) {
			got := validate(Config{Target: targetWith(tc.spec)})
			if g := NewWithT(t); tc.want == "" {
				g.Expect(got).To(BeZero())
			} else {
				g.Expect(got).To(MatchError(ContainSubstring(tc.want)))
			}
		})
	}
}
