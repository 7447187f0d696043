package kube

import (
	"cmp"
	"context"
	gojson "encoding/json"
	"errors"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/json"
)

// Scan lists one page, and hands over each object as it arrives, so that a page of large ones is never in memory whole.
// It returns the list without them. After an error they count for nothing.
func (e *Endpoint) Scan(ctx context.Context, r Resource, namespace string, options metav1.ListOptions, each func(*unstructured.Unstructured)) (metav1.ListInterface, error) {
	body, err := e.objects(r, namespace).address(e.rest.Get(), &options).Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return readList(body, func(item *unstructured.Unstructured) {
		if item.GetKind() == "" { // those of a built-in kind have none
			item.SetGroupVersionKind(r.GroupVersionKind)
		}
		each(item)
	})
}

// readList passes on the items of a list, and returns the rest of it.
func readList(body io.Reader, each func(*unstructured.Unstructured)) (*unstructured.UnstructuredList, error) {
	decoder, list := json.NewDecoderCaseSensitivePreserveInts(body), &unstructured.UnstructuredList{Object: map[string]any{}}
	readItem := func() error {
		item := &unstructured.Unstructured{}
		if err := decoder.Decode(&item.Object); err != nil || item.Object == nil {
			return cmp.Or(err, errNoObject)
		}
		each(item)
		return nil
	}
	var hasItems bool
	_, err := members(decoder, '{', func() error {
		token, err := decoder.Token()
		switch name, _ := token.(string); {
		case err != nil:
		case name == "items":
			hasItems, err = members(decoder, '[', readItem)
		default:
			var value any
			err = decoder.Decode(&value)
			list.Object[name] = value
		}
		return err
	})
	if syntax, _ := json.SyntaxErrorOffset(err); err != nil && !syntax && !errors.Is(err, io.EOF) {
		return nil, err
	}
	_, end := decoder.Token()
	if err != nil || !errors.Is(end, io.EOF) || list.GetKind() == "" || !hasItems && !strings.HasSuffix(list.GetKind(), "List") {
		return nil, errNoObject
	}
	return list, nil
}

// members calls read for each member of the object or the array that comes next. null is not found.
func members(decoder json.Decoder, open gojson.Delim, read func() error) (found bool, err error) {
	token, err := decoder.Token()
	if err != nil || token == nil {
		return false, err
	}
	if token != open {
		return false, errNoObject
	}
	for decoder.More() {
		if err := read(); err != nil {
			return true, err
		}
	}
	_, err = decoder.Token()
	return true, err
}
