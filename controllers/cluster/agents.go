package cluster

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/tunnel"
)

const reasonUnreachable = string(v1alpha1.Unreachable)

// agentLink is link for a target whose agent dials us.
func (l *Links) agentLink(ctx context.Context, obj *v1alpha1.SyncTarget) *state.Link {
	if l.Gateway == nil {
		l.stopProbing(obj.Name)
		return down(problem.New(plan.ReasonAgentsOff, "the controller takes no agents").WithHint("start `syncset run` with --agent-bind-address and --agent-url"))
	}
	secret, err := l.API.Secret(state.SecretsOf(obj)[0])
	if secret == nil && err == nil {
		return nil
	}
	p := l.probers[obj.Name]
	if p == nil || p.port == nil {
		l.stopProbing(obj.Name)
		lifetime, stop := context.WithCancel(l.Lifetime)
		address := tunnel.Address{Hub: string(l.Hub.ID), Target: obj.Name}
		p = &prober{port: l.Gateway.Open(lifetime, address, l.Hub.Endpoint.Client, func() { l.Probed(obj.Name) }), stop: stop}
		l.startProbing(lifetime, obj.Name, p, p.port)
	}
	p.port.Follow(secret)
	probe, agent := p.latest(obj), p.port.Presence()
	switch {
	case !agent.Joined && secret == nil && problem.Of("", err).Reason != "SecretMissing":
		return down(state.Private(problem.Of("SecretMissing", err)))
	case !agent.Joined && secret == nil:
		return down(problem.New(reasonUnreachable, "no agent has been invited").WithHint("run `syncset target add %s --agent`", obj.Name))
	case !agent.Joined && agent.Why != "":
		return down(problem.New(reasonUnreachable, "no agent has joined: %s", agent.Why).WithHint("run `syncset target rotate %s`", obj.Name))
	case !agent.Joined:
		return down(problem.New(reasonUnreachable, "no agent has joined yet").WithHint("start the agent on target %s, and read its log there; `syncset target rotate %[1]s` invites it again", obj.Name))
	case agent.Connected, probe == nil && agent.LastSeen.IsZero():
		link := l.judge(ctx, obj, probe)
		switch {
		case probe == nil || probe.Endpoint == nil:
		case link.Endpoint == nil && kube.PinOf(obj.Status).Admits(probe.Cluster, obj.Spec.Namespaces) && !l.isHub(probe):
			p.port.Withhold() // another replica would lead to the same cluster
		default:
			p.port.Judge(link.Endpoint != nil)
		}
		return link
	}
	why := problem.New(reasonUnreachable, "its agent is away: %s", cmp.Or(agent.Why, "it has not called since the controller started"))
	if seen := l.agentStatus(obj); seen != nil && seen.LastSeen != nil {
		why.Message += "; it was last seen at " + seen.LastSeen.UTC().Format(time.RFC3339)
	}
	return down(why.WithHint("read the agent's log on target %s", obj.Name))
}

// agentStatus keeps what an earlier controller saw, until this one has seen more.
func (l *Links) agentStatus(obj *v1alpha1.SyncTarget) *v1alpha1.AgentStatus {
	if obj.Spec.Agent == nil {
		return nil
	}
	p := l.probers[obj.Name]
	if p == nil || p.port == nil {
		return obj.Status.Agent
	}
	switch agent := p.port.Presence(); {
	case agent.Connected:
		return &v1alpha1.AgentStatus{Version: agent.Version}
	case !agent.LastSeen.IsZero():
		return &v1alpha1.AgentStatus{Version: agent.Version, LastSeen: new(metav1.NewTime(agent.LastSeen).Rfc3339Copy())}
	}
	return obj.Status.Agent
}
