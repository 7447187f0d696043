package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/internal/overview"
	"syncset.dev/syncset/internal/plan"
	"syncset.dev/syncset/internal/tenant"
)

// sourceReader reads one source and its company live, on the hub or in one tenant.
type sourceReader struct {
	ctx       context.Context //nolint:containedctx // a plan's readers take none
	hub       *kube.Endpoint
	namespace string
	// sites are the tenant by export, or the hub under no name.
	sites map[string]*kube.Endpoint
	// answers keeps each target from asking again for the same.
	answers map[sourceQuestion]sourceAnswer
}

type sourceQuestion struct {
	plan.Key
	selector string
}

type sourceAnswer struct {
	found []*plan.Object
	err   error
}

func (c connection) sourceReader(ctx context.Context) (*sourceReader, error) {
	hub, err := c.hub()
	if err != nil {
		return nil, err
	}
	namespace, _, err := c.ToRawKubeConfigLoader().Namespace()
	return &sourceReader{ctx, hub, namespace, map[string]*kube.Endpoint{"": hub}, map[sourceQuestion]sourceAnswer{}}, err
}

// enter turns the reader to a tenant.
func (r *sourceReader) enter(workspace string, sets []*v1alpha1.SyncSet, shards knownShards) error {
	trust := shards.trust(r.hub.Config.Host)
	var exports []string
	for _, set := range sets {
		if export := set.Spec.Source.APIExport; export != "" && !slices.Contains(exports, export) {
			exports = append(exports, export)
		}
	}
	directory := tenant.NewDirectory(tenant.WithTrust(r.ctx, trust.allows), r.hub)
	go directory.Run(r.ctx)
	directory.Follow(exports...)
	err := wait.PollUntilContextCancel(r.ctx, 20*time.Millisecond, false, func(context.Context) (bool, error) { return directory.Started(), nil })
	if err != nil {
		return err
	}
	clear(r.sites)
	for _, export := range exports {
		if t := directory.Get(export, workspace); t != nil {
			if r.sites[export], err = t.Endpoint(); err != nil {
				return err
			}
		}
	}
	if len(r.sites) > 0 {
		return nil
	}
	for _, export := range exports {
		if err := directory.Fault(export); err != nil {
			return trust.explain(fmt.Errorf("APIExport %s: %w", export, err))
		}
	}
	return fmt.Errorf("%s binds no export of a SyncSet; give the tenant's logical cluster name, not its path", workspace)
}

// named reads the object that kubectl would take KIND/NAME for.
func (r *sourceReader) named(arg string) (*plan.Object, kube.Resource, error) {
	kind, name, _ := strings.Cut(arg, "/")
	if kind == "" || name == "" || strings.Contains(name, "/") {
		return nil, kube.Resource{}, usagef("%q is not of the form KIND/NAME, such as deployment/web; -n gives the namespace", arg)
	}
	var errs []error
	for export, site := range r.sites {
		resource, err := r.resolve(site, kind)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		key := plan.Key{Version: resource.Version, Export: export}
		key.Source.Group, key.Source.Kind, key.Source.Name = resource.Group, resource.Kind, name
		if resource.Namespaced {
			key.Source.Namespace = r.namespace
		}
		obj, err := r.read(key)
		if obj != nil {
			return obj, resource, nil
		}
		if err == nil {
			err = fmt.Errorf("there is no %s; check the name, and the namespace of -n", key.Source.ID)
		}
		errs = append(errs, err)
	}
	return nil, kube.Resource{}, errors.Join(errs...)
}

func (r *sourceReader) resolve(site *kube.Endpoint, kind string) (kube.Resource, error) {
	direct, err := discovery.NewDiscoveryClientForConfig(site.Config)
	if err != nil {
		return kube.Resource{}, err
	}
	cached := memory.NewMemCacheClient(direct)
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(cached), cached, nil)
	gvk, err := mapper.KindFor(schema.ParseGroupResource(strings.ToLower(kind)).WithVersion(""))
	if err != nil {
		return kube.Resource{}, fmt.Errorf("the kind %q cannot be found: %w; `kubectl api-resources` lists them", kind, err)
	}
	return site.Resolve(r.ctx, gvk)
}

func (r *sourceReader) reads() overview.Reads {
	// Few expressions read these, and one that does says so if they are missing.
	workspace := map[string]any{}
	isWorkspace, _ := r.hub.IsWorkspace(r.ctx)
	if name, err := r.hub.ClusterID(r.ctx, isWorkspace); err == nil {
		workspace["name"] = name
	}
	if workspace["path"] = ""; isWorkspace {
		workspace["path"], _ = r.hub.WorkspacePath(r.ctx)
	}
	binds := func(export, _ string) (bool, error) { return r.sites[export] != nil, nil }
	return overview.Reads{Read: r.read, Find: r.find, Binds: binds, Workspace: workspace}
}

func (r *sourceReader) read(key plan.Key) (*plan.Object, error) {
	found, err := r.find(key, "")
	if len(found) == 0 && (err == nil || errors.Is(err, kube.ErrNotServed)) {
		return nil, nil //nolint:nilnil // a SyncSet that names a wrong version selects nothing
	}
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

func (r *sourceReader) find(key plan.Key, selector string) ([]*plan.Object, error) {
	question := sourceQuestion{key, selector}
	answer, ok := r.answers[question]
	if !ok {
		answer.found, answer.err = r.ask(key, selector)
		r.answers[question] = answer
	}
	return answer.found, answer.err
}

func (r *sourceReader) ask(key plan.Key, selector string) ([]*plan.Object, error) {
	site, namespace := r.sites[key.Export], key.Source.Namespace
	resource, err := site.Resolve(r.ctx, key.GroupVersionKind())
	switch {
	case err != nil:
		return nil, err
	case !resource.Namespaced:
		namespace = ""
	case namespace == "":
		return nil, errors.New("its kind needs a namespace, and the source has none")
	}
	if key.Source.Name != "" {
		obj, err := site.Get(r.ctx, resource, namespace, key.Source.Name)
		if err != nil || obj == nil {
			return nil, err
		}
		return []*plan.Object{plan.NewObjectIn(key.Export, obj)}, nil
	}
	list, err := site.Objects(resource, namespace).List(r.ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	found := make([]*plan.Object, len(list.Items))
	for i := range list.Items {
		found[i] = plan.NewObjectIn(key.Export, &list.Items[i])
	}
	return found, nil
}

// viewOf returns nil for a source that has no SyncView.
func (r *sourceReader) viewOf(obj *plan.Object) (viewed *overview.Source, err error) {
	var views v1alpha1.SyncViewList
	if err = r.hub.Client.List(r.ctx, &views, client.MatchingLabels{v1alpha1.LabelSourceUID: string(obj.UID)}); len(views.Items) > 0 {
		viewed = overview.SourceOf(&views.Items[0])
	}
	return viewed, err
}

// completeSources completes KIND/ from the SyncSets' kinds, and then the names in the namespace.
func (c connection) completeSources(cmd *cobra.Command, args []string, prefix string) (words []string, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	reader, err := c.sourceReader(ctx)
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	directive := cobra.ShellCompDirectiveNoFileComp
	if kind, _, ok := strings.Cut(prefix, "/"); ok {
		words = reader.namesOf(kind)
	} else {
		words, directive = reader.selectedKinds(), directive|cobra.ShellCompDirectiveNoSpace
	}
	slices.Sort(words)
	return slices.DeleteFunc(slices.Compact(words), func(word string) bool { return !strings.HasPrefix(word, prefix) }), directive
}

func (r *sourceReader) selectedKinds() (words []string) {
	var sets v1alpha1.SyncSetList
	_ = r.hub.Client.List(r.ctx, &sets) // a shell has no place for an error
	for _, set := range sets.Items {
		for _, resource := range set.Spec.Resources {
			words = append(words, strings.ToLower(resource.Kind.Kind)+"/")
		}
	}
	return words
}

func (r *sourceReader) namesOf(kind string) (words []string) {
	resource, err := r.resolve(r.hub, kind)
	if err != nil {
		return nil
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(resource.GroupVersion().WithKind(resource.Kind + "List"))
	_ = r.hub.Client.List(r.ctx, list, client.InNamespace(r.namespace))
	for _, item := range list.Items {
		words = append(words, kind+"/"+harmless(item.Name))
	}
	return words
}
