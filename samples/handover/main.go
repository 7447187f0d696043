// Command handover is a coordinator for kinds that hold data. When a source moves, it tells the new
// copy where to fetch the data, and keeps the old copy until the new one says that they have arrived.
package main

import (
	"context"
	"flag"
	"slices"
	"time"

	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/coordinator"
)

// store is all that this coordinator reads of a source: nothing.
type store struct{}

func main() {
	options := coordinator.Options{Name: "handover"}
	flag.DurationVar(&options.LeaseDuration, "lease-duration", 15*time.Second, "How long a claim lasts without renewal")
	flag.Parse()
	if err := coordinator.Run(signals.SetupSignalHandler(), config.GetConfigOrDie(), options, handOver); err != nil {
		klog.Exit(err)
	}
}

func handOver(_ context.Context, r coordinator.Request[store]) (coordinator.Instructions, error) {
	leaving := func(v coordinator.View) bool { return v.State == v1alpha1.ViewLeaving }
	hasData := func(v coordinator.View) bool { return v.Status["dataReady"] == true }
	staying := slices.DeleteFunc(slices.Clone(r.Views), leaving)
	arrived := len(staying) > 0 && !slices.ContainsFunc(staying, func(v coordinator.View) bool { return !hasData(v) })
	donor := slices.IndexFunc(r.Views, hasData)

	targets := map[string]coordinator.Instruction{}
	for _, view := range r.Views {
		if leaving(view) && arrived {
			continue // with no instruction, the copy goes
		}
		instruction := coordinator.Instruction{HoldRemoval: true}
		if !hasData(view) && donor >= 0 {
			instruction.Patch = []coordinator.Operation{{Op: "add", Path: "/spec/copyFrom", Value: r.Views[donor].Target}}
		}
		targets[view.Target] = instruction
	}
	return coordinator.Instructions{Targets: targets}, nil
}
