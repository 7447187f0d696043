package lab

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
)

// BrokenImage, as a part of an image's name, makes a Pod never ready and a Job's Pod fail.
const BrokenImage = "broken"

// startKubelet stands in for a scheduler and a kubelet by giving each new Pod its final status.
// The Pods stay unbound, so the API server deletes them without waiting for a node.
func startKubelet(e Endpoint) (stop func(), err error) {
	client, err := corev1client.NewForConfig(e.Config())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	settle := func(obj any) {
		pod, ok := obj.(*corev1.Pod)
		if !ok || pod.Status.StartTime != nil {
			return
		}
		pod = pod.DeepCopy()
		pod.Status = statusFor(pod, metav1.Now())
		// After a conflict, the watch brings the newer Pod here again.
		_ = retry.OnError(retry.DefaultBackoff, func(err error) bool {
			return !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil
		}, func() error {
			_, err := client.Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{FieldManager: "kubelet"})
			return err
		})
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client.RESTClient(), "pods", metav1.NamespaceAll, fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: settle, UpdateFunc: func(_, obj any) { settle(obj) }},
	})
	go informer.RunWithContext(ctx)
	return cancel, nil
}

func statusFor(pod *corev1.Pod, now metav1.Time) corev1.PodStatus {
	broken := slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool {
		return strings.Contains(c.Image, BrokenImage)
	})
	owner := metav1.GetControllerOf(pod)
	job := owner != nil && owner.Kind == "Job"

	status := corev1.PodStatus{StartTime: &now, QOSClass: pod.Status.QOSClass}
	ready := corev1.ConditionFalse
	var state corev1.ContainerState
	switch {
	case job && broken:
		status.Phase = corev1.PodFailed
		state.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: now, FinishedAt: now}
	case job:
		status.Phase = corev1.PodSucceeded
		state.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now, FinishedAt: now}
	case broken:
		status.Phase = corev1.PodPending
		state.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}
	default:
		status.Phase, ready = corev1.PodRunning, corev1.ConditionTrue
		state.Running = &corev1.ContainerStateRunning{StartedAt: now}
	}

	status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: now},
		{Type: corev1.ContainersReady, Status: ready, LastTransitionTime: now},
		{Type: corev1.PodReady, Status: ready, LastTransitionTime: now},
	}
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, Ready: ready == corev1.ConditionTrue, State: state,
		})
	}
	return status
}
