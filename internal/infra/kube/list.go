package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"syncset.dev/syncset/inventory"
)

var errNoList = errors.New("it is not a list of a Kubernetes API")

// ListEach reads one page of a list, and holds only one of its items at a time. After an error, those that were visited are not all.
func (e *Endpoint) ListEach(ctx context.Context, r Resource, namespace string, options metav1.ListOptions, visit func(*unstructured.Unstructured)) (metav1.ListMeta, error) {
	request := e.untyped.Get().AbsPath(APIPath(r.GroupVersion())).NamespaceIfScoped(namespace, namespace != "").Suffix(r.Plural).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
	body, err := request.Stream(ctx)
	if err != nil && (utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)) {
		result := request.Do(ctx) // unlike Stream, it tries again after these
		whole, _ := result.Raw()
		body, err = io.NopCloser(bytes.NewReader(whole)), result.Error()
	}
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer body.Close()
	in := newStream(body)
	page, err := readList(in.Decoder, func(obj *unstructured.Unstructured) {
		if obj.GetKind() == "" && obj.GetAPIVersion() == "" { // as with the built-in kinds
			obj.SetGroupVersionKind(r.GroupVersionKind)
		}
		visit(obj)
	})
	if err != nil {
		return metav1.ListMeta{}, fmt.Errorf("reading the list of %s: %w", r.Plural, in.cause(err))
	}
	return page, nil
}

// readList succeeds only if the input is one whole list, and ends with it.
func readList(in *jsontext.Decoder, visit func(*unstructured.Unstructured)) (page metav1.ListMeta, err error) {
	var kind string
	err = readEach(in, '{', '}', func() error {
		name, err := in.ReadToken()
		if err != nil {
			return err
		}
		switch name := name.String(); {
		case name == "kind":
			return jsonv2.UnmarshalDecode(in, &kind)
		case name == "metadata":
			return jsonv2.UnmarshalDecode(in, &page)
		case name == "items" && in.PeekKind() != 'n':
			return readEach(in, '[', ']', func() error { return readItem(in, visit) })
		}
		return in.SkipValue()
	})
	if err != nil {
		return page, err
	}
	switch _, err := in.ReadToken(); {
	case err == nil, kind == "", kind == "Status":
		return page, errNoList
	case !errors.Is(err, io.EOF):
		return page, err
	}
	return page, nil
}

// readEach calls read for each member of an object or a list.
func readEach(in *jsontext.Decoder, opening, closing jsontext.Kind, read func() error) error {
	token, err := in.ReadToken()
	if err == nil && token.Kind() != opening {
		return errNoList
	}
	for err == nil && in.PeekKind() != closing {
		err = read()
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	return err
}

func readItem(in *jsontext.Decoder, visit func(*unstructured.Unstructured)) error {
	item, err := in.ReadValue()
	if err != nil {
		return err
	}
	fields, err := inventory.UnmarshalObject(item)
	if err != nil || fields == nil {
		return errNoList
	}
	visit(&unstructured.Unstructured{Object: fields})
	return nil
}
