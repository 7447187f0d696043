package watch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"
	"unique"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"syncset.dev/syncset/internal/infra/kube"
)

const (
	pageSize    = 250
	pageTimeout = time.Minute
	// Each of the first maxSlowPages that time out halves the size, since the objects may be large.
	maxSlowPages = 4
	// shardTimeout bounds how long a silent shard delays the start of the others' work.
	shardTimeout = 10 * time.Second
	watchTimeout = 8 * time.Minute
	minBackoff   = 100 * time.Millisecond
	maxBackoff   = 10 * time.Second
	// scopeInterval is how often a kind that cannot be watched from within a namespace is resolved again.
	scopeInterval = time.Minute
)

// watch lists and then follows one query, or its part in one namespace.
type watch[K comparable, V any] struct {
	*group[K, V]
	namespace string
	state     atomic.Pointer[State]
	retry     chan struct{}
	cancel    context.CancelFunc
	running   sync.WaitGroup
	slowPages int

	mu       sync.Mutex
	versions map[unique.Handle[K]]string // the resourceVersion of each of our rows
	reached  string                      // how far the server's stream has been read
}

// confined reports whether it has only a part of its query.
func (w *watch[K, V]) confined() bool { return w.namespace != w.query.Namespace }

func (w *watch[K, V]) tell(state State) {
	w.state.Store(&state)
	w.publish()
}

func (w *watch[K, V]) start(ctx context.Context, endpoint *kube.Endpoint) {
	if endpoint == nil {
		return
	}
	ctx, w.cancel = context.WithCancel(ctx)
	w.running.Go(func() { w.run(ctx, cmp.Or(w.query.At, endpoint)) })
}

func (w *watch[K, V]) stop() {
	if w.cancel != nil {
		w.cancel()
	}
	w.running.Wait()
}

// run lists again after every failure, rather than resume: the server may have been restored.
func (w *watch[K, V]) run(ctx context.Context, endpoint *kube.Endpoint) {
	for backoff := minBackoff; ; backoff = min(2*backoff, maxBackoff) {
		began := time.Now()
		err := w.listAndWatch(ctx, endpoint)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > maxBackoff {
			backoff = minBackoff
		}
		state := w.state.Load()
		if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
			err = nil // routine after a compaction
		}
		w.tell(State{Resource: state.Resource, Err: err})
		if errors.Is(err, kube.ErrNotServed) {
			w.replace(nil, "")
		}
		select {
		case <-ctx.Done():
			return
		case <-w.retry:
			backoff = minBackoff / 2
		case <-time.After(wait.Jitter(backoff, 0.2)):
		}
	}
}

func (w *watch[K, V]) listAndWatch(ctx context.Context, endpoint *kube.Endpoint) error {
	resource, err := w.resolve(ctx, endpoint)
	if err != nil {
		return err
	}
	if state := w.state.Load(); errors.Is(state.Err, kube.ErrNotServed) {
		w.tell(State{Resource: state.Resource}) // no row may appear while its kind is said not to exist
	}
	if w.confined() && !resource.Namespaced { // none of its objects may be seen, so there is nothing to miss
		w.replace(nil, "")
		w.tell(State{Resource: resource, Live: true})
		return w.awaitNamespaces(ctx, endpoint)
	}
	version, err := w.relist(ctx, endpoint, resource)
	if err != nil {
		return err
	}
	for resumed := false; ; resumed = true {
		began := time.Now()
		if version, err = w.follow(ctx, endpoint, resource, version, resumed); err != nil {
			return err
		}
		if time.Since(began) < time.Second {
			return errors.New("the server keeps closing the watch")
		}
		if err := verify(ctx, endpoint); err != nil {
			return err
		}
	}
}

// awaitNamespaces ends when a cluster-scoped kind has gone, or has been defined again with namespaces. No stream would tell.
func (w *watch[K, V]) awaitNamespaces(ctx context.Context, endpoint *kube.Endpoint) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait.Jitter(scopeInterval, 0.2)):
		}
		if now, err := w.resolve(ctx, endpoint); err != nil || now.Namespaced {
			return cmp.Or[error](err, apierrors.NewResourceExpired("its scope has changed"))
		}
	}
}

func verify(ctx context.Context, endpoint *kube.Endpoint) error {
	if endpoint.Verify == nil {
		return ctx.Err()
	}
	return endpoint.Verify(ctx)
}

func (w *watch[K, V]) resolve(ctx context.Context, endpoint *kube.Endpoint) (kube.Resource, error) {
	timeout := pageTimeout
	if w.query.At != nil {
		timeout = shardTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := verify(ctx, endpoint); err != nil {
		return kube.Resource{}, err
	}
	if w.pool.options.AnyVersion {
		return endpoint.ResolveAny(ctx, w.query.GroupVersionKind)
	}
	return endpoint.Resolve(ctx, w.query.GroupVersionKind)
}

func (w *watch[K, V]) listOptions() metav1.ListOptions {
	options := metav1.ListOptions{LabelSelector: cmp.Or(w.query.Label, w.pool.options.LabelSelector)}
	if w.query.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", w.query.Name).String()
	}
	return options
}

// relist brings the table up to the version that it returns.
func (w *watch[K, V]) relist(ctx context.Context, endpoint *kube.Endpoint, resource kube.Resource) (string, error) {
	if shared := w.pool.options.Turns; shared != nil {
		defer w.pool.share.take(ctx)()
		defer shared.take(ctx)()
	}
	rows, version, err := w.list(ctx, endpoint, resource)
	if err == nil {
		w.replace(rows, version)
	}
	return version, err
}

// list reads a consistent snapshot, and keeps only the row of each object.
func (w *watch[K, V]) list(ctx context.Context, endpoint *kube.Endpoint, resource kube.Resource) (map[K]row[V], string, error) {
	rows := map[K]row[V]{}
	options := w.listOptions()
	options.Limit = pageSize >> w.slowPages
	for {
		began := time.Now()
		pageCtx, cancel := context.WithTimeout(ctx, pageTimeout)
		page, err := endpoint.Scan(pageCtx, resource, w.namespace, options, func(obj *unstructured.Unstructured) {
			key, row := w.convert(obj, resource)
			rows[key] = row
		})
		cancel()
		if err != nil && time.Since(began) > pageTimeout/2 {
			w.slowPages = min(w.slowPages+1, maxSlowPages)
		}
		if err != nil {
			return nil, "", err
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return rows, page.GetResourceVersion(), nil
		}
	}
}

// open starts a stream, which the server ends after timeout.
func (w *watch[K, V]) open(ctx context.Context, endpoint *kube.Endpoint, resource kube.Resource, version string, timeout time.Duration) (*kube.Events, error) {
	options := w.listOptions()
	options.ResourceVersion = version
	options.AllowWatchBookmarks = true
	options.TimeoutSeconds = ptr.To(int64(timeout.Seconds()))
	return endpoint.Watch(ctx, resource, w.namespace, options)
}

// goLive is for a stream that is open. A server ends its watches when a CRD changes, so discovery is asked about a resumed one.
// That is done only now, since discovery's retries would hide an outage.
func (w *watch[K, V]) goLive(ctx context.Context, endpoint *kube.Endpoint, resource kube.Resource, resumed bool) error {
	if resumed {
		if now, err := w.resolve(ctx, endpoint); err != nil || now.HasStatus != resource.HasStatus || now.Namespaced != resource.Namespaced {
			return cmp.Or[error](err, apierrors.NewResourceExpired("its scope or its status subresource has changed"))
		}
	}
	w.tell(State{Resource: resource, Live: true})
	return nil
}

// follow reads one stream to its end, and returns the version that it reached. Thousands wait here, so it keeps little on its stack.
func (w *watch[K, V]) follow(ctx context.Context, endpoint *kube.Endpoint, resource kube.Resource, version string, resumed bool) (string, error) {
	timeout := wait.Jitter(watchTimeout, 0.5)
	ctx, cancel := context.WithTimeout(ctx, timeout+pageTimeout)
	defer cancel()
	stream, err := w.open(ctx, endpoint, resource, version, timeout)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	if err := w.goLive(ctx, endpoint, resource, resumed); err != nil {
		return "", err
	}
	for {
		event, obj, err := stream.Next()
		if errors.Is(err, io.EOF) {
			return version, nil
		} else if err != nil {
			return "", err
		}
		version = obj.GetResourceVersion()
		if event != apiwatch.Bookmark {
			w.receive(obj, resource, event == apiwatch.Deleted)
		}
	}
}
