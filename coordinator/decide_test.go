package coordinator_test

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"syncset.dev/syncset/coordinator"
)

func patching(target string, operation coordinator.Operation) func() (coordinator.Instructions, error) {
	return func() (coordinator.Instructions, error) {
		return coordinator.Instructions{Targets: map[string]coordinator.Instruction{target: {Patch: []coordinator.Operation{operation}}}}, nil
	}
}

func try(ctx context.Context, f func() (coordinator.Instructions, error)) (coordinator.Instructions, map[string]*appsv1.Deployment, error) {
	return coordinator.Try(ctx, func(context.Context, coordinator.Request[appsv1.Deployment]) (coordinator.Instructions, error) {
		return f()
	}, &appsv1.Deployment{}, coordinator.View{Target: "eu"})
}

func TestMistakesAreNamed(t *testing.T) {
	for want, f := range map[string]func() (coordinator.Instructions, error){
		"out of luck":             func() (coordinator.Instructions, error) { return coordinator.Instructions{}, errors.New("out of luck") },
		"it panicked: oops":       func() (coordinator.Instructions, error) { panic("oops") },
		"unknown target mars":     patching("mars", coordinator.Operation{Op: "add", Path: "/spec/paused", Value: true}),
		"is no JSON Patch":        patching("eu", coordinator.Operation{Op: "put", Path: "/spec/paused", Value: "hunter2"}),
		"that JSON can hold":      patching("eu", coordinator.Operation{Op: "add", Path: "/spec/paused", Value: make(chan int)}),
		"does not fit the source": patching("eu", coordinator.Operation{Op: "add", Path: "/no/such", Value: 1}),
		"does not fit the type":   patching("eu", coordinator.Operation{Op: "add", Path: "/spec/replicas", Value: "many"}),
	} {
		t.Run(want, func(t *testing.T) {
			_, _, err := try(t.Context(), f)
			NewWithT(t).Expect(err).To(MatchError(SatisfyAll(ContainSubstring(want), Not(ContainSubstring("hunter2")))))
		})
	}
}

func TestInstructionsComeBackAsTheNextCallSeesThem(t *testing.T) {
	g := NewWithT(t)
	instructions, copies, err := try(t.Context(), patching("eu", coordinator.Operation{Op: "add", Path: "/spec/replicas", Value: int32(0)}))

	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(instructions.Targets["eu"].Patch).To(ConsistOf(coordinator.Operation{Op: "add", Path: "/spec/replicas", Value: int64(0)}))
	g.Expect(copies["eu"].Spec.Replicas).To(HaveValue(BeZero()))
}
