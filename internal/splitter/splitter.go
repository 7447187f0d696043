package splitter

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/coordinator"
)

// Name is what SyncSets call the splitter.
const Name = "replica-splitter"

type (
	request = coordinator.Request[unstructured.Unstructured]
	scale   = apiextensionsv1.CustomResourceSubresourceScale
)

var builtIn = []string{"deployments.apps", "statefulsets.apps", "replicasets.apps", "replicationcontrollers"}

// Run splits until ctx ends. It must run in only one process at a time, as the leader does.
func Run(ctx context.Context, cfg *rest.Config) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(apiextensionsv1.AddToScheme(scheme), apisv1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	hub, err := client.New(cfg, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	s := splitter{hub: hub, scales: cache.NewExpiring()}
	return coordinator.Run(ctx, cfg, coordinator.Options{Name: Name, Identity: "syncset"}, s.decide)
}

type splitter struct {
	hub    client.Reader
	scales *cache.Expiring
}

func (s splitter) decide(ctx context.Context, r request) (coordinator.Instructions, error) {
	paths, err := s.scaleOf(ctx, r)
	if err != nil {
		return coordinator.Instructions{}, err
	}
	fields := strings.Split(paths.SpecReplicasPath, ".")[1:]
	total, stated, err := unstructured.NestedInt64(r.Source.Object, fields...)
	if err != nil || total < 0 || total > math.MaxInt32 {
		return coordinator.Instructions{}, fmt.Errorf("%s is no number of replicas; make it a whole number that is not negative", paths.SpecReplicasPath[1:])
	}
	if !stated {
		total = 1
	}
	var instructions coordinator.Instructions
	if paths.StatusReplicasPath != "" {
		instructions.Summarize = append(instructions.Summarize, v1alpha1.SummaryRule{Field: paths.StatusReplicasPath[1:], Rule: "Sum"})
	}
	if selector := paths.LabelSelectorPath; selector != nil && strings.HasPrefix(*selector, ".status.") {
		instructions.Summarize = append(instructions.Summarize, v1alpha1.SummaryRule{Field: (*selector)[1:], Rule: "Promote"})
	}
	instructions.Targets, err = split(total, "/"+strings.Join(fields, "/"), r.Views)
	return instructions, err
}

// scaleOf finds out where a kind keeps its replicas.
func (s splitter) scaleOf(ctx context.Context, r request) (*scale, error) {
	resource := r.Resource.GroupResource()
	if slices.Contains(builtIn, resource.String()) {
		return &scale{SpecReplicasPath: ".spec.replicas"}, nil
	}
	key := r.APIExport + "/" + r.Resource.String()
	if cached, ok := s.scales.Get(key); ok {
		return cached.(*scale), nil
	}
	found, err := s.subresources(ctx, r.APIExport, r.Resource)
	if apierrors.IsNotFound(err) || err == nil && (found == nil || found.Scale == nil) {
		return nil, fmt.Errorf("the hub has no schema of %s with a scale subresource; add one, or remove coordinator from the SyncSet", resource)
	}
	if err != nil {
		return nil, fmt.Errorf("the schema of %s cannot be read: %w", resource, err)
	}
	s.scales.Set(key, found.Scale, time.Minute)
	return found.Scale, nil
}

func (s splitter) subresources(ctx context.Context, export string, resource schema.GroupVersionResource) (*apiextensionsv1.CustomResourceSubresources, error) {
	name := resource.GroupResource().String()
	if export == "" {
		var crd apiextensionsv1.CustomResourceDefinition
		err := s.hub.Get(ctx, client.ObjectKey{Name: name}, &crd)
		for _, version := range crd.Spec.Versions {
			if version.Name == resource.Version {
				return version.Subresources, nil
			}
		}
		return nil, err
	}
	var exported apisv1alpha1.APIExport
	err := s.hub.Get(ctx, client.ObjectKey{Name: export}, &exported)
	for _, schemaName := range exported.Spec.LatestResourceSchemas {
		if _, of, _ := strings.Cut(schemaName, "."); of == name {
			var found apisv1alpha1.APIResourceSchema
			err = s.hub.Get(ctx, client.ObjectKey{Name: schemaName}, &found)
			for _, version := range found.Spec.Versions {
				if version.Name == resource.Version {
					return &version.Subresources, nil
				}
			}
		}
	}
	return nil, err
}
