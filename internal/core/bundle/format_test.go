package bundle_test

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/inventory"
)

// object is in the namespace shop. fields are those besides its kind and metadata.
func object(t rapid.TB, apiVersion, kind, name, annotations, fields string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: shop, name: %s, annotations: {%s}}, %s}", apiVersion, kind, name, annotations, fields)
	if err := yaml.Unmarshal([]byte(text), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func pack(t rapid.TB, objects ...*unstructured.Unstructured) bundle.Packed {
	t.Helper()
	packed, err := bundle.Pack(objects)
	if err != nil {
		t.Fatal(err)
	}
	return packed
}

func release(t rapid.TB, objects ...*unstructured.Unstructured) *bundle.Release {
	t.Helper()
	r, err := bundle.Unpack("addon", pack(t, objects...))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestObjectsInAnyOrderGiveOneContentAndComeBackAsTheyWere(t *testing.T) {
	values := rapid.OneOf(rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny(), rapid.SampledFrom([]any{nil, 0.5, "<a>\n&", []any{}}))
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		var objects []*unstructured.Unstructured
		for i := range rapid.IntRange(1, 8).Draw(t, "objects") {
			obj := object(t, "example.com/v1", rapid.SampledFrom([]string{"Gadget", "Widget"}).Draw(t, "kind"), fmt.Sprint("o", i), "", "")
			obj.Object["spec"] = rapid.MapOfN(rapid.String(), values, 0, 4).Draw(t, "spec")
			objects = append(objects, obj)
		}
		shuffled := rapid.Permutation(objects).Draw(t, "order")

		g.Expect(pack(t, shuffled...)).To(Equal(pack(t, objects...)))
		members := release(t, shuffled...).Members
		g.Expect(members).To(HaveLen(len(objects)))
		for _, obj := range objects {
			var back map[string]any
			g.Expect(utiljson.Unmarshal(members[inventory.IDOf(obj)].JSON, &back)).To(Succeed())
			g.Expect(back).To(Equal(obj.Object))
		}
	})
}

func TestLargeContentIsCutIntoPartsThatAreAllNeededInTheirOrder(t *testing.T) {
	g, obj, noise := NewWithT(t), object(t, "v1", "ConfigMap", "large", "", ""), make([]byte, 400<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	obj.Object["data"] = map[string]any{"noise": hex.EncodeToString(noise)}
	packed := pack(t, obj)
	g.Expect(packed.Parts).To(HaveLen(3))
	for digest, data := range packed.Data {
		g.Expect(bundle.Digest(data)).To(Equal(digest))
	}
	g.Expect(bundle.Unpack("addon", packed)).To(HaveField("Members", HaveLen(1)))

	p := packed.Parts
	for _, packed.Parts = range [][]string{p[1:], p[:2], {p[0], p[2], p[1]}, {p[0], "unknown", p[2]}} {
		g.Expect(bundle.Unpack("addon", packed)).Error().To(HaveField("Reason", bundle.ReasonCorrupt))
	}
}

func TestContentThatPackWouldNotMakeIsCorruptAndIsNotQuoted(t *testing.T) {
	const secret = `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"login"},"stringData":{"password":"hunter2"}}` + "\n"
	for lines, want := range map[string]string{
		"":                       "it has 0 objects",
		secret + secret:          "is there twice",
		secret + "hunter2\n":     "is no manifest",
		`{"a":"hunter2"}` + "\n": "is no manifest",
		`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","annotations":{"helm.sh/hook":"pre-instal"}}}` + "\n": `unknown hook "pre-instal"`,
	} {
		var data bytes.Buffer
		zip := gzip.NewWriter(&data)
		_, _ = zip.Write([]byte(lines))
		_ = zip.Close()
		content := v1alpha1.BundleContent{Digest: bundle.Digest([]byte(lines)), Parts: []string{"only"}}

		_, err := bundle.Unpack("addon", bundle.Packed{BundleContent: content, Data: map[string][]byte{"only": data.Bytes()}})

		NewWithT(t).Expect(err).To(MatchError(SatisfyAll(ContainSubstring(want), Not(ContainSubstring("hunter2")))))
	}
}

func TestTooManyObjectsAreRefused(t *testing.T) {
	objects := slices.Repeat([]*unstructured.Unstructured{object(t, "v1", "ConfigMap", "web", "", "")}, bundle.MaxObjects+1)
	NewWithT(t).Expect(bundle.Pack(objects)).Error().To(MatchError(ContainSubstring("at most 5000 objects")))
}
