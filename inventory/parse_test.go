package inventory_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/inventory"
)

const (
	secretPath = "shop/secret/db.yaml"
	// secretHead has five lines, and ends within metadata.
	secretHead = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  namespace: shop\n"
)

func TestEditorsChangeNothing(t *testing.T) {
	want, text := sample(t)
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
	for name, saved := range map[string]string{
		"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
		"byte-order mark": "\ufeff" + text,
		"UTF-16":          string(wide),
		"comments":        "# urgent\n" + strings.Replace(text, "replicas: 3", "replicas: 3 # was 2", 1),
		"separators":      "---\n# urgent\n---\n" + text + "---\n",
		"unquoted true":   strings.Replace(text, `"true"`, "true", 1),
		"spaced list":     strings.Replace(text, "shop,base", "shop, base", 1),
		"server's fields": strings.Replace(text, "  labels:", "  uid: a\n  creationTimestamp: null\n  labels:", 1) + "status: {}\n",
	} {
		if got, err := inventory.ParseFile(samplePath, []byte(saved)); err != nil || !got.Equal(want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestHandWrittenManifest(t *testing.T) {
	for text, want := range map[string]any{
		"yes":                true,
		"!!str yes":          "yes",
		"0644":               420,
		"!!binary aGk=":      "hi",
		"[&k a, {*k : b}]":   []any{"a", map[string]any{"a": "b"}},
		"1e3":                1000,
		"2027-01-01":         "2027-01-01",
		"{80: a, on: b}":     map[string]any{"80": "a", "on": "b"},
		"|\n  the file ends": "the file ends\n",

		"[&a {p: 1, q: 1}, {q: 2, <<: *a}]": []any{map[string]any{"p": 1, "q": 1}, map[string]any{"p": 1, "q": 2}},
	} {
		file := "kind: Widget\nmetadata: {namespace: shop, name: web}\napiVersion: example.com/v2\nsize: " + text
		if got, err := inventory.ParseFile("shop/widget.example.com/web.yaml", []byte(file)); err != nil || !got.Equal(entryOf(t, widget(want))) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func aliasBomb() string {
	text := "l0: &l0 [hunter2]\n"
	for i := range 30 {
		text += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i+1, i)
	}
	return text
}

func annotated(pair string) string { return secretHead + "  annotations:\n    " + pair + "\n" }

var badFiles = []struct{ text, want string }{
	{"", "the file is empty"},
	{"# hunter2\n---\n", "the file is empty"},
	{"hunter2", "line 1: expected keys with values"},
	{secretHead + "data: a: hunter2", "line 6: mapping values are not allowed"},
	{secretHead + "data: \"hunter2", "correct the YAML"},
	{secretHead + "data:\n\ta: hunter2", "line 7: found character"},
	{secretHead + "data: hunter2\xe9\n", "save the file as UTF-8"},
	{secretHead + "<<<<<<< HEAD\ndata: hunter2\n=======\n>>>>>>> b\n", "line 6: a merge conflict"},
	{secretHead + "data: *hunter2", "line 6: an alias has no anchor"},
	{secretHead + "data: !hunter2", "line 6: tags are not supported"},
	{secretHead + "data: !!int hunter2", "line 6: JSON has no such value"},
	{secretHead + "data: .nan", "line 6: JSON has no such value"},
	{secretHead + "data: {{hunter2}}", "line 6: a key is not text"},
	{secretHead + "data:\n\u00a0\u00a0a: hunter2", "line 7: the line is indented with the invisible character U+00A0"},
	{secretHead + "data: {<<: hunter2}", "line 6: << takes a mapping"},
	{secretHead + "data:\n  hunter2: a\n  'hunter2': b", "line 8: the key is there twice"},
	{secretHead + "---\n" + secretHead, "line 6: a second document"},
	{secretHead + aliasBomb(), "aliases expand to more than 4 MiB"},
	{secretHead + "data: &a [*a]", "line 6: values are nested"},
	{secretHead + "data: &a {<<: *a}", "line 6: values are nested"},
	{secretHead + "data: " + nested(201), "line 6: values are nested"},
	{secretHead + "data: " + nested(20000), "max depth"},
	{"kind: Secret", "apiVersion is missing"},
	{strings.Replace(secretHead, "v1", "a/b/c", 1), "line 1: apiVersion is malformed"},
	{strings.Replace(secretHead, "db", "1", 1), "line 4: metadata.name is missing or is not a string"},
	{strings.Replace(secretHead, "shop", "no", 1), "line 5: metadata.namespace is not a string"},
	{strings.Replace(secretHead, "db", "web", 1), `holds "Secret shop/web", which belongs in shop/secret/web.yaml`},
	{strings.Replace(secretHead, "Secret", "secret", 1), "correct its apiVersion, kind"},
	{secretHead + "  labels: [hunter2]", "line 6: metadata.labels is not a mapping"},
	{secretHead + "  labels: {version: 1.10}", "line 6: metadata.labels.version is not a string"},
	{secretHead + "  labels: {hub.syncset.dev/name: a}", "line 6: metadata.labels.hub.syncset.dev/name is reserved"},
	{secretHead + "  labels: {inventory.syncset.dev/prune: auto}", "is reserved"},
	{annotated("copy.syncset.dev/digest: a"), "line 7: metadata.annotations.copy.syncset.dev/digest is reserved"},
	{annotated("syncset.dev/prune: disabled"), "is reserved"},
	{annotated("inventory.syncset.dev/prun: auto"), "line 7: metadata.annotations.inventory.syncset.dev/prun is unknown; use one of source,"},
	{annotated("inventory.syncset.dev/prune: hunter2"), "must be auto, enabled or disabled"},
	{annotated("inventory.syncset.dev/adopt: hunter2"), "must be true or false"},
	{annotated("inventory.syncset.dev/source: hunter2"), "must be Kind.group/namespace/name"},
	{annotated("inventory.syncset.dev/syncsets: a;b"), "must be names of SyncSets"},
	{annotated("inventory.syncset.dev/syncsets: no"), "must be names of SyncSets"},
	{annotated("inventory.syncset.dev/ignore: /hunter2"), "list of JSON pointers"},
	{annotated(`inventory.syncset.dev/ignore: '["spec.replicas"]'`), "list of JSON pointers"},
}

func TestParseFileNamesTheFaultAndQuotesNoValue(t *testing.T) {
	for _, bad := range badFiles {
		t.Run(bad.want, func(t *testing.T) {
			_, err := inventory.ParseFile(secretPath, []byte(bad.text))
			NewWithT(t).Expect(err).To(MatchError(And(HavePrefix(secretPath+": "), ContainSubstring(bad.want), Not(ContainSubstring("hunter2")))))
		})
	}
}

func TestParseFileLimitsTheSize(t *testing.T) {
	g := NewWithT(t)
	largest := secretHead + strings.Repeat("#", inventory.MaxFileSize-len(secretHead))
	g.Expect(inventory.ParseFile(secretPath, []byte(largest))).NotTo(BeNil())
	g.Expect(inventory.ParseFile(secretPath, []byte(largest+"#"))).Error().To(MatchError(ContainSubstring("larger than 4 MiB")))
}

func FuzzParseFile(f *testing.F) {
	for _, bad := range badFiles {
		if len(bad.text) < 200 {
			f.Add([]byte(bad.text))
		}
	}
	f.Add([]byte(annotated("inventory.syncset.dev/source: a:Secret/b/c") + "a: &a {b: [1, -2.5e3, 0x1f, ~, 'c']}\nd:\n  <<: *a\n  e: |+\n   f\n\ng: \"\\0\"\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		entry, err := inventory.ParseFile(secretPath, data)
		if err != nil {
			return
		}
		// Indentation can make a file that was just small enough too large.
		if _, err := entry.File(); err == nil || !strings.Contains(err.Error(), "larger than") {
			roundTrip(t, entry)
		}
	})
}

func TestMarker(t *testing.T) {
	g := NewWithT(t)
	for _, target := range []string{"eu-1", "no", "1.10"} {
		g.Expect(inventory.ParseMarker(inventory.Marker(target))).To(Equal(target))
	}
	g.Expect(inventory.ParseMarker([]byte("\ufefftarget: eu-1\r\nformat: 1\r\n"))).To(Equal("eu-1"))
	for text, want := range map[string]string{
		"":                          "the file is empty",
		"format: 2\ntargets: [a]":   "line 1: format is 2, and this version reads only 1; upgrade syncset",
		"target: a":                 "format is missing",
		"format: 1\ntarget: [a, b]": "line 2: target is missing or is not a string",
	} {
		g.Expect(inventory.ParseMarker([]byte(text))).Error().To(MatchError(And(HavePrefix(inventory.MarkerPath), ContainSubstring(want))))
	}
}
