package kube

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/inventory"
)

// untypedClient returns the client for a dynamic one. client-go's serializer passes over a reply six times, and over
// an event twelve. So a faster library reads the usual ones, and client-go keeps the requests, retries and errors.
func untypedClient(cfg *rest.Config, httpClient *http.Client) (rest.Interface, error) {
	cfg = dynamic.ConfigFor(cfg)
	cfg.GroupVersion, cfg.ContentType, cfg.AcceptContentTypes = nil, runtime.ContentTypeJSON, runtime.ContentTypeJSON
	types := slices.Clone(cfg.NegotiatedSerializer.SupportedMediaTypes())
	for i, info := range types {
		if info.MediaType == runtime.ContentTypeJSON {
			stream := *info.StreamSerializer
			stream.Serializer, stream.Framer = eventSerializer{stream.Serializer}, framer{stream.Framer}
			types[i].Serializer, types[i].StreamSerializer = objectSerializer{info.Serializer}, &stream
		}
	}
	cfg.NegotiatedSerializer = negotiated{cfg.NegotiatedSerializer, types}
	return rest.UnversionedRESTClientForConfigAndClient(cfg, httpClient)
}

type negotiated struct {
	runtime.NegotiatedSerializer
	types []runtime.SerializerInfo
}

func (n negotiated) SupportedMediaTypes() []runtime.SerializerInfo { return n.types }

// objectSerializer leaves a Status, and all that is not plainly an object, to client-go's.
type objectSerializer struct{ runtime.Serializer }

func (s objectSerializer) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	if obj, ok := into.(*unstructured.Unstructured); ok || into == nil {
		fields, err := inventory.UnmarshalObject(data)
		read := &unstructured.Unstructured{Object: fields}
		if gvk := read.GroupVersionKind(); err == nil && gvk.Version != "" && gvk.Kind != "" && gvk.Kind != "Status" {
			if obj == nil {
				return read, &gvk, nil
			}
			obj.Object = fields
			return obj, &gvk, nil
		}
	}
	return s.Serializer.Decode(data, defaults, into)
}

type eventSerializer struct{ runtime.Serializer }

func (s eventSerializer) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	var read struct {
		Type   string         `json:"type"`
		Object jsontext.Value `json:"object"`
	}
	if event, ok := into.(*metav1.WatchEvent); ok && jsonv2.Unmarshal(data, &read, lenient) == nil && read.Type != "" && read.Object.Kind() == '{' {
		event.Type, event.Object.Raw = read.Type, read.Object
		return event, &schema.GroupVersionKind{Version: "v1", Kind: metav1.WatchEventKind}, nil
	}
	return s.Serializer.Decode(data, defaults, into)
}

// lenient accepts what Kubernetes' decoder does.
var lenient = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

type framer struct{ runtime.Framer }

func (framer) NewFrameReader(body io.ReadCloser) io.ReadCloser {
	return &frames{Closer: body, values: newStream(body)}
}

// frames gives one JSON value for each read, and io.ErrShortBuffer while there is more of it.
type frames struct {
	io.Closer
	values *stream
	unread []byte
}

func (f *frames) Read(p []byte) (n int, err error) {
	if len(f.unread) == 0 {
		if f.unread, err = f.values.ReadValue(); err != nil {
			return 0, f.values.cause(err)
		}
	}
	n = copy(p, f.unread)
	if f.unread = f.unread[n:]; len(f.unread) > 0 {
		return n, io.ErrShortBuffer
	}
	return n, nil
}

// stream is a decoder that remembers why its input failed.
type stream struct {
	*jsontext.Decoder
	body    io.Reader
	failure error
}

func newStream(body io.Reader) *stream {
	s := &stream{body: body}
	s.Decoder = jsontext.NewDecoder(s, lenient)
	return s
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}

// cause takes off the decoder's wrapping. client-go compares errors with ==, and an offset would differ at each try.
func (s *stream) cause(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.ErrUnexpectedEOF
	}
	return cmp.Or(s.failure, err)
}
