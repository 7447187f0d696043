package kube

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/json"
)

var errNoObject = errors.New("the answer is not a Kubernetes object")

// objects is the dynamic client, but gives the answers that make up a sync straight to the decoder in which that ends.
// The dynamic client first parses them several times to find out their type, which took a fifth of a sync's CPU.
type objects struct {
	dynamic.ResourceInterface
	client    rest.Interface
	resource  Resource
	namespace string
}

// Objects returns a client for the objects of a resource, in one namespace or in all.
func (e *Endpoint) Objects(r Resource, namespace string) dynamic.ResourceInterface {
	return e.objects(r, namespace)
}

func (e *Endpoint) objects(r Resource, namespace string) objects {
	return objects{dynamic.New(e.rest).Resource(r.GroupVersion().WithResource(r.Plural)).Namespace(namespace), e.rest, r, namespace}
}

func (o objects) address(request *rest.Request, options runtime.Object) *rest.Request {
	return request.AbsPath(APIPath(o.resource.GroupVersion())).NamespaceIfScoped(o.namespace, o.namespace != "").Resource(o.resource.Plural).
		SpecificallyVersionedParams(options, clientgoscheme.ParameterCodec, schema.GroupVersion{Version: "v1"})
}

func (o objects) Patch(ctx context.Context, name string, how types.PatchType, patch []byte, options metav1.PatchOptions, subresources ...string) (*unstructured.Unstructured, error) {
	return objectIn(o.address(o.client.Patch(how), &options).Name(name).SubResource(subresources...).Body(patch).Do(ctx))
}

func (o objects) List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	result := o.address(o.client.Get(), &options).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	items := []unstructured.Unstructured{}
	list, err := readList(bytes.NewReader(body), func(item *unstructured.Unstructured) { items = append(items, *item) })
	if err != nil {
		return nil, err
	}
	for i := range items {
		if items[i].GetKind() == "" {
			items[i].SetKind(strings.TrimSuffix(list.GetKind(), "List"))
			items[i].SetAPIVersion(list.GetAPIVersion())
		}
	}
	list.Items = items
	return list, nil
}

func objectIn(result rest.Result) (*unstructured.Unstructured, error) {
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	obj := &unstructured.Unstructured{}
	if err := json.UnmarshalCaseSensitivePreserveInts(body, &obj.Object); err != nil || obj.GetKind() == "" {
		return nil, errNoObject
	}
	return obj, nil
}

// Events is a watch that its owner reads, so that it needs no goroutine of its own.
type Events struct {
	io.Closer
	decoder json.Decoder
}

// Watch opens a watch of the objects of a resource, in one namespace or in all. Unlike client-go's, it hides no broken connection behind retries.
func (e *Endpoint) Watch(ctx context.Context, r Resource, namespace string, options metav1.ListOptions) (*Events, error) {
	options.Watch = true
	body, err := e.objects(r, namespace).address(e.rest.Get(), &options).Stream(ctx)
	if err != nil {
		return nil, err
	}
	return &Events{body, json.NewDecoderCaseSensitivePreserveInts(body)}, nil
}

// Next waits for an event. It returns io.EOF at an end after which the watch may be resumed.
func (e *Events) Next() (watch.EventType, *unstructured.Unstructured, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object map[string]any  `json:"object"`
	}
	err := e.decoder.Decode(&event)
	switch obj := (&unstructured.Unstructured{Object: event.Object}); {
	case utilnet.IsProbableEOF(err), utilnet.IsTimeout(err):
		return "", nil, io.EOF
	case err != nil:
		return "", nil, err
	case obj.GetKind() == "":
		return "", nil, errNoObject
	case event.Type == watch.Error:
		return "", nil, apierrors.FromObject(obj)
	default:
		return event.Type, obj, nil
	}
}
