package cluster

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/target"
)

// Links probes each target, and says whether it may be used. Only the reconciler of Targets calls it.
type Links struct {
	Hub *state.Hub
	API *state.API
	// Connect returns what probes the cluster of a kubeconfig, and hands over the way to it.
	Connect func(kubeconfig []byte) (*target.Prober, error)
	// Go runs a prober until the hub stops, and Probed is told when its answer changes.
	Go     func(func(context.Context))
	Probed func(...string)

	probers map[string]*prober
}

// prober probes with one kubeconfig.
type prober struct {
	kubeconfig []byte
	stop       context.CancelFunc
	last       atomic.Pointer[target.Probe]
}

func down(why problem.Problem) *state.Link { return &state.Link{Problem: why} }

// link says whether the target can be used, or returns nil while that is not known yet.
func (l *Links) link(obj *v1alpha1.SyncTarget) *state.Link {
	probe, cause := l.probe(obj)
	switch pinned := obj.Status.ClusterID; {
	case !cause.IsZero():
		return down(state.Private(cause))
	case probe == nil:
		return nil
	case probe.Endpoint == nil:
		return down(problem.New("Unreachable", "the target does not answer: %s", probe.Failure))
	case pinned != "" && pinned != probe.ClusterID:
		return down(problem.New("ClusterChanged", "cluster %s answers instead of %s", probe.ClusterID, pinned).WithHint("restore spec.kubeconfig, or delete the SyncTarget and create it again"))
	case probe.ClusterID == l.Hub.ClusterID:
		return down(problem.New("DuplicateCluster", "spec.kubeconfig reaches the hub itself").WithHint("point it at another cluster or workspace"))
	}
	for _, other := range l.API.SyncTargets.Objects.Values() {
		older := cmp.Or(other.CreationTimestamp.Compare(obj.CreationTimestamp.Time), cmp.Compare(other.Name, obj.Name)) < 0
		if other.Name != obj.Name && other.Status.ClusterID == probe.ClusterID && (obj.Status.ClusterID == "" || older) {
			return down(problem.New("DuplicateCluster", "this cluster is registered as SyncTarget %s already", other.Name).WithHint("delete one of the two"))
		}
	}
	return &state.Link{Endpoint: probe.Endpoint, ClusterID: probe.ClusterID, Version: probe.Version}
}

// probe keeps a prober running with the target's kubeconfig. It returns the last probe, or why there is no prober.
func (l *Links) probe(obj *v1alpha1.SyncTarget) (*target.Probe, problem.Problem) {
	const field = "spec.kubeconfig.secretRef: "
	name, key := state.SecretsOf(obj)[0], obj.Spec.Kubeconfig.SecretRef.Key
	secret, err := l.API.Secret(name)
	if secret == nil && err == nil {
		return nil, problem.Problem{}
	}
	if err == nil && len(secret.Data[key]) == 0 {
		err = problem.New("", "there is no key %q in Secret %s", key, name).WithHint("add it, or name the right key")
	}
	if err != nil {
		l.stopProbing(obj.Name)
		return nil, state.Because("SecretMissing", problem.Of("", err).Within(field))
	}
	if p := l.probers[obj.Name]; p == nil || !bytes.Equal(p.kubeconfig, secret.Data[key]) {
		if err := l.startProbing(obj.Name, secret.Data[key]); err != nil {
			return nil, state.Because("InvalidKubeconfig", problem.Of("", err).Within(fmt.Sprintf("%skey %q of Secret %s: ", field, key, name)))
		}
	}
	return l.probers[obj.Name].last.Load(), problem.Problem{}
}

func (l *Links) startProbing(name string, kubeconfig []byte) error {
	l.stopProbing(name)
	probes, err := l.Connect(kubeconfig)
	if err != nil {
		return err
	}
	stopped, stop := context.WithCancel(context.Background())
	p := &prober{kubeconfig: kubeconfig, stop: stop}
	if l.probers == nil {
		l.probers = map[string]*prober{}
	}
	l.probers[name] = p
	l.Go(func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		context.AfterFunc(stopped, cancel)
		probes.Run(ctx, func(probe target.Probe) {
			if last := p.last.Swap(&probe); last == nil || *last != probe {
				l.Probed(name)
			}
		})
	})
	return nil
}

func (l *Links) stopProbing(name string) {
	if p, ok := l.probers[name]; ok {
		p.stop()
		delete(l.probers, name)
	}
}
