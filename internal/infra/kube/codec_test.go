package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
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

func TestShortcutAgreesWithTheDynamicClient(t *testing.T) {
	const widget = `{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "items": [1, 2.5]}`
	original := dynamic.ConfigFor(&rest.Config{}).NegotiatedSerializer
	slow, quick := original.SupportedMediaTypes()[0], quickJSON{original}.SupportedMediaTypes()[0]
	agree := func(data string, slow, quick runtime.Decoder, into func() runtime.Object) {
		want, _, wantErr := slow.Decode([]byte(data), nil, into())
		got, _, err := quick.Decode([]byte(data), nil, into())
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
			t.Errorf("%s into %T: got %#v, %v; want %#v, %v", data, into(), got, err, want, wantErr)
		}
	}
	for _, data := range []string{
		widget, widget + "x", widget[:30], `{}`, `null`, `[]`, ``, `<html>`, `{"kind": "Widget"}`, `{"apiVersion": "a/b/c", "kind": "Widget"}`,
		`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 410}`,
		`{"apiVersion": "example.com/v1", "kind": "WidgetList", "metadata": {"continue": "x"}, "items": [` + widget + `]}`,
		`{"apiVersion": "v1", "kind": "SecretList", "items": [{"metadata": {"name": "a"}}, {}]}`,
		`{"apiVersion": "v1", "kind": "SecretList", "items": []}`, `{"apiVersion": "v1", "kind": "SecretList", "items": null}`,
		`{"type": "ADDED", "other": {"type": "x"}, "object": ` + widget + `}`, `{"type": "ADDED", "object": null}`, `{"type": 1, "object": {}}`,
	} {
		agree(data, slow.Serializer, quick.Serializer, func() runtime.Object { return nil })
		agree(data, slow.Serializer, quick.Serializer, func() runtime.Object { return &unstructured.Unstructured{} })
		agree(data, slow.Serializer, quick.Serializer, func() runtime.Object { return &unstructured.UnstructuredList{} })
		agree(data, slow.StreamSerializer, quick.StreamSerializer, func() runtime.Object { return &metav1.WatchEvent{} })
	}
}

func TestFramesAndTheirEndAreThoseOfTheDynamicClient(t *testing.T) {
	original := dynamic.ConfigFor(&rest.Config{}).NegotiatedSerializer.SupportedMediaTypes()[0].StreamSerializer.Framer
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(objectText(2)).Draw(t, "events"), "\n")
		text = text[:rapid.IntRange(0, len(text)).Draw(t, "cut")]
		end := rapid.SampledFrom([]error{io.EOF, io.ErrUnexpectedEOF, context.Canceled, &net.OpError{Op: "read", Err: syscall.ECONNRESET}}).Draw(t, "end")
		size := rapid.IntRange(1, 200).Draw(t, "buffer")
		frames := func(f runtime.Framer) (all []string, err error) {
			reader := f.NewFrameReader(io.NopCloser(io.MultiReader(iotest.HalfReader(strings.NewReader(text)), iotest.ErrReader(end))))
			for frame := ""; ; {
				buffer := make([]byte, size)
				n, err := reader.Read(buffer)
				if frame += string(buffer[:n]); err == nil {
					all, frame = append(all, frame), ""
				} else if !errors.Is(err, io.ErrShortBuffer) {
					return all, err
				}
			}
		}
		want, wantErr := frames(original)
		if got, err := frames(framer{original}); !slices.Equal(got, want) || err != wantErr { //nolint:errorlint // as the watch compares
			t.Fatalf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
	})
}
