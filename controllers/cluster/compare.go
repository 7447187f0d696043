package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"weak"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
)

// side is one of two targets whose IDs cannot be compared. It has an endpoint while its own cluster answers.
type side struct {
	run      *run
	endpoint *kube.Endpoint
}

func (l *Links) sideOf(obj *v1alpha1.SyncTarget) side {
	if p := l.probers[obj.Name]; p != nil && p.run != nil && slices.Equal(p.run.namespaces, obj.Spec.Namespaces) {
		if probe := p.run.last.Load(); probe != nil && probe.Endpoint != nil && kube.PinOf(obj.Status).Admits(probe.Cluster, obj.Spec.Namespaces) {
			return side{p.run, probe.Endpoint}
		}
	}
	return side{}
}

// question is about a namespace, or about the copies of a kind in it.
type question struct {
	at   weak.Pointer[kube.Endpoint] // the answer keeps no closed connection in memory
	uid  string
	kind v1alpha1.Kind
}

// compare asks for some namespaces, each only once. If it has one of them, obj is a duplicate of other.
func (s side) compare(ctx context.Context, obj, other *v1alpha1.SyncTarget, uids map[string]string) problem.Problem {
	for name, uid := range uids {
		q := question{at: weak.Make(s.endpoint), uid: uid}
		shown, known := s.run.answers.Load(q)
		if !known {
			has, err := s.endpoint.HasAny(ctx, map[string]string{name: uid})
			if err != nil {
				return unverified(other, "one of them is slow to answer")
			}
			s.run.answers.Store(q, has)
			shown = has
		}
		if shown == true {
			return duplicateOf(obj, other)
		}
	}
	return problem.Problem{}
}

// unaccounted returns those of the namespaces whose copies, if they have any, are not known to be the target's own or left to it.
func (l *Links) unaccounted(obj *v1alpha1.SyncTarget, uids map[string]string) map[string]string {
	if kube.PinOf(obj.Status).UIDs[metav1.NamespaceSystem] != "" { // it was told from all others by that
		return nil
	}
	uids = maps.Clone(uids)
	for _, record := range l.API.Inventories.Objects.Values() {
		if record.Name == obj.Name || l.API.SyncTargets.Get(record.Name) == nil {
			maps.DeleteFunc(uids, func(name, uid string) bool { return record.Status.NamespaceUIDs[name] == uid })
		}
	}
	return uids
}

// search stands in for a comparison with a target that is down. Where that has no copies, nothing of it can be harmed,
// and it gives way when it returns.
func (s side) search(ctx context.Context, selector string, other *v1alpha1.SyncTarget, kinds []v1alpha1.Kind, uids map[string]string) problem.Problem {
	var group errgroup.Group
	group.SetLimit(8)
	doubts := make([]problem.Problem, len(uids)*len(kinds)) // in order, so that each try gives the same message
	for i, name := range slices.Sorted(maps.Keys(uids)) {
		for j, kind := range kinds {
			q, doubt := question{weak.Make(s.endpoint), uids[name], kind}, &doubts[i*len(kinds)+j]
			if _, empty := s.run.answers.Load(q); empty {
				continue
			}
			group.Go(func() error {
				switch found, err := s.hasCopies(ctx, selector, name, kind); {
				case found:
					*doubt = unverified(other, "that is not Ready, and spec.namespaces has copies that may be its")
				case apierrors.IsForbidden(err): // given that right later, this target would prune them
					*doubt = unverified(other, "that is not Ready, and may have copies that this account cannot see").
						Located("or let this account list %s in namespace %s", kind.Kind, name)
				case err != nil:
					*doubt = unverified(other, "that is not Ready, and its copies cannot be looked for")
				default:
					s.run.answers.Store(q, false)
				}
				return nil
			})
		}
	}
	_ = group.Wait() // none fails
	return cmp.Or(doubts...)
}

func (s side) hasCopies(ctx context.Context, selector, namespace string, kind v1alpha1.Kind) (bool, error) {
	resource, err := s.endpoint.ResolveAny(ctx, plan.GVK(kind))
	if errors.Is(err, kube.ErrNotServed) || err == nil && !resource.Namespaced {
		return false, nil
	} else if err != nil {
		return false, err
	}
	page, err := s.endpoint.Objects(resource, namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	return err == nil && len(page.Items) > 0, err
}
