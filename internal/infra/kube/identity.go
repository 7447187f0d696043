package kube

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kcp-dev/logicalcluster/v3"
	"github.com/kcp-dev/sdk/apis/core"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
)

// IsWorkspace reports whether the endpoint is a kcp workspace.
func (e *Endpoint) IsWorkspace(ctx context.Context) (bool, error) {
	err := e.GetJSON(ctx, "/apis/core.kcp.io/v1alpha1", &metav1.APIResourceList{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// Identity is who answers at an endpoint.
type Identity struct {
	// ID is what ClusterID returns.
	ID        string
	Workspace bool
}

// Identify asks the endpoint who it is.
func (e *Endpoint) Identify(ctx context.Context) (who Identity, err error) {
	if who.Workspace, err = e.IsWorkspace(ctx); err == nil {
		who.ID, err = e.ClusterID(ctx, who.Workspace)
	}
	return who, err
}

// ClusterID returns a workspace's logical cluster name, or the UID of a cluster's kube-system namespace.
func (e *Endpoint) ClusterID(ctx context.Context, workspace bool) (string, error) {
	name := metav1.NamespaceSystem
	if workspace {
		name = metav1.NamespaceDefault
	}
	var namespace metav1.PartialObjectMetadata
	if err := e.GetJSON(ctx, "/api/v1/namespaces/"+name, &namespace); err != nil {
		return "", fmt.Errorf("reading namespace %s: %w", name, err)
	}
	id := string(namespace.UID)
	if workspace {
		id = namespace.Annotations[logicalcluster.AnnotationKey]
	}
	if id == "" {
		return "", errors.New("the server does not say which cluster it is")
	}
	return id, nil
}

// Version returns the server's version.
func (e *Endpoint) Version(ctx context.Context) (string, error) {
	var info version.Info
	err := e.GetJSON(ctx, "/version", &info)
	return info.GitVersion, err
}

// ClaimedPath returns the path that a workspace's LogicalCluster has, which its administrator can edit.
func (e *Endpoint) ClaimedPath(ctx context.Context) (string, error) {
	var cluster metav1.PartialObjectMetadata
	err := e.GetJSON(ctx, "/apis/core.kcp.io/v1alpha1/logicalclusters/cluster", &cluster)
	return cluster.Annotations[core.LogicalClusterPathAnnotationKey], err
}

// WorkspacePath is ClaimedPath. Without the right to read that, the address has to do.
func (e *Endpoint) WorkspacePath(ctx context.Context) (string, error) {
	path, err := e.ClaimedPath(ctx)
	if apierrors.IsForbidden(err) {
		_, path, _ := strings.Cut(e.Config.Host, "/clusters/")
		return strings.TrimSuffix(path, "/"), nil
	}
	return path, err
}
