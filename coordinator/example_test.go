package coordinator_test

import (
	"context"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/coordinator"
)

// standBy puts a CronJob on all of its targets, and suspends it on all but the first that can be reached.
func standBy(_ context.Context, r coordinator.Request[batchv1.CronJob]) (coordinator.Instructions, error) {
	targets, chosen := map[string]coordinator.Instruction{}, false
	for _, view := range r.Views {
		if !chosen && view.State != v1alpha1.ViewLeaving && view.Health != v1alpha1.Unreachable {
			targets[view.Target], chosen = coordinator.Instruction{}, true
			continue
		}
		targets[view.Target] = coordinator.Instruction{Patch: []coordinator.Operation{{Op: "add", Path: "/spec/suspend", Value: true}}}
	}
	return coordinator.Instructions{Targets: targets}, nil
}

func ExampleRun() {
	options := coordinator.Options{Name: "stand-by", Kind: batchv1.SchemeGroupVersion.WithKind("CronJob")}
	if err := coordinator.Run(signals.SetupSignalHandler(), config.GetConfigOrDie(), options, standBy); err != nil {
		klog.Exit(err)
	}
}

func ExampleTry() {
	_, copies, err := coordinator.Try(context.Background(), standBy, &batchv1.CronJob{},
		coordinator.View{Target: "eu", Health: v1alpha1.Unreachable},
		coordinator.View{Target: "us", Health: v1alpha1.Healthy},
	)
	if err != nil {
		klog.Exit(err)
	}
	for _, target := range []string{"eu", "us"} {
		fmt.Println(target, "suspended:", copies[target].Spec.Suspend != nil)
	}
	// Output:
	// eu suspended: true
	// us suspended: false
}
