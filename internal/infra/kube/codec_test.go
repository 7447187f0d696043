package kube

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"
)

// jsonText has the numbers and escapes that decoders differ on.
func jsonText(depth int) *rapid.Generator[string] {
	leaves := rapid.OneOf(
		rapid.SampledFrom([]string{
			"null", "true", "false", "{}", "[]", "0", "-0", "1.0", "1e3", "1E-2", "1e999", "9223372036854775807", "9223372036854775808",
			"-9223372036854775808", `"\ud800"`, `"\ud83d\ude00"`, `"\u0000\/"`, "\"\xff\xfe\"", `""`,
		}),
		rapid.Map(rapid.String(), func(s string) string { text, _ := json.Marshal(s); return string(text) }),
	)
	if depth == 0 {
		return leaves
	}
	return rapid.OneOf(leaves, objectText(depth), rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("[%s, %s]", jsonText(depth-1).Draw(t, "first"), jsonText(depth-1).Draw(t, "second"))
	}))
}

func objectText(depth int) *rapid.Generator[string] {
	names := rapid.SampledFrom([]string{`"a"`, `"A"`, `"\u0061"`, `""`, `"items"`})
	return rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(" {%s:%s,\n%s: %s}", names.Draw(t, "name"), jsonText(depth-1).Draw(t, "value"), names.Draw(t, "name"), jsonText(depth-1).Draw(t, "value"))
	})
}

func TestDecodeObjectAgreesWithApimachinery(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := []byte(objectText(3).Draw(t, "text"))
		if rapid.Bool().Draw(t, "damaged") {
			data[rapid.IntRange(0, len(data)-1).Draw(t, "at")] = rapid.SampledFrom([]byte(`{}[]",: \x1`)).Draw(t, "with")
		}
		var want map[string]any
		wantErr, before := kjson.Unmarshal(data, &want), slices.Clone(data)
		got, err := DecodeObject(data)
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, %v; want %#v, %v", got, err, want, wantErr)
		}
		if !slices.Equal(data, before) {
			t.Fatalf("the input became %q", data)
		}
	})
}
