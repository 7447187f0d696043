package bench

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/test/lab"
)

const patience = 5 * time.Minute

// workspace is a client for a workspace or a cluster.
type workspace struct {
	client.WithWatch
	Endpoint lab.Endpoint
}

func connect(e lab.Endpoint) workspace {
	return workspace{WithWatch: must(client.NewWithWatch(e.Config(), client.Options{})), Endpoint: e}
}

// create goes on trying, since kcp refuses a binding or a bound kind at first.
func (w workspace) create(ctx context.Context, obj client.Object) error {
	var last error
	if poll(ctx, func(ctx context.Context) (bool, error) { last = w.Create(ctx, obj); return last == nil, nil }) != nil {
		return last
	}
	return nil
}

// register gives a hub a target with the label role.
func (w workspace) register(ctx context.Context, target lab.Endpoint, role string) error {
	err := w.create(ctx, manifest(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {namespace: syncset-system, name: %s},
		stringData: {kubeconfig: %q}}`, target.Name, must(target.Kubeconfig()))))
	if err != nil {
		return err
	}
	return w.create(ctx, manifest(fmt.Sprintf(`{apiVersion: syncset.dev/v1alpha1, kind: SyncTarget, metadata: {name: %[1]s, labels: {role: %s}},
		spec: {kubeconfig: {secretRef: {namespace: syncset-system, name: %[1]s}}}}`, target.Name, role)))
}

// definition is the CRD of a kind that has a status, and no controller.
func definition(group, kind string) string {
	const anything = `{type: object, x-kubernetes-preserve-unknown-fields: true}`
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[3]s.%[1]s}, spec: {
		group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]s},
		versions: [{name: v1, served: true, storage: true, subresources: {status: {}},
			schema: {openAPIV3Schema: {type: object, properties: {spec: %[4]s, status: %[4]s}}}}]}}`, group, kind, strings.ToLower(kind)+"s", anything)
}

var widgets = definition("example.com", "Widget")

func manifest(text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
		panic(err)
	}
	return obj
}

func poll(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, time.Second, patience, true, done)
}

func each(count, atOnce int, do func(int) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
