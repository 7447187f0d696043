package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kcp-dev/logicalcluster/v3"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
)

// ErrOtherCluster means that an endpoint no longer leads where it did.
var ErrOtherCluster = errors.New("another cluster answers")

// Fingerprint tells a cluster from others with no cluster-wide right: a RoleBinding in a namespace allows reading that namespace.
type Fingerprint struct {
	// Identity has the ID to pin on first contact.
	Identity
	// UIDs are those of the namespaces that could be read.
	UIDs map[string]string
}

// Exact reports whether the ID is the one that an administrator would find.
func (f *Fingerprint) Exact() bool { return f.Workspace || f.UIDs[metav1.NamespaceSystem] != "" }

// Pin is what a SyncTarget has recorded of its cluster. It is zero before the first contact.
type Pin struct {
	ID   string
	UIDs map[string]string
}

// PinOf reads a status. One without UIDs is that of a target whose ID is exact.
func PinOf(status v1alpha1.SyncTargetStatus) Pin {
	if len(status.NamespaceUIDs) == 0 && status.ClusterID != "" {
		return Pin{status.ClusterID, map[string]string{metav1.NamespaceSystem: status.ClusterID}}
	}
	return Pin{status.ClusterID, status.NamespaceUIDs}
}

// Matches reports whether f is proven to be the pinned cluster.
func (p Pin) Matches(f *Fingerprint) bool {
	return p.ID == f.ID || !f.Workspace && shareUID(p.UIDs, f.UIDs)
}

// Admits is Matches, but takes a cluster on trust where nothing that was recorded can be compared or is still listed.
func (p Pin) Admits(f *Fingerprint, listed []string) bool {
	if p.ID == "" || p.Matches(f) {
		return true
	}
	for name := range p.UIDs {
		if f.UIDs[name] != "" || slices.Contains(listed, name) {
			return false
		}
	}
	return !f.Workspace
}

// Record returns the UIDs to keep once f is admitted. A namespace that cannot be read for now keeps the one that it had.
func (p Pin) Record(f *Fingerprint, listed []string) map[string]string {
	if len(listed) == 0 && cmp.Or(p.ID, f.ID) == f.ID {
		return nil
	}
	uids := map[string]string{}
	for _, name := range append([]string{metav1.NamespaceSystem}, listed...) {
		if uid := f.UIDs[name]; uid != "" {
			uids[name] = uid
		} else if uid := p.UIDs[name]; uid != "" && !f.Workspace {
			uids[name] = uid
		}
	}
	return uids
}

func shareUID(a, b map[string]string) bool {
	for name, uid := range a {
		if b[name] == uid {
			return true
		}
	}
	return false
}

// Recognize asks the endpoint who it is. The namespaces that only the pin has are read only if nothing else matches it.
func (e *Endpoint) Recognize(ctx context.Context, pin Pin) (*Fingerprint, error) {
	f, err := e.fingerprint(ctx)
	if err != nil || f.Workspace || pin.Matches(f) {
		return f, err
	}
	others := slices.DeleteFunc(slices.Collect(maps.Keys(pin.UIDs)), func(name string) bool {
		return name == metav1.NamespaceSystem || slices.Contains(e.Namespaces, name)
	})
	earlier, _, err := e.readNamespaces(ctx, others)
	maps.Copy(f.UIDs, earlier)
	return f, err
}

func (e *Endpoint) fingerprint(ctx context.Context) (f *Fingerprint, err error) {
	f = &Fingerprint{UIDs: map[string]string{}}
	if !e.Confined() {
		if f.Identity, err = e.Identify(ctx); !f.Workspace {
			f.UIDs[metav1.NamespaceSystem] = f.ID
		}
		return f, err
	}
	if f.Workspace, err = e.IsWorkspace(ctx); err != nil {
		return nil, err
	}
	names := e.Namespaces
	if !f.Workspace {
		names = append([]string{metav1.NamespaceSystem}, names...)
	}
	var workspace string
	if f.UIDs, workspace, err = e.readNamespaces(ctx, names); err != nil {
		return nil, err
	}
	if f.Workspace {
		f.ID = workspace
	} else if i := slices.IndexFunc(names, func(name string) bool { return f.UIDs[name] != "" }); i >= 0 {
		f.ID = f.UIDs[names[i]]
	}
	if f.ID == "" {
		return nil, e.unreadable()
	}
	return f, nil
}

func (e *Endpoint) unreadable() error {
	return fmt.Errorf("none of spec.namespaces (%s) can be read; create each, with a RoleBinding to the ClusterRole admin", strings.Join(e.Namespaces, ", "))
}

// Confirm fails unless the cluster that gave f still answers. That mostly takes one request.
func (e *Endpoint) Confirm(ctx context.Context, f *Fingerprint) error {
	if !e.Confined() {
		id, err := e.ClusterID(ctx, f.Workspace)
		if err == nil && id != f.ID {
			return ErrOtherCluster
		}
		return err
	}
	failure := e.unreadable()
	for _, name := range append(slices.Clone(e.Namespaces), metav1.NamespaceSystem) {
		if f.UIDs[name] == "" {
			continue
		}
		switch uids, workspace, err := e.readNamespaces(ctx, []string{name}); {
		case err != nil:
			return err
		case uids[name] == f.UIDs[name], f.Workspace && workspace == f.ID:
			return nil
		case uids[name] != "":
			failure = ErrOtherCluster
		}
	}
	return failure
}

// Refresh is Confirm, and also learns of the listed namespaces that have come or were created again. It returns f if none has.
func (e *Endpoint) Refresh(ctx context.Context, f *Fingerprint) (*Fingerprint, error) {
	uids, _, err := e.readNamespaces(ctx, e.Namespaces)
	if err == nil && !shareUID(f.UIDs, uids) {
		err = e.Confirm(ctx, f)
	}
	next := &Fingerprint{f.Identity, maps.Clone(f.UIDs)}
	if maps.Copy(next.UIDs, uids); err != nil || maps.Equal(next.UIDs, f.UIDs) {
		return f, err
	}
	return next, nil
}

// HasAny reports whether the endpoint shows one of these very namespaces.
func (e *Endpoint) HasAny(ctx context.Context, uids map[string]string) (bool, error) {
	found, _, err := e.readNamespaces(ctx, slices.Collect(maps.Keys(uids)))
	return shareUID(uids, found), err
}

// readNamespaces leaves out those that are missing or denied. workspace is the logical cluster that they are in, if any.
func (e *Endpoint) readNamespaces(ctx context.Context, names []string) (uids map[string]string, workspace string, err error) {
	uids = map[string]string{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(8)
	for _, name := range names {
		group.Go(func() error {
			var namespace metav1.PartialObjectMetadata
			switch err := e.GetJSON(ctx, "/api/v1/namespaces/"+name, &namespace); {
			case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
				return nil
			case err != nil:
				return fmt.Errorf("reading namespaces: %w", err)
			case namespace.UID == "":
				return errors.New("the server does not say which cluster it is")
			}
			mu.Lock()
			defer mu.Unlock()
			uids[name], workspace = string(namespace.UID), namespace.Annotations[logicalcluster.AnnotationKey]
			return nil
		})
	}
	err = group.Wait()
	return uids, workspace, err
}
