package manifest_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"syncset.dev/syncset/internal/cli/manifest"
)

func inDirWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		NewWithT(t).Expect(os.MkdirAll(filepath.Dir(name), 0o700)).To(Succeed())
		NewWithT(t).Expect(os.WriteFile(name, []byte(text), 0o600)).To(Succeed())
	}
}

func TestKustomizeBuildsFilesHoweverTheyWereSaved(t *testing.T) {
	g := NewWithT(t)
	inDirWith(t, map[string]string{
		"base/kustomization.yaml": "\uFEFFresources:\r\n- secrets.yaml\r\n",
		"base/secrets.yaml":       utf16(unicode.LittleEndian, unicode.UseBOM),
		"envs/prod/kustomization.yaml": `resources: [../../base]
namePrefix: prod-
commonAnnotations: {path: "https://example.com"}
patches: [{path: patch.yaml}]
configMapGenerator: [{name: raw, files: [raw.yaml], options: {disableNameSuffixHash: true}}]`,
		"envs/prod/patch.yaml": head + "metadata: {name: b}\ntpye: Opaque\n",
		"envs/prod/raw.yaml":   "\ta: {{\r\n",
	})
	for _, path := range []string{"envs", "envs/prod", "envs/prod/kustomization.yaml"} {
		objects, err := manifest.Read([]string{path}, nil)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(objects).To(HaveLen(3))
		g.Expect(objects[0].GetName()).To(Equal("prod-a"))
		g.Expect(objects[0].Object["stringData"]).To(HaveKeyWithValue("text", "é/😀\n"))
		g.Expect(filepath.ToSlash(objects[0].At("stringData.text"))).To(HaveSuffix("base/secrets.yaml:6"))
		g.Expect(objects[1].At("tpye")).To(HaveSuffix("patch.yaml:4"))
		g.Expect(objects[2].Object["data"]).To(HaveKeyWithValue("raw.yaml", "\ta: {{\r\n"))
	}
}

func TestKustomizeFetchesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	const plugin = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: 'URL'}"
	for _, text := range []string{
		"resources: [URL]", "Resources: [URL/org/repo.git]", "components: [git::URL/org/repo]", "resources: [base]", "crds: [URL]",
		"patches: [{path: URL}]", "openapi: {path: URL}", "namePrefix: &a URL\nresources: [*a]",
		"configMapGenerator: [{name: a, files: [key=URL]}]", "transformers: [plugin.yaml]", "transformers: [plugins]", `transformers: ["` + plugin + `"]`,
	} {
		t.Run(text, func(t *testing.T) {
			at := strings.NewReplacer("URL", server.URL+"/a").Replace
			inDirWith(t, map[string]string{
				"kustomization.yaml": at(text), "base/kustomization.yaml": at("resources: [URL]"), "plugin.yaml": at(plugin),
				"plugins/kustomization.yaml": "resources: [plugin.yaml]", "plugins/plugin.yaml": at(plugin),
			})
			NewWithT(t).Expect(manifest.Read([]string{"."}, nil)).Error().To(MatchError(MatchRegexp(`\.yaml:\d: .*(address|fetch)`)))
		})
	}
}

func TestKustomizeFaults(t *testing.T) {
	for text, want := range map[string]string{
		"namespace: a\nresouces: [a.yaml]":                  "kustomization.yaml:2: resouces is not a field of Kustomization; did you mean resources?",
		"resources:\n- missing.yaml":                        "kustomization.yaml:2: there is no such file",
		"resources: [tab.yaml]":                             "tab.yaml:4: the line is indented with a tab",
		"resources: [bomb.yaml]":                            "aliases expand",
		"secretGenerator: [{name: a, literals: [hunter2]}]": "its message may quote a Secret",
		"configMapGenerator: [{name: a, literals: [b]}]":    "invalid literal source",
	} {
		t.Run(text, func(t *testing.T) {
			inDirWith(t, map[string]string{"kustomization.yaml": text, "tab.yaml": head + "metadata:\n\tname: a\n", "bomb.yaml": aliasBomb()})
			NewWithT(t).Expect(manifest.Read([]string{"."}, nil)).Error().To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("hunter2")))))
		})
	}
}
