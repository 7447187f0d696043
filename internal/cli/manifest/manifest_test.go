package manifest_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/internal/cli/manifest"
)

const (
	plain = `apiVersion: v1
kind: Secret
metadata:
  name: a
stringData:
  text: |
    é/😀
---
apiVersion: v1
kind: Secret
metadata:
  name: b
`
	jsonA = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"text": "\u00e9\/\ud83d\ude00\n"}}`
	jsonB = "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"Secret\",\n\t\"metadata\": {\"name\": \"b\"}\n}"
	head  = "apiVersion: v1\nkind: Secret\n"
)

func utf16(order unicode.Endianness, mark unicode.BOMPolicy) string {
	text, _ := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(plain, "\n", "\r\n"))
	return text
}

var forms = map[string]string{
	"plain":             plain,
	"CRLF":              strings.ReplaceAll(plain, "\n", "\r\n"),
	"CR":                strings.ReplaceAll(plain, "\n", "\r"),
	"a byte-order mark": "\uFEFF" + plain,
	"joined with marks": "\uFEFF" + strings.Replace(plain, "---\n", "---\n\uFEFF", 1),
	"UTF-16LE":          utf16(unicode.LittleEndian, unicode.UseBOM),
	"UTF-16BE":          utf16(unicode.BigEndian, unicode.UseBOM),
	"comments":          "# one\n" + strings.Replace(plain, "---", "--- # two", 1) + "# three",
	"empty documents":   "---\n---\n# nothing\n---\n" + plain + "...\n---\nnull\n---\n",
	"JSON values":       jsonA + "\n" + jsonB,
	"a JSON array":      "[" + jsonA + "," + jsonB + "]",
	"a List in a List":  `{"apiVersion": "v1", "kind": "List", "items": [` + jsonA + `, {"apiVersion": "v1", "kind": "List", "items": [` + jsonB + `]}]}`,
	"a server's list":   `{apiVersion: v1, kind: SecretList, items: [{metadata: {name: a}, stringData: {text: "é/😀\n"}}, {metadata: {name: b}}]}`,
	"anchors": `apiVersion: &version v1
kind: List
secret: &secret {apiVersion: *version, kind: Secret, metadata: {name: b}}
items:
  - metadata: {name: a}
    <<: [*secret, {kind: Other}]
    stringData: {text: "é/😀\n"}
  - *secret
`,
}

func decode(g Gomega, text string) []map[string]any {
	objects, err := manifest.Decode("in.yaml", strings.NewReader(text))
	g.Expect(err).NotTo(HaveOccurred())
	var contents []map[string]any
	for _, obj := range objects {
		contents = append(contents, obj.Object)
	}
	return contents
}

func TestEveryFormGivesTheSameObjects(t *testing.T) {
	for name, text := range forms {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(json.Marshal(decode(g, text))).To(MatchJSON("[" + jsonA + "," + jsonB + "]"))
		})
	}
}

func TestScalarsAreWhatKubectlSends(t *testing.T) {
	g := NewWithT(t)
	text := head + `values: [yes, "yes", Off, oFF, 0644, 0x1f, 1_000, 1.0, 1.5, 1e3, 9007199254740993, 18446744073709551615,
  2027-01-01, ~, "", !!str 1, !!binary aGk=, "1", {80: http}, [], {}]`
	sent, err := yaml.YAMLToJSON([]byte(text))
	g.Expect(err).NotTo(HaveOccurred())
	var want map[string]any
	g.Expect(utiljson.Unmarshal(sent, &want)).To(Succeed())
	g.Expect(decode(g, text)).To(Equal([]map[string]any{want}))
}

func aliasBomb() string {
	text := head + "a0: &a0 [hunter2]\n"
	for i := range 30 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	return text
}

var refused = map[string]struct{ text, want string }{
	"a tab":                        {head + "data:\n\ta: hunter2\n", `:4: .*tab.*with spaces`},
	"a tab after a value":          {head + "data:\n  a: hunter2\n\n\n\tb: c\n", `:7: .*tab.*with spaces`},
	"a no-break space":             {head + "data:\n\u00a0\u00a0a: hunter2\n", `:4: .*U\+00A0.*plain spaces`},
	"a no-break space after a key": {"apiVersion:\u00a0v1\nkind: Secret\n", `:2: mapping values are not allowed`},
	"a Markdown fence":             {"```yaml\n" + head + "```\n", `:1: found character that cannot start any token`},
	"a comment in JSON":            {"// hunter2\n" + jsonB, `:\d: .*check the indentation, quotes and brackets`},
	"a duplicate key":              {head + "data:\n  a: hunter2\n  a: hunter2\n", `:5: the key is there twice; remove one`},
	"a duplicate key in JSON":      {"{\"a\": \"hunter2\",\n\"a\": 2}", `:2: the key is there twice`},
	"a missing separator":          {head + head, `:3: .*put --- between`},
	"no kind":                      {head + "---\ndata: {a: hunter2}\n", `:4: .*lacks a kind`},
	"no kind in a List":            {"apiVersion: v1\nkind: List\nitems:\n- data: {}\n", `:4: .*lacks a kind`},
	"text":                         {"hunter2\n", `:1: this is no Kubernetes object`},
	"a template":                   {head + "data:\n  a: {{ hunter2 }}\n", `:4: .*fill in the template`},
	"an open quote":                {head + "a: \"hunter2\n", `:3: .*quotes`},
	"JSON that is cut off":         {jsonB[:len(jsonB)-1], `:\d: .*brackets`},
	"JSON that closes twice":       {jsonB + "}", `:\d: .*brackets`},
	"a value that is an alias":     {head + "a: *hunter2\n", `:3: .*in quotes`},
	"a wrong tag":                  {head + "a: !!int hunter2\n", `:3: JSON has no such value`},
	"a value that is a tag":        {head + "a: !hunter2\n", `:3: tags are not supported; quote`},
	"a wrong merge":                {head + "<<: hunter2\n", `:3: << takes a map`},
	"infinity":                     {head + "a: .inf\n", `:3: .*quote it`},
	"UTF-16LE with no mark":        {utf16(unicode.LittleEndian, unicode.IgnoreBOM), `:1: .*UTF-16 without a byte-order mark`},
	"UTF-16BE with no mark":        {utf16(unicode.BigEndian, unicode.IgnoreBOM), `:1: .*UTF-16 without a byte-order mark`},
	"Latin-1":                      {head + "a: hunter2\xe9\n", `:3: .*save the file as UTF-8`},
	"a terminal's colours":         {head + "a: \x1b[1mhunter2\n", `:3: .*control character`},
	"an alias bomb":                {aliasBomb(), `:\d+: aliases expand to more than 16 MiB`},
	"an alias of itself":           {head + "a: &a [*a]\n", `:3: .*nested more than`},
	"deep JSON":                    {strings.Repeat("[", 20000), `:1: .*nested more than`},
	"deep YAML":                    {head + "a: " + strings.Repeat("[", 20000), `:3: .*nested more than`},
	"deep and well-formed":         {strings.Repeat("- ", 300), `:1: .*nested more than`},
}

func TestAFaultGetsItsLineAndHintAndNoValue(t *testing.T) {
	for name, c := range refused {
		t.Run(name, func(t *testing.T) {
			_, err := manifest.Decode("in.yaml", strings.NewReader(c.text))
			NewWithT(t).Expect(err).To(MatchError(And(MatchRegexp(`^in\.yaml`+c.want), Not(ContainSubstring("hunter2")))))
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	_, err := manifest.Read([]string{manifest.Stdin}, endless{})
	NewWithT(t).Expect(err).To(MatchError(HavePrefix("standard input is larger than 64 MiB")))
}

func TestReadTakesFilesDirectoriesAndStdinInOrder(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"dir/a.YML": plain, "dir/sub/b.json": "\n" + jsonB, "dir/README.md": "Hello", "dir/.git/c.yaml": "{", "dir/.d.yaml": "{",
		"named.txt": head, "bare/README.md": "Hello",
	} {
		g.Expect(os.MkdirAll(filepath.Dir(name), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(name, []byte(text), 0o600)).To(Succeed())
	}

	objects, err := manifest.Read([]string{"named.txt", manifest.Stdin, "dir"}, strings.NewReader(head))
	g.Expect(err).NotTo(HaveOccurred())
	var positions []string
	for _, obj := range objects {
		positions = append(positions, filepath.ToSlash(obj.Position()))
	}
	g.Expect(positions).To(Equal([]string{"named.txt:1", "standard input:1", "dir/a.YML:1", "dir/a.YML:9", "dir/sub/b.json:2"}))

	g.Expect(manifest.Read([]string{"bare"}, nil)).Error().To(MatchError(ContainSubstring("bare has no .yaml")))
	g.Expect(manifest.Read([]string{"missing"}, nil)).Error().To(MatchError(os.ErrNotExist))
}

// FuzzDecode checks that input is either refused with a line, or gives objects that survive JSON.
func FuzzDecode(f *testing.F) {
	for _, text := range forms {
		f.Add(text)
	}
	for _, c := range refused {
		if len(c.text) < 500 {
			f.Add(c.text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		objects, err := manifest.Decode("in.yaml", strings.NewReader(text))
		if err != nil {
			g.Expect(err).To(MatchError(MatchRegexp(`^in\.yaml:[1-9]\d*: `)))
		}
		for _, obj := range objects {
			encoded, err := json.Marshal(obj.DeepCopy().Object)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(json.Marshal(decode(g, string(encoded)))).To(MatchJSON("[" + string(encoded) + "]"))
		}
	})
}
