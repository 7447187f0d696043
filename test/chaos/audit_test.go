//go:build chaos

package chaos

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// audit holds each change on a target against the account. It follows etcd, and so misses none,
// whatever becomes of the API servers.
type audit struct {
	*world
	writes, deletions atomic.Int64
	// lost counts the deleted copies of lasting sources.
	lost atomic.Int64
	// newest is the last edit that has reached a target.
	newest atomic.Int64

	mu      sync.Mutex
	objects map[string]stored
	// proven is what the canary has had.
	proven map[content]bool
}

// stored is an object in a target's etcd.
type stored struct {
	content
	target string
	// born is the revision that created it.
	born   int64
	marked bool
}

var audited = regexp.MustCompile(`^/(\w+)/(?:configmaps|secrets|example\.com/stores)/(?:` + strings.Join(namespaces, "|") + `)/`)

func startAudit(w *world) *audit {
	a, start := &audit{world: w, objects: map[string]stored{}, proven: map[content]bool{}}, w.revision()
	var running sync.WaitGroup
	running.Go(func() {
		if w.watchEtcd(w.t.Context(), start, a.check); w.t.Context().Err() == nil {
			w.t.Errorf("the audit ended after %d writes", a.writes.Load())
		}
	})
	w.t.Cleanup(running.Wait)
	return a
}

func (a *audit) check(event etcdEvent) {
	key := string(event.KV.Key)
	match := audited.FindStringSubmatch(key)
	if match == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	before := a.objects[key]
	if before.version == foreign {
		a.fail("%s on %s is somebody else's, and was changed or deleted", before.id, before.target)
	}
	if event.Type == "DELETE" {
		delete(a.objects, key)
		if a.deletions.Add(1); slices.Contains(lasting, before.id) {
			a.lost.Add(1)
		}
		a.journal.Printf("%s was deleted from %s", before.id, before.target)
		if !a.account.allowsDeletion(before) {
			a.fail("%s was deleted from %s, which nothing allowed", before.id, before.target)
		}
		return
	}
	obj := decode(event.KV.Value)
	now := stored{content{idOf(obj), versionOf(obj)}, match[1], event.KV.CreateRevision, isMarked(obj)}
	a.objects[key] = now
	a.writes.Add(1)
	a.newest.Store(max(a.newest.Load(), editOf(now.version)))
	if now.target == canary {
		a.proven[now.content] = true
	} else if now.needsCanary() && !a.proven[now.content] {
		a.fail("%s of %s was written to %s before the canary had it", now.version, now.id, now.target)
	}
	if !a.account.allowsWrite(now) {
		a.fail("%s of %s was written to %s without approval", now.version, now.id, now.target)
	}
}

func (a *audit) fail(format string, args ...any) {
	a.journal.Printf("FAILED: "+format, args...)
	a.t.Errorf(format, args...)
}

// copies returns those that a target has now.
func (a *audit) copies(target string, which func(stored) bool) []stored {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(a.objects)), func(c stored) bool { return c.target != target || !c.marked || !which(c) })
}

// decode reads protobuf, in which built-in kinds are stored, or else JSON.
func decode(value []byte) *unstructured.Unstructured {
	typed, gvk, err := scheme.Codecs.UniversalDeserializer().Decode(value, nil, nil)
	if err != nil {
		return manifest(string(value))
	}
	obj := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(typed))}
	obj.SetGroupVersionKind(*gvk)
	return obj
}
