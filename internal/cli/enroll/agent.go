package enroll

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
)

// JoinOptions say how an agent gets its invitation: in File, or without one in manifests that go to Out.
type JoinOptions struct {
	TTL  time.Duration
	File string
	Out  io.Writer
}

// AgentOptions describe an agent's manifests. What they leave out stays as it was last printed.
type AgentOptions struct {
	JoinOptions
	Image       string
	AllowMounts *bool
}

// AddAgent registers a cluster whose agent will dial the hub. It needs no access to that cluster.
func (h *Hub) AddAgent(ctx context.Context, name string, o AddOptions, agent AgentOptions) error {
	target, err := h.target(ctx, name)
	if err != nil {
		return err
	}
	if target != nil && target.DeletionTimestamp != nil {
		return fmt.Errorf("SyncTarget %s is being deleted; let `syncset target remove %[1]s` finish, and then add it again", name)
	}
	stored, _, err := h.enrolment(ctx, name, target, nil)
	if err != nil {
		return err
	}
	i, err := h.invite(ctx, name, target, agent.TTL)
	if err != nil {
		return err
	}
	g := o.grant(target, i.verifier.installation().Bindings)
	way := func(spec *v1alpha1.SyncTargetSpec) {
		spec.Kubeconfig, spec.Agent, spec.Namespaces = v1alpha1.Kubeconfig{}, &v1alpha1.Agent{}, g.namespaces
	}
	if err := register(ctx, client.NewDryRunClient(h.client), name, target, o.Labels, way); err != nil {
		return err
	}
	commit := func() error {
		if err := h.record(ctx, i); err != nil {
			return err
		}
		if target != nil && target.Spec.Agent == nil {
			h.markCredentials(ctx, target)
		}
		if err := register(ctx, h.client, name, target, o.Labels, way); err != nil {
			return fmt.Errorf("%w; run this again", err)
		}
		h.say("SyncTarget %s is registered", name)
		return nil
	}
	if agent.File != "" {
		h.say("the hub is about to get the rights of the kubeconfig that the agent runs with; give that no more than the copies need")
		if err = writeAround(agent.File, i.File(), commit); err == nil {
			h.say("start the agent with `syncset agent --join-file %s --kubeconfig FILE`", problem.Quote(agent.File))
		}
	} else {
		err = h.install(i, g, agent, commit)
	}
	if err != nil {
		return err
	}
	return h.retire(ctx, target, stored)
}

// install prints an agent's manifests once commit has succeeded.
func (h *Hub) install(i *invitation, g grant, o AgentOptions, commit func() error) error {
	earlier := i.verifier.installation()
	now := installation{
		Name: i.KeySecret(), Bindings: g.bindings(),
		Image: cmp.Or(o.Image, earlier.Image), AllowMounts: *cmp.Or(o.AllowMounts, &earlier.AllowMounts),
	}
	if earlier.Name == now.Name {
		now.Surplus = earlier.surplusUnder(g)
	}
	m, err := now.manifests(i.Join)
	if err != nil {
		return err
	}
	text, err := m.all()
	if err != nil {
		return err
	}
	if h.announce(g); now.AllowMounts {
		h.say("it will also impersonate the users of mounts, as far as those rights allow")
	}
	i.verifier.remember(now)
	if err := printAfter(o.Out, text, commit); err != nil {
		return err
	}
	h.say("apply the manifests to the cluster; they run image %s as Deployment %s/%s", m.container().Image, AgentNamespace, now.Name)
	if now.Image == "" {
		h.say("that image is not published; build one, and pass it as --image")
	}
	if len(g.namespaces) > 0 {
		h.say("the target's namespaces must exist there first")
	}
	if earlier.Name != "" && earlier.Name != now.Name {
		h.say("the agent of the hub that this one was restored from stays; to delete it, run there `%s`", earlier.uninstallCommand())
		return nil
	}
	for _, b := range now.Surplus {
		h.say("`kubectl apply` takes no right away, so then run there `%s`", now.unbindCommand(b))
	}
	return nil
}

// RotateAgent invites a target's agent again. Its key works until the new token is used.
func (h *Hub) RotateAgent(ctx context.Context, name string, o JoinOptions) error {
	target, err := h.existingTarget(ctx, name)
	if err != nil {
		return err
	}
	if target.Spec.Agent == nil {
		return fmt.Errorf("target %s has no agent; %w", name, ErrNeedsContext)
	}
	i, err := h.invite(ctx, name, target, o.TTL)
	if err != nil {
		return err
	}
	commit := func() error { return h.record(ctx, i) }
	if o.File != "" {
		if err = writeAround(o.File, i.File(), commit); err == nil {
			h.say("give the agent %s as its join file; its old key works until then", o.File)
		}
		return err
	}
	in := i.verifier.installation()
	if in.Name != i.KeySecret() {
		return fmt.Errorf("this hub has printed no manifests for the agent of %[1]s; pass --join-file, or have them printed with `syncset target add %[1]s --agent`", name)
	}
	m, err := in.manifests(i.Join)
	if err != nil {
		return err
	}
	text, err := m.rotation()
	if err != nil {
		return err
	}
	if err = printAfter(o.Out, text, commit); err == nil {
		h.say("apply the Secret to the cluster; the agent reads it once the kubelet has, within about two minutes, and its old key works until then")
	}
	return err
}

// retire deletes the kubeconfig that Add stored for a target which now has an agent. before is the target as it was, or nil.
func (h *Hub) retire(ctx context.Context, before *v1alpha1.SyncTarget, stored *credentials) error {
	if before != nil {
		h.mentionOwn(before, stored)
	}
	if stored.account() == "" {
		return nil
	}
	if used, err := h.stillUsed(ctx, stored); used || err != nil {
		return err
	}
	if err := h.deleteSecret(ctx, &stored.Secret); err != nil {
		return err
	}
	h.say("ServiceAccount %s/%s stays on the target, and its token still works; to delete it, run there `%s`", Namespace, stored.account(), RevokeCommand(stored.account()))
	return nil
}

// dismissAgent deletes what verifies an agent that no SyncTarget has any more.
func (h *Hub) dismissAgent(ctx context.Context, v *verifier) error {
	if !v.exists() {
		return nil
	}
	if err := h.deleteSecret(ctx, &v.Secret); err != nil {
		return err
	}
	if in := v.installation(); in.Name != "" {
		h.say("the agent stays on the cluster, but can no longer connect; to delete it, run there `%s`", in.uninstallCommand())
	} else {
		h.say("the agent can no longer connect; stop it, and delete its join file and its key, which is in a Secret syncset-agent* on the cluster")
	}
	return nil
}
