// Package provider publishes SyncSet's own kinds as kcp APIExports, and binds them in other workspaces.
package provider

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1alpha1 "github.com/kcp-dev/sdk/apis/core/v1alpha1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/config"
	"syncset.dev/syncset/internal/export"
	"syncset.dev/syncset/internal/kube"
)

// Export is the name of one of the provider's APIExports, and of its endpoint slice for all shards.
type Export string

const (
	// Hubs makes a workspace a hub.
	Hubs Export = "syncset.dev"
	// Mounts lets a workspace mount clusters.
	Mounts Export = "mounts.syncset.dev"
)

// CRDs returns the export's kinds.
func (e Export) CRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	manifests := [][]byte{config.MountCRD}
	if e == Hubs {
		files, err := config.CRDs.ReadDir("crd")
		if err != nil {
			return nil, err
		}
		manifests = make([][]byte, len(files))
		for i, file := range files {
			if manifests[i], err = config.CRDs.ReadFile("crd/" + file.Name()); err != nil {
				return nil, err
			}
		}
	}
	crds := make([]*apiextensionsv1.CustomResourceDefinition, len(manifests))
	for i, manifest := range manifests {
		if err := yaml.Unmarshal(manifest, &crds[i]); err != nil {
			return nil, err
		}
	}
	return crds, nil
}

// claims are none for a hub, whose sources are of any kind and so are read directly.
func (e Export) claims() []export.Claim {
	if e == Hubs {
		return nil
	}
	return []export.Claim{
		{Group: corev1alpha1.SchemeGroupVersion.Group, Resource: "logicalclusters"},
		{Group: authorizationv1.GroupName, Resource: "subjectaccessreviews"},
	}
}

// Workspace returns the configuration for another workspace of the same kcp, given its path or its id.
func Workspace(cfg *rest.Config, workspace string) *rest.Config {
	cfg = rest.CopyConfig(cfg)
	cfg.Host = Server(cfg) + "/clusters/" + workspace
	return cfg
}

// Server returns the address of the kcp that a workspace is in.
func Server(cfg *rest.Config) string {
	server, _, _ := strings.Cut(cfg.Host, "/clusters/")
	return strings.TrimSuffix(server, "/")
}

func requireWorkspace(ctx context.Context, endpoint *kube.Endpoint) error {
	workspace, err := endpoint.IsWorkspace(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("reaching %s: %w", endpoint.Config.Host, err)
	case !workspace:
		return fmt.Errorf("%s is not a kcp workspace, and only those have exports; point the kubeconfig at one", endpoint.Config.Host)
	}
	return nil
}

// persist repeats try while its error may pass, and returns the last one once it has had enough patience.
func persist(ctx context.Context, patience time.Duration, mayPass func(error) bool, try func() error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		err := try()
		if last == nil || ctx.Err() == nil {
			last = err
		}
		return err == nil || !mayPass(err), nil
	})
	if last == nil {
		return err
	}
	return last
}

// cacheLag is how long kcp may refuse what depends on an export, or on a grant, that was just created.
const cacheLag = 10 * time.Second
