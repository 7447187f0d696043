// Package operator stands in for a database operator. It starts no database, and knows nothing of
// SyncSet or kcp: it gives each object a host in its status, and a Secret with a password.
package operator

import (
	"context"
	"crypto/rand"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Run serves the objects of a kind on one cluster until ctx ends.
func Run(ctx context.Context, cluster *rest.Config, kind schema.GroupVersionKind) error {
	mgr, err := manager.New(cluster, manager.Options{
		Metrics:    server.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}
	o := operator{mgr.GetClient(), kind}
	if err := builder.ControllerManagedBy(mgr).For(o.empty()).Complete(o); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

type operator struct {
	client.Client
	kind schema.GroupVersionKind
}

func (o operator) empty() *unstructured.Unstructured {
	db := &unstructured.Unstructured{}
	db.SetGroupVersionKind(o.kind)
	return db
}

func (o operator) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	db := o.empty()
	if err := o.Get(ctx, req.NamespacedName, db); err != nil || db.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	host := db.GetName() + "." + db.GetNamespace() + ".svc"
	if name, _, _ := unstructured.NestedString(db.Object, "spec", "secretName"); name != "" {
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: db.GetNamespace(), Name: name, OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(db, o.kind)}},
			StringData: map[string]string{"host": host, "password": rand.Text()},
		}
		if err := o.Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
			return reconcile.Result{}, err
		}
	}
	status := fmt.Appendf(nil, `{"status": {"host": %q, "observedGeneration": %d}}`, host, db.GetGeneration())
	return reconcile.Result{}, client.IgnoreNotFound(o.Status().Patch(ctx, db, client.RawPatch(types.MergePatchType, status)))
}
