package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/engine"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/target"
	"syncset.dev/syncset/internal/infra/tenant"
)

// api is a hub or a target, with what discovery has said so far.
type api struct {
	*kube.Endpoint
	*kube.Fingerprint
	resources memo[schema.GroupVersionKind, kube.Resource]
}

func dial(ctx context.Context, cfg *rest.Config, patience time.Duration, subject target.Subject) (*api, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	endpoint, err := newDryEndpoint(cfg)
	if err != nil {
		return nil, err
	}
	a := &api{Endpoint: endpoint}
	a.Namespaces = subject.Namespaces
	a.Fingerprint, err = a.Recognize(ctx, subject.Pin)
	return a, err
}

func (a *api) resolve(ctx context.Context, gvk schema.GroupVersionKind) (kube.Resource, error) {
	return a.resources.get(gvk, func() (kube.Resource, error) { return a.Resolve(ctx, gvk) })
}

func eachObject(ctx context.Context, at *kube.Endpoint, resource kube.Resource, namespace, selector string, visit func(*unstructured.Unstructured)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return at.Objects(resource, namespace).List(ctx, options)
	})
	return pages.EachListItemWithAlloc(ctx, metav1.ListOptions{LabelSelector: selector}, func(obj runtime.Object) error {
		visit(obj.(*unstructured.Unstructured))
		return nil
	})
}

// hub reads a live hub and its tenants.
type hub struct {
	*api
	DiffOptions
	variable map[string]any
	exports  map[string]*tenant.Directory
	// documents are the files' objects, as the hub would store them.
	documents []*document
	// offered has the kinds that were listed through an export.
	offered map[kindAt]kube.Resource
	// unserved has the kinds that were asked for in vain.
	unserved map[kindAt]bool
	// keyErr is set if the key for restartOnChange was asked for in vain.
	keyErr error
}

func openHub(ctx context.Context, cfg *rest.Config, o DiffOptions) (*hub, error) {
	a, err := dial(ctx, cfg, o.Patience, target.Subject{})
	if err != nil {
		return nil, fmt.Errorf("the hub does not answer: %s", kube.Describe(err))
	}
	if _, err = a.resolve(ctx, v1alpha1.GroupVersion.WithKind("SyncSet")); errors.Is(err, kube.ErrNotServed) {
		return nil, errors.New("this is no hub; check the kubeconfig, or run `syncset install`")
	}
	var path string
	if err == nil && a.Workspace {
		path, err = a.WorkspacePath(ctx)
	}
	o.HubID = cmp.Or(o.HubID, a.ID)
	return &hub{
		api: a, DiffOptions: o, variable: map[string]any{"name": a.ID, "path": path},
		exports: map[string]*tenant.Directory{}, offered: map[kindAt]kube.Resource{}, unserved: map[kindAt]bool{},
	}, err
}

func (h *hub) list(ctx context.Context, kind kindAt) (listing, error) {
	shards := []*kube.Endpoint{h.Endpoint}
	if kind.export != "" {
		directory, err := h.follow(ctx, kind.export)
		if err != nil {
			return nil, fmt.Errorf("the tenants of APIExport %s cannot be read: %w", kind.export, err)
		}
		shards, _ = directory.Shards.Get(kind.export)
	}
	objects := listing{}
	for _, shard := range shards {
		resource, err := shard.Resolve(ctx, kind.GroupVersionKind)
		if err == nil {
			h.offered[kind] = resource
			err = eachObject(ctx, shard, resource, "", "", func(obj *unstructured.Unstructured) {
				frozen := plan.NewObjectIn(kind.export, obj)
				objects[frozen.Source] = frozen
			})
		}
		// A shard may go on announcing an export's kind after its last tenant has left.
		if errors.Is(err, kube.ErrNotServed) || kind.export != "" && apierrors.IsNotFound(err) {
			h.unserved[kind] = true
		} else if err != nil {
			return nil, fmt.Errorf("%s cannot be listed on the hub: %s", kind.GroupKind(), kube.Describe(err))
		}
	}
	return objects, nil
}

// follow returns once every shard of an export has told of its tenants.
func (h *hub) follow(ctx context.Context, export string) (*tenant.Directory, error) {
	if h.exports[export] == nil {
		h.exports[export] = tenant.NewDirectory(ctx, h.Endpoint)
		h.exports[export].Follow(export)
		go h.exports[export].Run(ctx)
	}
	directory := h.exports[export]
	started := func(context.Context) (bool, error) { return directory.Started(), nil }
	if err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, h.Patience, true, started); err != nil {
		return nil, errors.New(kube.Describe(err))
	}
	return directory, directory.Fault(export)
}

// restartKey reads the key when a plan first needs it. A hub that has none yet gives no error, since any key will differ from the copies'.
func (h *hub) restartKey(ctx context.Context) func() ([]byte, error) {
	return sync.OnceValues(func() (key []byte, err error) {
		var secret corev1.Secret
		if err = h.Client.Get(ctx, engine.RestartKey, &secret); err == nil {
			key, err = engine.RestartKeyIn(&secret)
		}
		if client.IgnoreNotFound(err) != nil {
			h.keyErr = fmt.Errorf("whether Pods restart for a Secret cannot be told without Secret %s: %s", engine.RestartKey, kube.Describe(err))
		}
		return key, h.keyErr
	})
}

// shows fails if a tenant withholds the kind, whose objects then look as if they were gone.
func (h *hub) shows(key plan.Key) error {
	resource, ok := h.offered[kindAt{key.Export, key.GroupVersionKind()}]
	if directory := h.exports[key.Export]; ok && directory != nil {
		if t := directory.Get(key.Export, key.Source.Workspace); t != nil {
			return t.Shows(resource.GroupResource())
		}
	}
	return nil
}
