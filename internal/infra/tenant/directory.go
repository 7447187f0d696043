// Package tenant follows APIExports across kcp's shards, and knows which workspaces bind them.
// It is all that an operator needs to be shard-aware: one endpoint per shard, and one per workspace.
package tenant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
)

var (
	endpointSlices = kube.Resource{GroupVersionKind: apisv1alpha1.SchemeGroupVersion.WithKind("APIExportEndpointSlice"), Plural: "apiexportendpointslices"}
	bindings       = kube.Resource{GroupVersionKind: apisv1alpha1.SchemeGroupVersion.WithKind("APIBinding"), Plural: "apibindings"}
)

// Directory follows exports by the names of their APIExportEndpointSlices.
type Directory struct {
	// Shards has, for each export, an endpoint per shard that reaches all of its tenants there.
	Shards table.Table[string, []*kube.Endpoint]
	// Tenants keeps its rows while a shard is down.
	Tenants table.Table[Key, *Tenant]
	// Bindings may have several of one tenant.
	Bindings *watch.Pool[Binding, *Tenant]
	// Slices has the URLs of each export's shards.
	Slices *watch.Pool[string, []string]

	// trusts says whether the provider's credentials may be sent to a URL.
	trusts   func(url string) bool
	provider *kube.Endpoint
	loop     loop.Loop[string]
}

// NewDirectory returns a directory of the exports in the provider's workspace, which lives until ctx ends.
func NewDirectory(ctx context.Context, provider *kube.Endpoint) *Directory {
	d := &Directory{trusts: trustIn(ctx), provider: provider, Shards: table.New[string](slices.Equal[[]*kube.Endpoint])}
	d.Slices = watch.NewPool(watch.Options[string, []string]{Key: watch.ByName, Value: func(obj *unstructured.Unstructured, _ watch.From) []string { return urlsOf(obj) }})
	d.Bindings = watch.NewPool(watch.Options[Binding, *Tenant]{
		Key: func(obj *unstructured.Unstructured, q watch.Query) Binding {
			return Binding{keyOf(obj, q.At), obj.GetName()}
		},
		Value: func(obj *unstructured.Unstructured, from watch.From) *Tenant { return newTenant(obj, from.At) },
	})
	d.Tenants = table.New[Key]((*Tenant).Equal)
	of := table.NewIndex(d.Bindings.Objects, func(b Binding, _ *Tenant) []Key { return []Key{b.Key} })
	d.Bindings.Objects.Subscribe(ctx, func(c table.Change[Binding, *Tenant]) { d.elect(c.Key.Key, of.Keys(c.Key.Key)) })
	d.loop = loop.New(ctx, loop.Options[string]{Name: "shards"}, d.reconcile)
	d.Slices.Objects.Subscribe(ctx, func(c table.Change[string, []string]) { d.loop.Add(c.Key) })
	d.Slices.States.Subscribe(ctx, func(c table.Change[watch.Query, watch.State]) { d.loop.Add(c.Key.Name) })
	d.Slices.Connect(ctx, provider)
	d.Bindings.Connect(ctx, provider)
	return d
}

// elect lets one binding speak for a tenant. kcp accepts a second, and leaves it without resources.
func (d *Directory) elect(key Key, bindings []Binding) {
	var all []*Tenant
	for _, b := range bindings {
		if t, ok := d.Bindings.Objects.Get(b); ok {
			all = append(all, t)
		}
	}
	if len(all) == 0 {
		d.Tenants.Delete(key)
		return
	}
	d.Tenants.Set(key, slices.MaxFunc(all, func(a, b *Tenant) int {
		return cmp.Or(cmp.Compare(len(a.bound), len(b.bound)), cmp.Compare(len(a.claimed), len(b.claimed)), cmp.Compare(a.binding, b.binding))
	}))
}

func urlsOf(slice *unstructured.Unstructured) []string {
	endpoints, _, _ := unstructured.NestedSlice(slice.Object, "status", "endpoints")
	var urls []string
	for _, item := range endpoints {
		endpoint, _ := item.(map[string]any)
		if url, ok := endpoint["url"].(string); ok {
			urls = append(urls, url+"/clusters/*")
		}
	}
	slices.Sort(urls)
	return slices.Compact(urls)
}

// Run works until ctx, which is that of NewDirectory, ends.
func (d *Directory) Run(ctx context.Context) { d.loop.Run(ctx) }

// Follow replaces the exports that are followed.
func (d *Directory) Follow(exports ...string) {
	queries := make([]watch.Query, len(exports))
	for i, name := range exports {
		queries[i] = sliceQuery(name)
	}
	d.Slices.Want("all", queries...)
}

func sliceQuery(name string) watch.Query {
	return watch.Query{GroupVersionKind: endpointSlices.GroupVersionKind, Name: name}
}

func bindingsQuery(shard *kube.Endpoint) watch.Query {
	return watch.Query{GroupVersionKind: bindings.GroupVersionKind, At: shard}
}

func (d *Directory) reconcile(_ context.Context, export string) error {
	urls, _ := d.Slices.Objects.Get(export)
	known, _ := d.Shards.Get(export)
	var shards []*kube.Endpoint
	var queries []watch.Query
	for _, url := range urls {
		if !d.trusts(url) {
			continue
		}
		shard, err := d.shard(export, url, known)
		if err != nil {
			return err
		}
		shards, queries = append(shards, shard), append(queries, bindingsQuery(shard))
	}
	d.Bindings.Want(export, queries...)
	if len(shards) == 0 {
		d.Shards.Delete(export)
	} else {
		d.Shards.Set(export, shards)
	}
	if len(shards) < len(urls) {
		return loop.ErrRetry // a new shard may yet come to be trusted
	}
	return nil
}

func (d *Directory) shard(export, url string, known []*kube.Endpoint) (*kube.Endpoint, error) {
	if i := slices.IndexFunc(known, func(e *kube.Endpoint) bool { return e.Config.Host == url }); i >= 0 {
		return known[i], nil
	}
	cfg := rest.CopyConfig(d.provider.Config)
	cfg.Host = url
	shard, err := kube.NewEndpoint(cfg)
	if err == nil {
		shard.Export = export
	}
	return shard, err
}

// Started reports whether every shard of every export has answered or failed.
func (d *Directory) Started() bool {
	return d.Slices.Started() && d.loop.Idle() && d.Bindings.Started()
}

// Get returns nil for a workspace that is not known to bind the export.
func (d *Directory) Get(export, workspace string) *Tenant {
	t, _ := d.Tenants.Get(Key{export, workspace})
	return t
}

// Fault says why some tenants of an export may be unknown, or nothing if all are known.
func (d *Directory) Fault(export string) error {
	state, _ := d.Slices.States.Get(sliceQuery(export))
	if errors.Is(state.Err, kube.ErrNotServed) {
		return errors.New("only a kcp workspace has exports")
	}
	if state.Err != nil {
		return fmt.Errorf("its endpoint slice cannot be watched: %s", kube.Describe(state.Err))
	}
	urls, ok := d.Slices.Objects.Get(export)
	if !ok && state.Live {
		return fmt.Errorf("there is no APIExportEndpointSlice %s", export)
	}
	if slices.ContainsFunc(urls, func(url string) bool { return !d.trusts(url) }) {
		return problem.New("", "its endpoint slice has a URL that is not one of this hub's exports on a known shard").
			WithHint("point the slice at the hub's own export, or start the controller with --shard-address for the shard")
	}
	shards, _ := d.Shards.Get(export)
	for _, shard := range shards {
		if state, _ := d.Bindings.States.Get(bindingsQuery(shard)); state.Err != nil {
			address, _, _ := strings.Cut(shard.Config.Host, "/services/")
			return fmt.Errorf("the shard at %s cannot be watched: %s", address, kube.Describe(state.Err))
		}
	}
	return nil
}

// Census lists an export's tenants live. It fails unless every shard answers, so it is never partial.
func (d *Directory) Census(ctx context.Context, export string) (workspaces map[string]bool, err error) {
	slice, err := d.provider.Objects(endpointSlices, "").Get(ctx, export, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	known, _ := d.Shards.Get(export)
	workspaces = map[string]bool{}
	for _, url := range urlsOf(slice) {
		if !d.trusts(url) {
			return nil, apierrors.NewServiceUnavailable("a shard is not trusted")
		}
		shard, err := d.shard(export, url, known)
		if err != nil {
			return nil, err
		}
		list, err := shard.Objects(bindings, "").List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			workspaces[keyOf(&list.Items[i], shard).Workspace] = true
		}
	}
	return workspaces, nil
}
