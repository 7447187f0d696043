package inventory_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"syncset.dev/syncset/inventory"
)

const samplePath = "shop/deployment.apps/web.yaml"

func sample(t testing.TB) (*inventory.Entry, string) {
	g := NewWithT(t)
	data, err := os.ReadFile("testdata/deployment.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	entry, err := inventory.ParseFile(samplePath, data)
	g.Expect(err).NotTo(HaveOccurred())
	return entry, string(data)
}

func entryOf(t rapid.TB, obj *unstructured.Unstructured) *inventory.Entry {
	content := freeze(t, obj)
	return &inventory.Entry{Content: content, Source: inventory.Source{ID: content.ID()}, Policy: inventory.Policy{Prune: inventory.PruneAuto}}
}

// roundTrip returns the entry's file, once it has read back as the entry.
func roundTrip(t rapid.TB, entry *inventory.Entry) []byte {
	t.Helper()
	file, err := entry.File()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := inventory.ParseFile(entry.ID().Path(), file); err != nil || !got.Equal(entry) {
		t.Fatalf("%+v\nbecame\n%s\nand then %+v, %v", entry, file, got, err)
	}
	return file
}

// survives checks that both we and kubectl read a value back, and returns how it was written.
func survives(t rapid.TB, value any) string {
	t.Helper()
	entry := entryOf(t, widget(value))
	file := roundTrip(t, entry)
	asJSON, err := kyaml.ToJSON(file)
	var obj unstructured.Unstructured
	if err == nil {
		err = obj.UnmarshalJSON(asJSON)
	}
	if err != nil || freeze(t, &obj).Digest() != freeze(t, entry.Object()).Digest() {
		t.Fatalf("kubectl reads\n%s\nas %s, %v", file, asJSON, err)
	}
	_, text, _ := strings.Cut(string(file), "\nsize:")
	return strings.TrimSuffix(strings.TrimPrefix(text, " "), "\n")
}

// A change of layout would put every file up for review on upgrade.
func TestFileLayout(t *testing.T) {
	g := NewWithT(t)
	entry, text := sample(t)
	g.Expect(entry.Source.Ref()).To(Equal("2x9k:Deployment.apps/default/web"))
	g.Expect(entry.SyncSets).To(Equal([]string{"shop", "base"}))
	g.Expect(entry.Policy).To(Equal(inventory.Policy{
		Prune: inventory.PruneDisabled, Adopt: true, ReportDrift: true, Recreate: true, Ignore: []string{"/spec/replicas"},
	}))
	g.Expect(entry.Object().Object["metadata"]).NotTo(HaveKey("annotations"))
	g.Expect(string(roundTrip(t, entry))).To(Equal(text))
}

func TestFileLeavesDefaultsOut(t *testing.T) {
	obj := widget("large")
	obj.SetAnnotations(map[string]string{})
	g := NewWithT(t)
	g.Expect(string(roundTrip(t, entryOf(t, obj)))).To(Equal("apiVersion: example.com/v2\nkind: Widget\nmetadata:\n  name: web\n  namespace: shop\nsize: large\n"))
	g.Expect(obj.Object["metadata"]).To(HaveKey("annotations"), "the caller's object")
}

func TestValuesAreWrittenPlainly(t *testing.T) {
	long := strings.Repeat("word ", 300) + "end"
	for want, value := range map[string]any{
		"9223372036854775807":      int64(math.MaxInt64),
		"1.0e+21":                  1e21,
		"1.5e-7":                   1.5e-7,
		"-0.0":                     math.Copysign(0, -1),
		"null":                     nil,
		"{}":                       map[string]any{},
		"[]":                       []any{},
		`""`:                       "",
		`"yes"`:                    "yes",
		`"0123"`:                   "0123",
		`"1e3"`:                    "1e3",
		`"12:30:45"`:               "12:30:45",
		`"2027-01-01"`:             "2027-01-01",
		`"="`:                      "=",
		`"end "`:                   "end ",
		`"a\r\nb\x00"`:             "a\r\nb\x00",
		`"a\u202eb"`:               "a\u202eb",
		`'{"it''s": 1}'`:           `{"it's": 1}`,
		long:                       long,
		"|\n  a \n  \tb":           "a \n\tb\n",
		"|-\n  a\n  b":             "a\nb",
		"|2+\n   a\n":              " a\n\n",
		"\n  \"<<\":\n    a: true": map[string]any{"<<": map[string]any{"a": true}},
		"\n  - - a\n    - b":       []any{[]any{"a", "b"}},
	} {
		if got := survives(t, value); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

var texts = rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"\n", "\n", "\n", " ", " ", "\t", "\r", "\x00", "\u0085", "\u2028", "\ufeff", "\u00a0", "🚀", "a", "b", "e", "x", "0", "1", "_", ".", "-", "+",
	":", "#", "'", `"`, `\`, "---", "...", "<<", "~", "null", "Yes", "n", "inf", "NaN", "2027-01-01", "T10:00:00Z", "|", ">", "*", "&", "!", "%", "?", "[", "{", ",",
	strings.Repeat("k", 600),
}), 0, 5), func(pieces []string) string { return strings.Join(pieces, "") }))

func jsonValues(depth int) *rapid.Generator[any] {
	scalars := rapid.OneOf(texts.AsAny(), texts.AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.SampledFrom([]any{nil, true, false}))
	if depth == 0 {
		return scalars
	}
	inner := jsonValues(depth - 1)
	return rapid.OneOf(scalars,
		rapid.Map(rapid.SliceOfN(inner, 0, 4), func(items []any) any { return append([]any{}, items...) }),
		rapid.MapOfN(texts, inner, 0, 4).AsAny())
}

func TestValuesSurvive(t *testing.T) {
	values := rapid.SliceOfN(jsonValues(3), 1, 10)
	rapid.Check(t, func(t *rapid.T) {
		for _, value := range values.Draw(t, "values") {
			survives(t, value)
		}
	})
}

func TestSourceAndPolicySurvive(t *testing.T) {
	pointers := rapid.SampledFrom([]string{"/spec/replicas", "/a,b", "/a~1b/ c\n", `/"'`})
	rapid.Check(t, func(t *rapid.T) {
		id := ids.Draw(t, "id")
		obj := widget(nil)
		obj.SetGroupVersionKind(id.GroupKind().WithVersion("v1"))
		obj.SetNamespace(id.Namespace)
		obj.SetName(id.Name)
		obj.SetAnnotations(rapid.MapOfN(texts, texts, 0, 2).Draw(t, "annotations"))
		roundTrip(t, &inventory.Entry{
			Content:  freeze(t, obj),
			Source:   inventory.Source{Workspace: rapid.SampledFrom([]string{"", "2x9k"}).Draw(t, "workspace"), ID: ids.Draw(t, "source")},
			SyncSets: rapid.SliceOfN(rapid.SampledFrom([]string{"shop", "a.b", "1", "no"}), 0, 3).Draw(t, "syncSets"),
			Policy: inventory.Policy{
				Prune:         rapid.SampledFrom([]inventory.Prune{inventory.PruneAuto, inventory.PruneEnabled, inventory.PruneDisabled}).Draw(t, "prune"),
				Adopt:         rapid.Bool().Draw(t, "adopt"),
				ReportDrift:   rapid.Bool().Draw(t, "drift"),
				Recreate:      rapid.Bool().Draw(t, "recreate"),
				ResetReplicas: rapid.Bool().Draw(t, "resetReplicas"),
				Ignore:        rapid.SliceOfN(pointers, 0, 3).Draw(t, "ignore"),
			},
		})
	})
}

func TestFileRefusesWhatCouldNotBeReadBack(t *testing.T) {
	for want, edit := range map[string]func(*unstructured.Unstructured){
		"is reserved": func(o *unstructured.Unstructured) { o.SetLabels(map[string]string{"hub.syncset.dev/name": "a"}) },
		"prune is reserved": func(o *unstructured.Unstructured) {
			o.SetAnnotations(map[string]string{"inventory.syncset.dev/prune": "enabled"})
		},
		"metadata.uid is for the server": func(o *unstructured.Unstructured) { o.SetUID("1") },
		"larger than 4 MiB":              func(o *unstructured.Unstructured) { o.Object["size"] = strings.Repeat("x", inventory.MaxFileSize) },
		"nested":                         func(o *unstructured.Unstructured) { o.Object["size"] = json.RawMessage(nested(201)) },
	} {
		obj := widget(nil)
		edit(obj)
		_, err := entryOf(t, obj).File()
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("Widget.example.com shop/web: "), ContainSubstring(want))))
	}
	roundTrip(t, entryOf(t, widget(json.RawMessage(nested(200)))))
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func BenchmarkFile(b *testing.B) {
	entry, _ := sample(b)
	for b.Loop() {
		if _, err := entry.File(); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkParseFile(b *testing.B) {
	_, text := sample(b)
	for b.Loop() {
		if _, err := inventory.ParseFile(samplePath, []byte(text)); err != nil {
			b.Fatal(err)
		}
	}
}

func TestSharingChangesNoContent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		entry := entryOf(t, widget(jsonValues(2).Draw(t, "value")))
		text, _ := json.Marshal(entry.Object().Object)
		shared := *entry
		for range 2 {
			from := rapid.IntRange(0, len(text)).Draw(t, "from")
			part := string(text[from:rapid.IntRange(from, len(text)).Draw(t, "to")])
			shared.Content = shared.Sharing(part + rapid.SampledFrom([]string{"", "other"}).Draw(t, "more"))
		}
		if !shared.Equal(entry) || !reflect.DeepEqual(shared.Object(), entry.Object()) || !bytes.Equal(roundTrip(t, &shared), roundTrip(t, entry)) {
			t.Fatalf("got %v, want %v", shared.Object(), entry.Object())
		}
	})
}
