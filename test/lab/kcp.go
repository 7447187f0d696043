package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
)

var noFsync = []string{"UNSAFE_E2E_HACK_DISABLE_ETCD_FSYNC=true"}

// pastOpenAPIFault gets past a fault of kcp v0.26, which builds its OpenAPI documents once, in parallel and
// on shared maps, and now and then dies of that. launchKCP provokes it before anyone depends on the server.
func (l *Lab) pastOpenAPIFault(ctx context.Context, launch func(context.Context) error) error {
	for {
		err := launch(ctx)
		log, _ := os.ReadFile(filepath.Join(l.Dir, "kcp.log"))
		if err == nil || ctx.Err() != nil || !bytes.Contains(log, []byte("fatal error: concurrent map")) {
			return err
		}
		if err := os.Remove(filepath.Join(l.Dir, "kcp.log")); err != nil {
			return err
		}
	}
}

func (l *Lab) launchKCP(ctx context.Context) error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	dir, err := l.dataDir("kcp")
	if err != nil {
		return err
	}
	if err := l.writeUsers(filepath.Join(dir, tokensFile)); err != nil {
		return err
	}
	base := "https://" + net.JoinHostPort(loopback, ports[0])
	ready := func(ctx context.Context) error {
		admin, err := clientcmd.BuildConfigFromFlags("", filepath.Join(dir, "admin.kubeconfig"))
		if err != nil {
			return err
		}
		server := Endpoint{Name: "kcp", URL: base, CA: admin.CAData, Token: admin.BearerToken}
		if err := server.serves("/readyz")(ctx); err != nil {
			return err
		}
		l.KCP = server
		l.KCP.URL += "/clusters/root"
		if err := l.KCP.serves("/apis/tenancy.kcp.io/v1alpha1/workspacetypes/universal")(ctx); err != nil {
			return err
		}
		return l.KCP.serves("/openapi/v3")(ctx)
	}
	err = l.run(ctx, "kcp", ready, noFsync, l.Binaries.KCP, "start",
		"--root-directory="+dir,
		"--bind-address="+loopback,
		"--secure-port="+ports[0],
		"--embedded-etcd-client-port="+ports[1],
		"--embedded-etcd-peer-port="+ports[2],
		"--token-auth-file="+filepath.Join(dir, tokensFile),
		"--feature-gates=WorkspaceMounts=true",
		"--shard-base-url="+base,
		"--shard-external-url="+base,
		"--shard-virtual-workspace-url="+base,
	)
	if err != nil {
		return err
	}
	return l.KCP.WriteKubeconfig(l.Kubeconfig("kcp"))
}

// Workspace is a kcp workspace.
type Workspace struct {
	Endpoint
	// ID is the name of its logical cluster.
	ID string

	parent dynamic.ResourceInterface
}

// NewWorkspace creates a workspace inside parent, and waits until it can be used.
func NewWorkspace(ctx context.Context, parent Endpoint, name string) (*Workspace, error) {
	return NewWorkspaceOn(ctx, parent, name, "")
}

// NewWorkspaceOn is NewWorkspace on the shard of that name.
func NewWorkspaceOn(ctx context.Context, parent Endpoint, name, shard string) (*Workspace, error) {
	client, err := dynamic.NewForConfig(parent.Config())
	if err != nil {
		return nil, err
	}
	resource := schema.GroupVersionResource{Group: "tenancy.kcp.io", Version: "v1alpha1", Resource: "workspaces"}
	w := &Workspace{Endpoint: parent, parent: client.Resource(resource)}
	w.Name, w.URL = name, parent.URL+":"+name

	wanted := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": resource.GroupVersion().String(),
		"kind":       "Workspace",
		"metadata":   map[string]any{"name": name},
		"spec":       map[string]any{"type": map[string]any{"name": "universal", "path": "root"}},
	}}
	if shard != "" {
		_ = unstructured.SetNestedField(wanted.Object, shard, "spec", "location", "selector", "matchLabels", "name") // spec is a map
	}
	// A parent that has only just started refuses until its caches are filled.
	err = until(ctx, func(ctx context.Context) (bool, error) {
		_, err := w.parent.Create(ctx, wanted, metav1.CreateOptions{})
		return !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err), err
	})
	if err == nil {
		err = until(ctx, w.usable)
	}
	if err != nil {
		return nil, fmt.Errorf("creating workspace %s: %w", name, err)
	}
	return w, nil
}

func (w *Workspace) usable(ctx context.Context) (bool, error) {
	live, err := w.parent.Get(ctx, w.Name, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	if phase, _, _ := unstructured.NestedString(live.Object, "status", "phase"); phase != "Ready" {
		return false, fmt.Errorf("its phase is %q", phase)
	}
	w.ID, _, _ = unstructured.NestedString(live.Object, "spec", "cluster")
	err = w.serves("/api/v1/namespaces/default")(ctx)
	return err == nil, err
}

// Delete starts the workspace's deletion and does not wait for it.
func (w *Workspace) Delete(ctx context.Context) error {
	return w.parent.Delete(ctx, w.Name, metav1.DeleteOptions{})
}

// until polls try until it is done, and returns its last error.
func until(ctx context.Context, try func(context.Context) (done bool, err error)) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(ctx context.Context) (done bool, _ error) {
		done, last = try(ctx)
		return done, nil
	})
	return errors.Join(err, last)
}
