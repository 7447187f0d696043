// Package docs checks the manual against itself. The end-to-end suite applies its YAML.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var (
	code    = regexp.MustCompile("(?s)```.*?```")
	link    = regexp.MustCompile(`\]\(([^)\s:#]*)(?:#([^)\s]+))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	dropped = regexp.MustCompile(`[^a-z0-9 -]`)
)

func prose(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return code.ReplaceAllString(string(text), "")
}

func pages(t *testing.T) []string {
	t.Helper()
	files, err := filepath.Glob("../../docs/*.md")
	NewWithT(t).Expect(files, err).NotTo(BeEmpty())
	return files
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range append(pages(t), "../../README.md", "../../CHANGELOG.md") {
		for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
			t.Run(filepath.Base(page)+match[0], func(t *testing.T) {
				g, file := NewWithT(t), page
				if match[1] != "" {
					file = filepath.Join(filepath.Dir(page), match[1])
				}
				g.Expect(file).To(BeAnExistingFile())
				if match[2] == "" {
					return
				}
				var anchors []string
				for _, h := range heading.FindAllStringSubmatch(prose(t, file), -1) {
					anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
				}
				g.Expect(anchors).To(ContainElement(match[2]))
			})
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := prose(t, "../../README.md")
	for _, page := range pages(t) {
		if !strings.Contains(readme, "(docs/"+filepath.Base(page)+")") {
			t.Errorf("README.md has no link to docs/%s", filepath.Base(page))
		}
	}
}
