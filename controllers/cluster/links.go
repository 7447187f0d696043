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
	"syncset.dev/syncset/internal/infra/tunnel"
)

// Links probes each target, and says whether it may be used. Only the reconciler of Targets calls it.
type Links struct {
	Hub *state.Hub
	API *state.API
	// Exec says what a kubeconfig may run. Gateway is nil if the controller takes no agents.
	Exec    *target.ExecPolicy
	Gateway *tunnel.Gateway
	// Lifetime bounds the probers and tunnels.
	Lifetime context.Context //nolint:containedctx // they outlive a reconcile
	// Go runs a prober, and Probed is told when its answer changes.
	Go     func(func())
	Probed func(...string)

	probers map[string]*prober
}

// prober probes with one kubeconfig, or through one port.
type prober struct {
	kubeconfig []byte
	port       *tunnel.Port
	stop       context.CancelFunc
	last       atomic.Pointer[target.Probe]
}

func down(why problem.Problem) *state.Link { return &state.Link{Problem: why} }

// link says whether the target can be used, or returns nil while that is not known yet.
func (l *Links) link(obj *v1alpha1.SyncTarget) *state.Link {
	if obj.Spec.Agent != nil {
		return l.agentLink(obj)
	}
	probe, cause := l.probe(obj)
	if !cause.IsZero() {
		return down(state.Private(cause))
	}
	return l.judge(obj, probe)
}

// judge says whether the right cluster has answered a probe, which may be nil.
func (l *Links) judge(obj *v1alpha1.SyncTarget, probe *target.Probe) *state.Link {
	way := "spec.kubeconfig"
	if obj.Spec.Agent != nil {
		way = "its agent"
	}
	switch pinned := obj.Status.ClusterID; {
	case probe == nil:
		return nil
	case probe.Endpoint == nil:
		return down(problem.New("Unreachable", "the target does not answer: %s", probe.Failure))
	case pinned != "" && pinned != probe.ClusterID:
		return down(problem.New("ClusterChanged", "cluster %s answers instead of %s", probe.ClusterID, pinned).WithHint("restore %s, or delete the SyncTarget and create it again", way))
	case probe.ClusterID == l.Hub.ClusterID:
		return down(problem.New("DuplicateCluster", "%s reaches the hub itself", way).WithHint("point it at another cluster or workspace"))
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
		l.stopProbing(obj.Name)
		connector, err := target.Direct(secret.Data[key], l.Exec)
		if err != nil {
			return nil, state.Because("InvalidKubeconfig", problem.Of("", err).Within(fmt.Sprintf("%skey %q of Secret %s: ", field, key, name)))
		}
		ctx, stop := context.WithCancel(l.Lifetime)
		l.startProbing(ctx, obj.Name, &prober{kubeconfig: secret.Data[key], stop: stop}, connector)
	}
	return l.probers[obj.Name].last.Load(), problem.Problem{}
}

func (l *Links) startProbing(ctx context.Context, name string, p *prober, connector target.Connector) {
	if l.probers == nil {
		l.probers = map[string]*prober{}
	}
	l.probers[name] = p
	l.Go(func() {
		target.NewProber(connector).Run(ctx, func(probe target.Probe) {
			if last := p.last.Swap(&probe); last == nil || *last != probe {
				l.Probed(name)
			}
		})
	})
}

func (l *Links) stopProbing(name string) {
	if p, ok := l.probers[name]; ok {
		p.stop()
		delete(l.probers, name)
	}
}
