package enroll

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
)

// JoinOptions say how an agent gets its invitation.
type JoinOptions struct {
	TTL  time.Duration
	File string
}

// AddAgent registers a cluster whose agent will dial the hub. It needs no access to that cluster.
func (h *Hub) AddAgent(ctx context.Context, name string, o AddOptions, j JoinOptions) error {
	target, err := h.target(ctx, name)
	if err != nil {
		return err
	}
	i, err := h.invite(ctx, name, j.TTL)
	if err != nil {
		return err
	}
	way := func(spec *v1alpha1.SyncTargetSpec) {
		spec.Kubeconfig, spec.Agent = v1alpha1.Kubeconfig{}, &v1alpha1.Agent{}
	}
	if err := register(ctx, client.NewDryRunClient(h.client), name, target, o, way); err != nil {
		return err
	}
	return writeAround(j.File, i.File(), func() error {
		if err := h.record(ctx, i); err != nil {
			return err
		}
		if err := register(ctx, h.client, name, target, o, way); err != nil {
			return fmt.Errorf("%w; run this again", err)
		}
		h.say("SyncTarget %s is registered", name)
		return nil
	})
}
