package mount

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	authenticationv1client "k8s.io/client-go/kubernetes/typed/authentication/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	mountsv1alpha1 "syncset.dev/syncset/api/mounts/v1alpha1"
	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/kcp/provider"
)

// kcp's annotations. It has read a Workspace's spec.mount instead of the last since after v0.26.
const (
	annotationIsMount = "experimental.tenancy.kcp.io/is-mount"
	annotationOwner   = "experimental.tenancy.kcp.io/owning-workspace"
	annotationMount   = "experimental.tenancy.kcp.io/mount"
)

var workspaceKind = schema.GroupVersionKind{Group: "tenancy.kcp.io", Version: "v1alpha1", Kind: "Workspace"}

// Mounted is a mount that answers.
type Mounted struct {
	// Server is the workspace's address, and User who the caller is on the cluster.
	Server, User string
}

// Create makes a Mount and its Workspace, both of one name, and waits until the cluster answers
// there. It can be run again.
func Create(ctx context.Context, parent *kube.Endpoint, name string, target mountsv1alpha1.TargetRef) (Mounted, error) {
	c := parent.Client
	workspace := &unstructured.Unstructured{}
	workspace.SetGroupVersionKind(workspaceKind)
	missing := c.Get(ctx, client.ObjectKey{Name: name}, workspace)
	if client.IgnoreNotFound(missing) != nil {
		return Mounted{}, fmt.Errorf("reading Workspace %s: %w; point the kubeconfig at the workspace to mount in", name, missing)
	}
	if missing == nil && refOf(workspace) != refTo(name) {
		return Mounted{}, fmt.Errorf("there is a Workspace %s already, which is not this mount; choose another --name", name)
	}
	if err := createMount(ctx, c, name, target); err != nil {
		return Mounted{}, err
	}
	// Until the Mount has a URL, kcp v0.26 would put what is sent to the workspace into an empty one.
	if err := provider.Await(ctx, func() error { return mountReady(ctx, c, name) }); err != nil {
		return Mounted{}, err
	}
	if missing != nil {
		if err := createWorkspace(ctx, c, name); err != nil {
			return Mounted{}, fmt.Errorf("creating Workspace %s: %w", name, err)
		}
	}
	return awaitCluster(ctx, parent, name)
}

func createMount(ctx context.Context, c client.Client, name string, target mountsv1alpha1.TargetRef) error {
	mount := &mountsv1alpha1.Mount{Spec: mountsv1alpha1.MountSpec{Target: target}, ObjectMeta: metav1.ObjectMeta{
		Name: name, Annotations: map[string]string{annotationIsMount: "true", annotationOwner: fmt.Sprintf(`{"kind":"Workspace","name":%q}`, name)},
	}}
	err := c.Create(ctx, mount)
	if meta.IsNoMatchError(err) {
		return errors.New("this workspace has no Mounts; run `syncset bind PROVIDER_PATH --mounts` first")
	}
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	var live mountsv1alpha1.Mount
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &live); err != nil {
		return err
	}
	if live.Spec.Target != target {
		return fmt.Errorf("there is a Mount %s already, of %s:%s; choose another --name", name, live.Spec.Target.Workspace, live.Spec.Target.Name)
	}
	annotated := live.DeepCopy()
	for annotation, value := range mount.Annotations {
		metav1.SetMetaDataAnnotation(&annotated.ObjectMeta, annotation, value)
	}
	return c.Patch(ctx, annotated, client.MergeFrom(&live))
}

func mountReady(ctx context.Context, c client.Client, name string) error {
	var mount mountsv1alpha1.Mount
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &mount); err != nil {
		return err
	}
	switch ready := meta.FindStatusCondition(mount.Status.Conditions, v1alpha1.ConditionReady); {
	case ready == nil:
		return fmt.Errorf("no controller has answered for Mount %s; the provider must run one with --mount-bind-address", name)
	case ready.Status != metav1.ConditionTrue:
		return fmt.Errorf("the Mount %s is not Ready: %s", name, ready.Message)
	}
	return nil
}

// ref is how a Workspace names its Mount.
type ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

func refTo(name string) ref { return ref{mountKind.GroupVersion().String(), mountKind.Kind, name} }

// annotatedMount is the value of annotationMount.
type annotatedMount struct {
	Spec struct {
		Ref ref `json:"ref"`
	} `json:"spec"`
}

func refOf(workspace *unstructured.Unstructured) ref {
	if fields, ok, _ := unstructured.NestedStringMap(workspace.Object, "spec", "mount", "ref"); ok {
		return ref{fields["apiVersion"], fields["kind"], fields["name"]}
	}
	var annotated annotatedMount
	_ = json.Unmarshal([]byte(workspace.GetAnnotations()[annotationMount]), &annotated) // then it names nothing
	return annotated.Spec.Ref
}

// createWorkspace learns from a dry run whether this kcp keeps spec.mount.
func createWorkspace(ctx context.Context, c client.Client, name string) error {
	to := refTo(name)
	workspace := &unstructured.Unstructured{Object: map[string]any{
		"spec": map[string]any{"mount": map[string]any{"ref": map[string]any{"apiVersion": to.APIVersion, "kind": to.Kind, "name": to.Name}}},
	}}
	workspace.SetGroupVersionKind(workspaceKind)
	workspace.SetName(name)
	trial := workspace.DeepCopy()
	if err := c.Create(ctx, trial, client.DryRunAll); err != nil {
		return err
	}
	if refOf(trial) != to {
		var annotated annotatedMount
		annotated.Spec.Ref = to
		value, err := json.Marshal(annotated)
		if err != nil {
			return err
		}
		workspace.Object["spec"] = map[string]any{}
		workspace.SetAnnotations(map[string]string{annotationMount: string(value)})
	}
	return c.Create(ctx, workspace)
}

// awaitCluster asks the workspace who the caller is, until the answer is the cluster's and not kcp's own.
func awaitCluster(ctx context.Context, parent *kube.Endpoint, name string) (Mounted, error) {
	path, err := parent.WorkspacePath(ctx)
	if err != nil {
		return Mounted{}, err
	}
	cfg := provider.Workspace(parent.Config, path+":"+name)
	cfg.ContentType = "application/json"
	reviews, err := authenticationv1client.NewForConfig(cfg)
	if err != nil {
		return Mounted{}, err
	}
	mounted := Mounted{Server: cfg.Host}
	err = provider.Await(ctx, func() error {
		review, err := reviews.SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		if err != nil {
			return fmt.Errorf("%s does not answer: %w", cfg.Host, err)
		}
		if mounted.User = review.Status.UserInfo.Username; !prefixed.MatchString(mounted.User) {
			return fmt.Errorf("kcp does not forward %s; start it with --feature-gates=WorkspaceMounts=true", cfg.Host)
		}
		return nil
	})
	return mounted, err
}
