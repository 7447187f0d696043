package loop

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// ErrRetry asks for another try, with backoff, where the cause has been reported already.
var ErrRetry = errors.New("try again")

// outcome keeps what is routine out of the error log.
func outcome[K comparable](ctx context.Context, key K, err error) (reconcile.Result, error) {
	switch {
	case err == nil, errors.Is(ctx.Err(), context.Canceled):
		return reconcile.Result{}, nil
	case errors.Is(err, ErrRetry), apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		// Requeue is the only way to back off without logging an error.
		return reconcile.Result{Requeue: true, Priority: ptr.To(handler.LowPriority)}, nil
	default:
		return reconcile.Result{}, fmt.Errorf("%v: %w", key, err)
	}
}
