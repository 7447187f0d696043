package review

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestTemplate(t *testing.T) {
	for _, tc := range []struct {
		template             template
		syncSet, want, other string
	}{
		{"syncset/{target}", "shop", "syncset/eu.1", "syncset/eu-1"},
		{"syncset/{target}", "shop", "syncset/eu.1", "syncset/eu.10"},
		{"{target}/{syncset}", "shop", "eu.1/shop", "eu.1/shop/more"},
		{"{target}/{syncset}", "", "eu.1/_none", "eu.1/"},
		{"{syncset}+{syncset}", "shop", "shop+shop", "shop"},
		{"release", "shop", "release", "old/release"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(tc.template.expand("eu.1", tc.syncSet)).To(Equal(tc.want))
			pattern := tc.template.pattern("eu.1").String()
			g.Expect(tc.want).To(MatchRegexp(pattern))
			g.Expect(tc.other).NotTo(MatchRegexp(pattern))
		})
	}
}
