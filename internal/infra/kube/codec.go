package kube

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// quickJSON is the dynamic client's serializer with a shortcut for well-formed answers. The original
// scans each answer about eight times, which would be the largest cost of a first sync.
type quickJSON struct {
	runtime.NegotiatedSerializer
}

func (q quickJSON) SupportedMediaTypes() []runtime.SerializerInfo {
	var all []runtime.SerializerInfo
	for _, info := range q.NegotiatedSerializer.SupportedMediaTypes() {
		if info.MediaType == runtime.ContentTypeJSON {
			stream := *info.StreamSerializer
			stream.Serializer, stream.Framer = shortcut{stream.Serializer}, framer{stream.Framer}
			info.Serializer, info.StreamSerializer = shortcut{info.Serializer}, &stream
		}
		all = append(all, info)
	}
	return all
}

// shortcut leaves all that is unusual, and every error, to the original.
type shortcut struct {
	runtime.Serializer
}

func (s shortcut) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	var decoded runtime.Object
	switch into := into.(type) {
	case nil:
		decoded = decodeObject(data, &unstructured.Unstructured{})
	case *unstructured.Unstructured:
		decoded = decodeObject(data, into)
	case *unstructured.UnstructuredList:
		decoded = decodeList(data, into)
	case *metav1.WatchEvent:
		decoded = decodeEvent(data, into)
	}
	if decoded == nil {
		return s.Serializer.Decode(data, defaults, into)
	}
	return decoded, new(decoded.GetObjectKind().GroupVersionKind()), nil
}

func decodeObject(data []byte, into *unstructured.Unstructured) runtime.Object {
	fields, _ := DecodeObject(data)
	if gvk := (&unstructured.Unstructured{Object: fields}).GroupVersionKind(); gvk.Kind == "" || gvk.Version == "" || gvk.Kind == "Status" {
		return nil
	}
	into.Object = fields
	return into
}

func decodeList(data []byte, into *unstructured.UnstructuredList) runtime.Object {
	fields, _ := DecodeObject(data)
	list := unstructured.UnstructuredList{Object: fields}
	items, ok := fields["items"].([]any)
	if !ok || list.GetKind() == "" {
		return nil
	}
	delete(fields, "items")
	list.Items = make([]unstructured.Unstructured, len(items))
	for i := range items {
		item := &list.Items[i]
		if item.Object, ok = items[i].(map[string]any); !ok {
			return nil
		}
		if item.GetKind() == "" && item.GetAPIVersion() == "" { // as in the lists of built-in kinds
			item.SetKind(strings.TrimSuffix(list.GetKind(), "List"))
			item.SetAPIVersion(list.GetAPIVersion())
		}
	}
	*into = list
	return into
}

func decodeEvent(data []byte, into *metav1.WatchEvent) runtime.Object {
	d := newDecoder(data)
	if brace, err := d.ReadToken(); err != nil || brace.Kind() != '{' {
		return nil
	}
	var event metav1.WatchEvent
	err := eachField(d, func(name string) error {
		if name == "type" {
			value, err := decodeValue(d)
			event.Type, _ = value.(string)
			return err
		}
		value, err := d.ReadValue()
		if name == "object" && value.Kind() == '{' {
			event.Object.Raw = value.Clone()
		}
		return err
	})
	if err != nil || event.Type == "" || event.Object.Raw == nil {
		return nil
	}
	*into = event
	return into
}

// framer cuts a watch's stream into its events.
type framer struct {
	runtime.Framer
}

func (framer) NewFrameReader(stream io.ReadCloser) io.ReadCloser {
	source := &recorder{Reader: stream}
	return &frameReader{Closer: stream, source: source, values: jsontext.NewDecoder(source, lenient...)}
}

// recorder keeps a stream's error bare, since the watch tells an end from a failure by comparing it.
type recorder struct {
	io.Reader
	err error
}

func (r *recorder) Read(into []byte) (n int, err error) {
	n, r.err = r.Reader.Read(into)
	return n, r.err
}

type frameReader struct {
	io.Closer
	source *recorder
	values *jsontext.Decoder
	// rest is what did not fit into the last Read.
	rest []byte
}

func (r *frameReader) Read(into []byte) (n int, err error) {
	if len(r.rest) == 0 {
		r.rest, err = r.values.ReadValue()
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return 0, io.ErrUnexpectedEOF
	case err != nil && errors.Is(err, r.source.err):
		return 0, r.source.err
	case err != nil:
		return 0, err
	}
	n = copy(into, r.rest)
	if r.rest = r.rest[n:]; len(r.rest) > 0 {
		return n, io.ErrShortBuffer
	}
	return n, nil
}
