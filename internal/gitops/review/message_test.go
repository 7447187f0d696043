package review

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/inventory"
)

func changeOf(target string, v verb, name, why string, syncSets ...string) change {
	return change{target: target, verb: v, id: inventory.ID{Kind: "ConfigMap", Namespace: "shop", Name: name}, why: why, syncSets: syncSets}
}

func nobody(change) Attribution { return Attribution{} }

func TestMessage(t *testing.T) {
	for name, tc := range map[string]struct {
		targets []string
		changes []change
		want    string
	}{
		"only a marker": {
			targets: []string{"us", "eu"},
			want:    "eu, us: start the inventory\n\nSyncTarget: eu\nSyncTarget: us\nHub: hub\n",
		},
		"removals first and then by name, without targets that have no change": {
			targets: []string{"eu", "us"},
			changes: []change{
				changeOf("eu", remove, "a", "gone", "web"), changeOf("eu", add, "b", "new", "web", "db"),
				changeOf("eu", update, "d", "edited", "db"), changeOf("eu", update, "c", "edited"),
			},
			want: `eu: update 2, add 1, remove 1

- remove ConfigMap shop/a: gone; it was in SyncSet web
- update ConfigMap shop/c: edited
- update ConfigMap shop/d: edited
- add ConfigMap shop/b: new

SyncSet: db
SyncSet: web
SyncTarget: eu
Hub: hub
`,
		},
		"several targets": {
			changes: []change{changeOf("us", add, "a", "new"), changeOf("eu", add, "a", "new")},
			want:    "eu, us: add 2\n\n- add ConfigMap shop/a on eu: new\n- add ConfigMap shop/a on us: new\n\nSyncTarget: eu\nSyncTarget: us\nHub: hub\n",
		},
		"a name that would forge a trailer": {
			changes: []change{changeOf("eu", add, "a\nHub: other", "\x1bc")},
			want:    "eu: add 1\n\n" + `- add ConfigMap shop/a\nHub: other: \x1bc` + "\n\nSyncTarget: eu\nHub: hub\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			got := message("hub", tc.targets, tc.changes, nobody)
			g.Expect(got).To(Equal(tc.want))
			g.Expect(trailers(got, trailerHub)).To(ConsistOf("hub"))
		})
	}
}

func TestMessageOfManyChanges(t *testing.T) {
	var changes []change
	for i := range maxListed + 5 {
		changes = append(changes, changeOf(fmt.Sprint("eu-", i%4), add, fmt.Sprint(i), "new"))
	}
	got := message("hub", nil, changes, nobody)

	g := NewWithT(t)
	g.Expect(got).To(SatisfyAll(HavePrefix("4 targets: add 205\n"), ContainSubstring("\n- and 5 more\n")))
	g.Expect(strings.Count(got, "\n- add ")).To(Equal(maxListed))
	g.Expect(trailers(got, trailerTarget)).To(HaveLen(4))
}

func TestUsersTextStaysTextAndWithinGitHubsLimit(t *testing.T) {
	hostile := "Fixes #1 @rita https://example.com\n```\n/merge " + strings.Repeat("long ", 500)
	check := v1alpha1.Check{Details: slices.Repeat([]string{hostile}, 100)}
	changes := slices.Repeat([]change{changeOf("eu", add, "a", "new")}, 1000)

	commit := message("hub", nil, changes, func(change) Attribution { return Attribution{Manager: "@all", Cause: hostile} })
	text := description(commit, check)

	g := NewWithT(t)
	g.Expect(text.Title).To(Equal("Review eu: add 1000"))
	g.Expect(len(text.Body)).To(BeNumerically("<", 65_536))
	g.Expect(commit + text.Body).NotTo(MatchRegexp(`#1|@\w|://|(?m)^/`))
	g.Expect(regexp.MustCompile("(?m)^```").FindAllString(text.Body, -1)).To(HaveLen(4))
}
