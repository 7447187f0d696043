package forge

import (
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func TestDefuse(t *testing.T) {
	g := NewWithT(t)
	for _, plain := range []string{
		"", "ConfigMap shop/web-1", "system:view", "nginx:1.28", "fix the login page", "fix web-1",
		`say "grüß dich" to C:\Users`, "50% done!", "a < b & c", "spec.containers[0].image",
	} {
		g.Expect(Defuse(plain)).To(Equal(plain))
	}
	// A bar stands for the joiner.
	for _, want := range []string{
		"@|rita", "@|@|rita", "closes #|1", "o/r#|1", "!|1", "~|bug", `%|"1 0"`, "&|1", "$|1", "gh-|1", "Fixes OPS-|12",
		"https:|//x", "WWW|.x", "[|a]|(b)", "<|b>", "&|#|64;rita", "[|skip ci]", "|/merge", `www\|.x`, "`|`|`",
	} {
		g.Expect(Defuse(strings.ReplaceAll(want, "|", ""))).To(Equal(strings.ReplaceAll(want, "|", joiner)))
	}
	g.Expect(Defuse("a\nb\x1b\u202e\xff")).To(Equal(`a\nb\x1b\u202e\xff`))
}

func TestDefusedTextIsInert(t *testing.T) {
	parts := rapid.OneOf(rapid.StringN(0, 2, -1), rapid.SampledFrom([]string{
		"@", "#", "!", "~", "%", "&", "$", "<", "[", "]", "(", ":", "/", "//", "www", ".", "GH", "OPS", "-", "1", "x", " ", "\n", `\`, "skip ci]", joiner,
	}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(parts, 0, 30).Draw(t, "parts"), "")
		got := Defuse(text)
		g := NewWithT(t)
		g.Expect(got).NotTo(MatchRegexp(`[@#!~%&$<][\w"/]|\]\(|://|www\.|(\bGH|OPS)-\d|\[skip|^ */`))
		visible := strings.ReplaceAll(got, joiner, "")
		unprintable := func(c rune) bool { return !strconv.IsPrint(c) }
		g.Expect(strings.ContainsFunc(visible, unprintable)).To(BeFalse())
		if !strings.ContainsFunc(text, unprintable) {
			g.Expect(visible).To(Equal(text))
		}
	})
}
