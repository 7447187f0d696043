package controllers

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// kindAt is a kind in the tenants of an export, or on the hub itself if there is no export.
type kindAt struct {
	export string
	schema.GroupVersionKind
}

func kindOf(key plan.Key) kindAt { return kindAt{key.Export, key.GroupVersionKind()} }

func kindOfQuery(q watch.Query) kindAt { return kindAt{exportAt(q.At), q.GroupVersionKind} }

func exportAt(shard *kube.Endpoint) string {
	if shard == nil {
		return ""
	}
	return shard.Export
}

// site is where an object is: on the hub, or in a tenant's workspace.
type site struct {
	// State is that of the watch of its kind. It is not live while the tenant hides the kind.
	watch.State
	hub    *hub
	tenant *tenant.Tenant
}

var (
	errNoTenant    = errors.New("its workspace is not known to bind the export")
	errNoNamespace = errors.New("the source has no namespace to look in; set namespace on the related object")
)

func (h *hub) siteOf(key plan.Key) site {
	s := site{hub: h}
	if key.Export == "" {
		s.State = h.sources.State(key.GroupVersionKind())
		return s
	}
	if s.tenant = h.tenants.Get(key.Export, key.Source.Workspace); s.tenant == nil {
		s.Err = errNoTenant
		return s
	}
	if s.State, _ = h.sources.States.Get(watch.Query{GroupVersionKind: key.GroupVersionKind(), At: s.tenant.Shard}); s.Live {
		s.Err = s.tenant.Shows(s.Resource.GroupResource())
		s.Live = s.Err == nil
	}
	return s
}

func (s site) endpoint() (*kube.Endpoint, error) {
	switch {
	case s.tenant != nil:
		return s.tenant.Endpoint()
	case errors.Is(s.Err, errNoTenant):
		return nil, s.Err
	}
	return s.hub.endpoint, nil
}

// observe takes in the answer to a write.
func (s site) observe(obj *unstructured.Unstructured) {
	if s.tenant == nil {
		s.hub.sources.Observe(obj)
	} else {
		s.hub.sources.ObserveAt(s.tenant.Shard, obj)
	}
}

// find is the plan.Finder over the caches.
func (h *hub) find(key plan.Key, selector string) ([]*plan.Object, error) {
	s := h.siteOf(key)
	if s.Resource.Namespaced && key.Source.Namespace == "" {
		return nil, errNoNamespace
	}
	if !s.Resource.Namespaced && s.Resource.Plural != "" {
		key.Source.Namespace = ""
	}
	var found []*plan.Object
	if obj, ok := h.sources.Objects.Get(key); ok {
		found = append(found, obj)
	}
	if key.Source.Name == "" {
		matching, err := labels.Parse(selector)
		if err != nil {
			return nil, err
		}
		for _, other := range h.sourcesIn.Keys(scope{workspace: key.Source.Workspace, namespace: key.Source.Namespace}) {
			if obj, ok := h.sources.Objects.Get(other); ok && kindOf(other) == kindOf(key) && matching.Matches(obj.Labels) {
				found = append(found, obj)
			}
		}
		slices.SortFunc(found, func(a, b *plan.Object) int { return strings.Compare(a.Source.Name, b.Source.Name) })
	}
	_, hidden := errors.AsType[tenant.ClaimError](s.Err)
	switch {
	case s.Live, len(found) > 0 && !hidden, key.Export == "" && errors.Is(s.Err, kube.ErrNotServed):
		return found, nil
	case s.Starting():
		return nil, plan.ErrNotYet
	case errors.Is(s.Err, kube.ErrNotServed):
		return nil, fmt.Errorf("the export does not offer %s yet", key.Source.GroupKind())
	case hidden:
		return nil, s.Err
	}
	return nil, fmt.Errorf("%s%s on the hub: %s", key.Source.GroupKind(), unwatchable, kube.Describe(s.Err))
}

// keysOf returns the keys at which a source would be in the caches.
func (h *hub) keysOf(source inventory.Source) []plan.Key {
	var keys []plan.Key
	for _, kind := range h.watched.Keys() {
		if kind.GroupKind() == source.GroupKind() && (kind.export == "") == (source.Workspace == "") {
			keys = append(keys, plan.Key{Source: source, Version: kind.Version, Export: kind.export})
		}
	}
	return keys
}

// cached returns a source at any version, or nil.
func (h *hub) cached(source inventory.Source) *plan.Object {
	for _, key := range h.keysOf(source) {
		if obj, ok := h.sources.Objects.Get(key); ok {
			return obj
		}
	}
	return nil
}
